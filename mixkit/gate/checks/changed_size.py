"""Catch files that have grown or shrunk since the build. This shows without reading them."""

from mixkit.gate.check import Assertions, Need, check
from mixkit.gate.evidence import Evidence

FIX = "Restore the file and its link, or build the arm again from what is there now."


@check("changed-size", Need.MANIFEST)
def changed_size(evidence: Evidence) -> Assertions:
    """Every file has the size that the manifest records."""
    for name, file in evidence.listed.items():
        if (stamp := evidence.stamps.get(name)) and stamp.size != file.disk_bytes:
            message = f"The file has {stamp.size:,} bytes on disk; the manifest has {file.disk_bytes:,}."
            yield changed_size.finding(name, message, FIX)
        elif stamp:
            yield None
