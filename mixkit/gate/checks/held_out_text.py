"""Catch text that the project keeps for scoring, found in an arm."""

from collections import defaultdict

from mixkit.arms import ArmFile, HeldOut
from mixkit.corpus import FileScan, merged
from mixkit.gate.check import Assertions, Need, check
from mixkit.gate.evidence import Evidence
from mixkit.units import format_size

_NEWLINES_AT_A_CUT = 2
_FIX = "Build the arm again. Until then, held-out scores are too good."


@check("held-out-text", Need.MANIFEST, Need.TEXT)
def held_out_text(evidence: Evidence) -> Assertions:
    """No training file holds held-out text."""
    assert evidence.manifest
    held: dict[str, list[HeldOut]] = defaultdict(list)
    for domain in evidence.manifest.domains.values():
        for entry in domain.held_out:
            held[entry.digest].append(entry)
    for name, scan in evidence.content.scans.items():
        if evidence.stream and name in evidence.stream.validation:
            continue
        cause = _by_content(evidence, name) or _by_place(scan, evidence.listed.get(name), held)
        yield held_out_text.finding(name, cause, _FIX) if cause else None


def _by_content(evidence: Evidence, name: str) -> str | None:
    if source := evidence.held_out.changed.get(name):
        return f"This was cut from {source}, which has changed, so it may hold held-out text."
    if not (copies := evidence.held_out.copies.get(name)):
        return None
    domain, first = copies[0]
    place = f"row {first.row:,}" if first.row else f"byte {first.span.start:,}"
    size = format_size(sum(span.size for span in merged(copy.span for _, copy in copies)))
    return f"This holds {size} of held-out text. The first, at {place}, is that of {domain}."


def _by_place(scan: FileScan, file: object, held: dict[str, list[HeldOut]]) -> str | None:
    if scan.digest in held:
        return f"This has all the text of {held[scan.digest][0].source}, part of which is held out."
    if isinstance(file, ArmFile) and file.source_digest in held:
        kept = [span for entry in held[file.source_digest] for span in entry.spans]
        if any(cut.overlaps(span) for cut in file.spans for span in kept):
            return f"This was cut from text of {file.source} that is held out."
        if scan.text_bytes > sum(cut.size + _NEWLINES_AT_A_CUT for cut in file.spans):
            return f"This has more text than was cut from {file.source}, part of which is held out."
    return None
