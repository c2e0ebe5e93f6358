"""Catch rows that mixkit can read and trainers cannot: datatrove drops them silently, `datasets` stops."""

from mixkit.gate.check import Assertions, Need, check
from mixkit.gate.evidence import Evidence

_FIX = "Build the arm with mixkit, which rewrites such rows with the same text."


@check("loose-json", Need.TEXT)
def loose_json(evidence: Evidence) -> Assertions:
    """Every JSON row is strict: no NaN, lone surrogate or byte order mark."""
    scans = evidence.content.scans
    wrong = {
        name: f"{scan.loose}. Loaders drop such rows, or stop." for name, scan in scans.items() if scan.loose
    }
    return loose_json.each(scans, wrong, _FIX)
