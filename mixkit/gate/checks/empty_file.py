"""Catch files that give the trainer nothing."""

from mixkit.gate.check import Assertions, check, fix_for
from mixkit.gate.evidence import Evidence


@check("empty-file")
def empty_file(evidence: Evidence) -> Assertions:
    """Every file has some text."""
    for name, stamp in evidence.stamps.items():
        scan = evidence.content.scans.get(name)
        if stamp.size and (not scan or scan.text_bytes):
            yield None
        else:
            cause = (
                "The file has bytes, but none of them is text." if stamp.size else "The file has no bytes."
            )
            yield empty_file.finding(name, cause, fix_for(evidence, name, "Restore it."))
