"""FIFOs, sockets and devices, on which a trainer would wait for ever."""

from mixkit.gate.check import Defect, Outcome, check, fix_for
from mixkit.gate.evidence import Evidence


@check("special-file")
def special_file(evidence: Evidence) -> Outcome:
    """Every file is a regular file: not a FIFO, a socket or a device."""
    defects = (
        Defect(name, f"This leads to {what}.", fix_for(evidence, name, "Put a regular file in its place."))
        for name, what in evidence.tree.odd("special").items()
    )
    return Outcome(len(evidence.names), defects)
