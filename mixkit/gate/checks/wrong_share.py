"""Catch an arm that holds another mixture than the one asked for."""

from mixkit.arms import SHARE_TOLERANCE, total_variation
from mixkit.gate.check import REBUILD, Assertions, Need, check
from mixkit.gate.evidence import Evidence

_ROUNDING = 1e-9


@check("wrong-share", Need.MANIFEST, Need.ALL_TEXT)
def wrong_share(evidence: Evidence) -> Assertions:
    """The shares are within 0.001 of those asked for, in total variation."""
    counted, asked = evidence.amounts, evidence.asked
    off, total = total_variation(counted, asked), sum(counted.values()) or 1
    worst = max(
        asked | counted, key=lambda folder: abs(counted.get(folder, 0) / total - asked.get(folder, 0))
    )
    message = (
        f"This domain has {counted.get(worst, 0) / total:.4f} of the text, and {asked.get(worst, 0):.4f} was "
        f"asked for. In all, the shares are off by {off:.4f}; the limit is {SHARE_TOLERANCE}."
    )
    yield wrong_share.finding(worst, message, REBUILD) if off > SHARE_TOLERANCE + _ROUNDING else None
