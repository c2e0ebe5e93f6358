"""Files whose text cannot be found."""

from mixkit.gate.check import Defect, Need, Outcome, check
from mixkit.gate.evidence import Evidence


@check("unclear-text", Need.TEXT)
def unclear_text(evidence: Evidence) -> Outcome:
    """Every file is text, or has the named text field, or a field that is clearly the text."""
    defects = (
        Defect.of(name, problem)
        for name, problem in evidence.content.problems.items()
        if problem.kind in ("field", "not-text")
    )
    return Outcome(len(evidence.stamps), defects)
