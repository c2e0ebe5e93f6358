"""Catch links that lead nowhere. Loaders skip them without a word."""

from mixkit.gate.check import Assertions, check, fix_for
from mixkit.gate.evidence import Evidence


@check("broken-link")
def broken_link(evidence: Evidence) -> Assertions:
    """Every link leads to a file."""
    wrong = evidence.tree.irregular_of("broken-link")
    for name in evidence.names:
        if detail := wrong.get(name):
            yield broken_link.finding(
                name, f"The link points to {detail}.", fix_for(evidence, name, "Restore or mount the source.")
            )
        else:
            yield None
