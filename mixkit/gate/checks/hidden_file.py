"""Catch names that start with a dot. `datasets` drops them and datatrove reads them."""

from mixkit.gate.check import Assertions, check
from mixkit.gate.evidence import Evidence


@check("hidden-file")
def hidden_file(evidence: Evidence) -> Assertions:
    """No name starts with a dot, since only some loaders skip those."""
    message = "This is hidden, so some loaders skip it and others train on it."
    fix = "Remove it from the arm, or drop the leading dot if it is data."
    for name in evidence.names:
        yield hidden_file.finding(name, message, fix) if name[0] == "." or "/." in name else None
