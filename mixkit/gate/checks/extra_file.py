"""Files that the tree holds and the manifest does not list."""

from mixkit.gate.check import Defect, Need, Outcome, check
from mixkit.gate.evidence import Evidence


@check("extra-file", Need.MANIFEST)
def extra_file(evidence: Evidence) -> Outcome:
    """Every file of the tree is in the manifest."""
    defects = (
        Defect(
            name,
            "The manifest does not list this, and a trainer reads all that the tree holds.",
            "Move it out of the arm. If it is data, add it to a domain and build the arm again.",
        )
        for name in evidence.names
        if name not in evidence.listed and (name in evidence.stamps or name not in evidence.asked)
    )
    return Outcome(len(evidence.names), defects)
