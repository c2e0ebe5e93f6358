"""Catch files and folders that cannot be opened."""

import os

from mixkit.gate.check import Assertions, check
from mixkit.gate.evidence import Evidence

_FIX = "Let the trainer's user read it and every folder on the way to it, or remove it from the arm."


@check("unreadable-file")
def unreadable_file(evidence: Evidence) -> Assertions:
    """Every file and folder can be opened."""
    tree, problems = evidence.tree, evidence.content.problems
    causes = tree.irregular_of("forbidden")
    causes |= {name: problem.cause for name, problem in problems.items() if problem.kind == "access"}
    if evidence.structure_only:  # otherwise reading them has shown it
        forbidden = (name for name in evidence.stamps if not os.access(tree.path(name), os.R_OK))
        causes |= dict.fromkeys(forbidden, "Permission denied")
    wrong = {name: f"This cannot be read: {cause.rstrip('.')}." for name, cause in causes.items()}
    return unreadable_file.each(evidence.names, wrong, _FIX)
