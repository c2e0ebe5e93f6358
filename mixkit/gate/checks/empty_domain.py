"""Catch domains that give the trainer nothing."""

from mixkit.gate.check import REBUILD, Assertions, check
from mixkit.gate.evidence import Evidence
from mixkit.gate.tree import TOP


@check("empty-domain")
def empty_domain(evidence: Evidence) -> Assertions:
    """Every domain has some text."""
    labelled = bool(evidence.stream and evidence.stream.labelled)
    if labelled or (evidence.manifest and evidence.manifest.stream):
        gone = {
            name: "The stream holds none of this domain."
            for name in evidence.asked
            if name not in evidence.sizes
        }
        yield from empty_domain.each(evidence.asked if labelled else (), gone, REBUILD)
        return
    files = evidence.tree.files
    built = [domain.folder for domain in evidence.manifest.domains.values()] if evidence.manifest else []
    if not built and not files and not evidence.names:
        yield empty_domain.finding(
            TOP, "The folder holds no file.", "Give the folder that the trainer reads."
        )
    folders = dict.fromkeys([*built, *files])
    unknown = {name.partition("/")[0] if "/" in name or name in folders else TOP for name in evidence.unread}
    for folder in folders:
        if folder not in unknown:
            cause = _lack(evidence, folder)
            fix = REBUILD if folder in built else "Put its files back, or remove the folder."
            yield (
                empty_domain.finding(folder, f"{cause}, so a run gets none of this domain.", fix)
                if cause
                else None
            )


def _lack(evidence: Evidence, folder: str) -> str | None:
    stamps = evidence.tree.files.get(folder)
    if not stamps:
        return "The folder is gone" if stamps is None else "The folder holds no file"
    sizes = (stamp.size for stamp in stamps.values()) if evidence.structure_only else evidence.sizes[folder]
    return None if any(sizes) else "No file in the folder holds text"
