"""Catch files that cannot be decoded. Many loaders only warn, and train on the part before the damage."""

from mixkit.gate.check import Assertions, Need, check
from mixkit.gate.evidence import Evidence


@check("corrupt-file", Need.TEXT)
def corrupt_file(evidence: Evidence) -> Assertions:
    """Every file is in the format that its name says, and decodes to its end."""
    return corrupt_file.readable(evidence, "format", "damage", "limit")
