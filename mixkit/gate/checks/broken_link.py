"""Links that lead nowhere. Loaders skip them without a word."""

from mixkit.gate.check import Defect, Outcome, check, fix_for
from mixkit.gate.evidence import Evidence


@check("broken-link")
def broken_link(evidence: Evidence) -> Outcome:
    """Every link resolves: none dangles, and none is a loop."""
    defects = (
        Defect(name, f"The link points to {target}.", fix_for(evidence, name, "Restore or mount the source."))
        for name, target in evidence.tree.odd("broken-link").items()
    )
    return Outcome(len(evidence.names), defects)
