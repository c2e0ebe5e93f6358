"""Text that the project keeps for scoring, found in an arm."""

from collections import defaultdict
from collections.abc import Iterator

from mixkit.arms import HeldOut
from mixkit.gate.check import Defect, Need, Outcome, check
from mixkit.gate.evidence import Evidence

_NEWLINES_AT_A_CUT = 2
_FIX = "Remove it from the arm, and build the arm again. Until then, held-out scores are too good."


@check("held-out-text", Need.MANIFEST, Need.TEXT)
def held_out_text(evidence: Evidence) -> Outcome:
    """No file has the text of a source with a held-out slice, and no piece was cut across such a slice."""
    assert evidence.manifest
    held: dict[str, list[HeldOut]] = defaultdict(list)
    for domain in evidence.manifest.domains.values():
        for part in domain.held_out:
            held[part.digest].append(part)
    return Outcome(len(evidence.content.scans), _holders(evidence, held))


def _holders(evidence: Evidence, held: dict[str, list[HeldOut]]) -> Iterator[Defect]:
    for name, scan in evidence.content.scans.items():
        file = evidence.listed.get(name)
        if scan.digest in held:
            source = held[scan.digest][0].source
            yield Defect(name, f"This has all the text of {source}, part of which is held out.", _FIX)
        elif file and file.source_digest in held:
            kept = [span for part in held[file.source_digest] for span in part.spans]
            if any(cut.start < span.stop and span.start < cut.stop for cut in file.spans for span in kept):
                yield Defect(name, f"This was cut from text of {file.source} that is held out.", _FIX)
            elif scan.text_bytes > sum(cut.size + _NEWLINES_AT_A_CUT for cut in file.spans):
                message = f"This has more text than was cut from {file.source}, part of which is held out."
                yield Defect(name, message, _FIX)
