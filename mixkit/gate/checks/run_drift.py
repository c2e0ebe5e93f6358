"""A tree whose shares hold as a whole, but not for the part of it that a run reads."""

from mixkit import arms
from mixkit.errors import Message, Setting
from mixkit.gate.check import Assertions, Need, check
from mixkit.gate.evidence import Evidence
from mixkit.gate.tree import TOP
from mixkit.units import format_size


@check("run-drift", Need.ALL_TEXT)
def run_drift(evidence: Evidence) -> Assertions:
    """A run of the given size gets the shares, within 0.02 on average over the trainer's shuffles."""
    for size in evidence.run_sizes:
        drift = arms.run_drift(evidence.sizes, evidence.asked, size)
        message = (
            f"A run of {format_size(size)} takes {drift.mean:.1%} of its bytes from the wrong domain on "
            f"average ({drift.worst:.1%} at worst), and misses {drift.missed_domains:.1f} of "
            f"{len(evidence.asked)} domains. The limit is {arms.MAX_DRIFT:.0%}."
        )
        fix = Message("Build the arm again with ", Setting("run_bytes", size), ".")
        yield run_drift.finding(TOP, message, fix) if drift.mean > arms.MAX_DRIFT else None
