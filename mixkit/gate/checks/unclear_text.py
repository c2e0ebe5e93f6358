"""Catch files whose text cannot be found."""

from mixkit.gate.check import Assertions, Need, check
from mixkit.gate.evidence import Evidence


@check("unclear-text", Need.TEXT)
def unclear_text(evidence: Evidence) -> Assertions:
    """Every file is plain text or has a clear text field."""
    return unclear_text.readable(evidence, "field", "not-text")
