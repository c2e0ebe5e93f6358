"""Catch paths that lead into an eval set, whatever they hold."""

from mixkit.gate.check import Assertions, Need, check, waivable
from mixkit.gate.evidence import Evidence


@check("eval-link", Need.EVALS)
def eval_link(evidence: Evidence) -> Assertions:
    """No path or link leads to an eval set's files."""
    fix = "Remove it from the arm, or build the arm with this eval set, which leaves such files out."
    for name in evidence.names:
        if link := evidence.eval_links.get(name):
            finding = eval_link.finding(name, f"This leads to eval data: {link.target}.", fix)
            yield waivable(finding, evidence.waivers_of(name))
        else:
            yield None
