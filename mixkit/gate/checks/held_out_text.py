"""Text that the project keeps for scoring, found in an arm."""

from collections import defaultdict

from mixkit.arms import ArmFile, HeldOut
from mixkit.corpus import FileScan
from mixkit.gate.check import Assertions, Need, check
from mixkit.gate.evidence import Evidence

_NEWLINES_AT_A_CUT = 2
_FIX = "Remove it from the arm, and build the arm again. Until then, held-out scores are too good."


@check("held-out-text", Need.MANIFEST, Need.TEXT)
def held_out_text(evidence: Evidence) -> Assertions:
    """No file has the text of a source with a held-out slice, and no piece was cut across such a slice."""
    assert evidence.manifest
    held: dict[str, list[HeldOut]] = defaultdict(list)
    for domain in evidence.manifest.domains.values():
        for entry in domain.held_out:
            held[entry.digest].append(entry)
    for name, scan in evidence.content.scans.items():
        if evidence.stream and name in evidence.stream.validation:
            continue
        cause = _why_held_out(scan, evidence.listed.get(name), held)
        yield held_out_text.finding(name, cause, _FIX) if cause else None


def _why_held_out(scan: FileScan, file: object, held: dict[str, list[HeldOut]]) -> str | None:
    if scan.digest in held:
        return f"This has all the text of {held[scan.digest][0].source}, part of which is held out."
    if isinstance(file, ArmFile) and file.source_digest in held:
        kept = [span for entry in held[file.source_digest] for span in entry.spans]
        if any(cut.start < span.stop and span.start < cut.stop for cut in file.spans for span in kept):
            return f"This was cut from text of {file.source} that is held out."
        if scan.text_bytes > sum(cut.size + _NEWLINES_AT_A_CUT for cut in file.spans):
            return f"This has more text than was cut from {file.source}, part of which is held out."
    return None
