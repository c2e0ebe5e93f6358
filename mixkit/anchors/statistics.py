"""Summarise a domain's windows: a mean with its interval, any two modes, a verdict and a ranking."""

from collections.abc import Mapping, Sequence

import numpy as np

from mixkit.anchors.results import AnchorVerdict, MeanScores, Mode, Scores

STEADY_SPREAD = 0.05

_MODE_GAP = 0.5
_MODE_SHARE = 0.05


def summarise(windows: Sequence[Scores], window_bytes: int) -> MeanScores:
    """Average the windows' scores.

    The interval is Student's. It takes the windows as independent draws, which errs on the wide side, since
    they are spread evenly.
    """
    bpb = np.array([window.bpb for window in windows])
    mean, interval = float(bpb.mean()), None
    if len(bpb) > 1:
        from scipy.special import stdtrit

        margin = float(stdtrit(len(bpb) - 1, 0.975)) * float(bpb.std(ddof=1)) / len(bpb) ** 0.5
        interval = (max(mean - margin, 0.0), mean + margin)
    return MeanScores(
        bpb=mean,
        unigram_bpb=float(np.mean([window.unigram_bpb for window in windows])),
        unseen=float(np.mean([window.unseen for window in windows])),
        unseen_contexts=float(np.mean([window.unseen_contexts for window in windows])),
        window_bytes=window_bytes,
        window_count=len(bpb),
        bpb_range=(float(bpb.min()), float(bpb.max())),
        bpb_interval=interval,
    )


def find_modes(bpb: Sequence[float]) -> tuple[Mode, ...]:
    """Find two modes where equal-sized samples fall in two groups with little between them, or else none.

    The groups are the split that leaves the least variance. Each must hold two samples and 5% of them, and
    their means must lie 0.5 BPB and 5 pooled standard deviations apart. Splitting a single bell curve gives
    2.7 of those, and an even spread 3.5. Few samples part by chance, so nine need 8.
    """
    values = np.sort(bpb)
    fewest = max(2, _MODE_SHARE * len(values))
    if len(values) < 2 * fewest:
        return ()
    sizes = np.arange(1, len(values))
    explained = np.cumsum(values - values.mean())[:-1] ** 2 / (sizes * sizes[::-1])
    low, high = np.split(values, [explained.argmax() + 1])
    if min(len(low), len(high)) < fewest:
        return ()
    gap, deviation = high.mean() - low.mean(), np.sqrt((low.var(ddof=1) + high.var(ddof=1)) / 2)
    if gap < max(_MODE_GAP, (4.7 + 30 / len(values)) * deviation):
        return ()
    return tuple(Mode(float(np.median(group)), len(group) / len(values)) for group in (low, high))


def verdict(scores: MeanScores, modes: Sequence[Mode]) -> AnchorVerdict:
    """Say how far a domain's mean BPB can be trusted."""
    if modes:
        return "two-modes"
    if scores.window_count == 1:
        return "one-window"
    low, high = scores.bpb_range
    return "steady" if high - low <= STEADY_SPREAD else "ranking"


def easier_domains(domains: Mapping[str, MeanScores]) -> dict[str, tuple[str, ...]]:
    """List for each domain, hardest first, those whose windows and interval all lie below its own.

    A single window shows no spread, so its domain is ranked against none. That leaves out every domain that
    is smaller than a window, and so the rest share one window size.
    """
    extents = {
        name: (*scores.bpb_range, *scores.bpb_interval)
        for name, scores in sorted(domains.items(), key=lambda item: -item[1].bpb)
        if scores.bpb_interval
    }
    return {
        name: tuple(
            other for other in extents if name in extents and max(extents[other]) < min(extents[name])
        )
        for name in domains
    }
