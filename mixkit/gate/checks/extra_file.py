"""Catch files that the arm holds and the manifest does not list."""

from mixkit.gate.check import Assertions, Need, check
from mixkit.gate.evidence import Evidence


@check("extra-file", Need.MANIFEST)
def extra_file(evidence: Evidence) -> Assertions:
    """The arm holds no file that its manifest lacks."""
    message = "The manifest does not list this, and a trainer reads all that the folder holds."
    fix = "Move it out of the arm. If it is data, add it to a domain and build the arm again."
    for name in evidence.names:
        extra = name not in evidence.listed and (name in evidence.stamps or name not in evidence.asked)
        yield extra_file.finding(name, message, fix) if extra else None
