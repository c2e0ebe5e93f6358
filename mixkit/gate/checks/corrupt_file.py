"""Files that cannot be decoded. Many loaders only warn, and train on the part before the damage."""

from mixkit.gate.check import Defect, Need, Outcome, check
from mixkit.gate.evidence import Evidence


@check("corrupt-file", Need.TEXT)
def corrupt_file(evidence: Evidence) -> Outcome:
    """Every file is what its name says, and decodes to its end."""
    defects = (
        Defect.of(name, problem)
        for name, problem in evidence.content.problems.items()
        if problem.kind not in ("access", "field", "not-text")
    )
    return Outcome(len(evidence.stamps), defects)
