"""Score a built-in proxy, with a third of each task's items held back from the choice of a mix.

A mix that was chosen on some items suits them better than it suits the next ones. So the scored bytes are
cut into groups, and every third group serves only to measure the lift. The spread between those groups
is the noise of the items.
"""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray

from mixkit.search.proxies.interface import Metric, Metrics, ScoredText
from mixkit.search.report import ItemScores

_GROUPS, _EVERY = 30, 3
_SNAP = 2  # an edge moves to the start of an item that is within this many groups' length


def score(
    tasks: Mapping[str, ScoredText],
    unscored: Mapping[str, ScoredText],
    bits: Callable[[ScoredText], NDArray[np.floating]],
) -> Metrics:
    """Measure each text in bits per byte, given a model's code length for each byte of a text."""
    metrics = {}
    for name, text in {**unscored, **tasks}.items():
        lengths, group = bits(text)[text.mask], _groups(text.mask)
        means = np.bincount(group, lengths) / np.bincount(group)
        if name not in tasks:
            items = ItemScores(held_back=tuple(means.tolist())) if len(means) > 1 else None
        elif (held := _held_back(group)).any():
            chosen_on = float(lengths[~held].mean(dtype=np.float64))
            items = ItemScores(chosen_on, tuple(means[1::_EVERY].tolist()))
        else:
            items = None
        metrics[name] = Metric(float(lengths.mean(dtype=np.float64)), scored=name in tasks, items=items)
    return metrics


def for_choosing(text: ScoredText) -> ScoredText:
    """Leave the held-back items unscored."""
    mask = text.mask.copy()
    mask[text.mask] = ~_held_back(_groups(text.mask))
    return ScoredText(text.data, mask)


def _groups(mask: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Number the scored bytes by group. Groups are about equal, and keep items whole where those are many."""
    places = np.flatnonzero(mask)
    starts = np.append(np.flatnonzero(np.diff(places, prepend=-2) > 1), len(places))
    edges = np.arange(_GROUPS) * len(places) // _GROUPS
    after = starts.searchsorted(edges, side="right")
    nearest = np.where(edges - starts[after - 1] <= starts[after] - edges, starts[after - 1], starts[after])
    edges = np.unique(np.where(abs(nearest - edges) * _GROUPS <= _SNAP * len(places), nearest, edges))
    return np.repeat(np.arange(len(edges)), np.diff(edges, append=len(places)))


def _held_back(group: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Mark the bytes of every third group, or none where that would be one group, which has no spread."""
    held: NDArray[np.bool_] = (group % _EVERY == 1) & (group[-1] > _EVERY)
    return held
