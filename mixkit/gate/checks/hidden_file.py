"""Names that start with a dot. `datasets` drops them and datatrove reads them."""

from mixkit.gate.check import Defect, Outcome, check
from mixkit.gate.evidence import Evidence


@check("hidden-file")
def hidden_file(evidence: Evidence) -> Outcome:
    """No file or folder has a name that starts with a dot."""
    defects = (
        Defect(
            name,
            "This is hidden, so some loaders skip it and others train on it.",
            "Remove it from the arm, or drop the leading dot if it is data.",
        )
        for name in evidence.names
        if name[0] == "." or "/." in name
    )
    return Outcome(len(evidence.names), defects)
