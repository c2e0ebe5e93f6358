"""Files whose text cannot be found."""

from mixkit.gate.check import Assertions, Need, check
from mixkit.gate.evidence import Evidence


@check("unclear-text", Need.TEXT)
def unclear_text(evidence: Evidence) -> Assertions:
    """Every file is text, or has the named text field, or a field that is clearly the text."""
    return unclear_text.readable(evidence, "field", "not-text")
