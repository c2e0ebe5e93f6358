"""A tree whose shares hold as a whole, but not for the part of it that a run reads."""

from mixkit import arms
from mixkit.gate.check import Defect, Need, Outcome, check
from mixkit.gate.evidence import Evidence
from mixkit.gate.tree import TOP
from mixkit.units import format_size


@check("run-drift", Need.ALL_TEXT)
def run_drift(evidence: Evidence) -> Outcome:
    """A run of the given size gets the shares, within 0.02 on average over the trainer's shuffles."""
    drifts = {size: arms.run_drift(evidence.sizes, evidence.asked, size) for size in evidence.run_sizes}
    defects = (
        Defect(
            TOP,
            f"A run of {format_size(size)} takes {drift.mean:.1%} of its bytes from the wrong domain on "
            f"average ({drift.worst:.1%} at worst), and misses {drift.missed_domains:.1f} of "
            f"{len(evidence.asked)} domains. The limit is {arms.MAX_DRIFT:.0%}.",
            f"Build the arm for this run: mixkit build-arm --run-bytes {size}",
        )
        for size, drift in drifts.items()
        if drift.mean > arms.MAX_DRIFT
    )
    return Outcome(len(drifts), defects)
