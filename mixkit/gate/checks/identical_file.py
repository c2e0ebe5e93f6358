"""Separate files with the same text. Real corpora have some, so this only warns."""

from collections.abc import Iterator

from mixkit.gate.check import Defect, Need, Outcome, check
from mixkit.gate.evidence import Evidence


@check("identical-file", Need.TEXT, severity="warning")
def identical_file(evidence: Evidence) -> Outcome:
    """No file of a tree without a manifest is a copy of another."""
    if evidence.manifest:
        return Outcome(0, [])
    return Outcome(len(evidence.content.scans), _copies(evidence))


def _copies(evidence: Evidence) -> Iterator[Defect]:
    first_names: dict[str, str] = {}
    for name, scan in evidence.content.scans.items():
        first = first_names.setdefault(scan.digest, name)
        if scan.text_bytes and evidence.stamps[first][:2] != evidence.stamps[name][:2]:
            yield Defect(
                name, f"This has the same text as {first}.", "Remove it, unless the repeat is meant."
            )
