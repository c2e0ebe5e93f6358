"""A tree that holds another mixture than the one asked for."""

from mixkit.arms import SHARE_TOLERANCE, total_variation
from mixkit.gate.check import REBUILD, Defect, Need, Outcome, check
from mixkit.gate.evidence import Evidence

_ROUNDING = 1e-9


@check("wrong-share", Need.MANIFEST, Need.ALL_TEXT)
def wrong_share(evidence: Evidence) -> Outcome:
    """The counted shares are within 0.001 of those asked for, in total variation over text bytes."""
    counted = {folder: sum(sizes) for folder, sizes in evidence.sizes.items()}
    off = total_variation(counted, evidence.asked)
    if off <= SHARE_TOLERANCE + _ROUNDING:
        return Outcome(1, [])
    total = sum(counted.values()) or 1
    shares = {of: (counted.get(of, 0) / total, evidence.asked.get(of, 0)) for of in evidence.asked | counted}
    worst = max(shares, key=lambda folder: abs(shares[folder][0] - shares[folder][1]))
    message = (
        f"This domain has {shares[worst][0]:.4f} of the text, and {shares[worst][1]:.4f} was asked for. "
        f"In all, the shares are off by {off:.4f}; the limit is {SHARE_TOLERANCE}."
    )
    return Outcome(1, [Defect(worst, message, REBUILD)])
