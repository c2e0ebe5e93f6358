"""Catch FIFOs, sockets and devices, on which a trainer would wait for ever."""

from mixkit.gate.check import Assertions, check, fix_for
from mixkit.gate.evidence import Evidence


@check("special-file")
def special_file(evidence: Evidence) -> Assertions:
    """No file is a pipe, a socket or a device."""
    wrong = evidence.tree.irregular_of("special")
    for name in evidence.names:
        if detail := wrong.get(name):
            yield special_file.finding(
                name, f"This leads to {detail}.", fix_for(evidence, name, "Put a regular file in its place.")
            )
        else:
            yield None
