"""Paths that lead into an eval set, whatever they hold."""

from mixkit.gate.check import Defect, Need, Outcome, check
from mixkit.gate.evidence import Evidence


@check("eval-link", Need.EVALS)
def eval_link(evidence: Evidence) -> Outcome:
    """No path, chain of links or hard link reaches an eval file, or any file in an eval folder."""
    defects = (
        Defect(
            name,
            f"This leads to eval data: {reach.target}.",
            "Remove it from the arm, or build the arm with this eval set, which leaves such files out.",
            waivers=evidence.waivers_of(name),
        )
        for name, reach in evidence.reaches.items()
    )
    return Outcome(len(evidence.names), defects)
