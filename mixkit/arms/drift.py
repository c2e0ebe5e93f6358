"""Simulate the shares that a run gets from a trainer that reads whole files, shuffled in each epoch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mixkit.seeds import generator

MAX_DRIFT = 0.02
"""How far a run's shares may be off on average, in total variation."""

_TRIALS = (8, 400)
_FILES_SHUFFLED = 2_000_000  # over all trials; many files need few trials, since each one varies little

Sizes = Mapping[str, Sequence[int]]
"""The text bytes of each file, by domain."""


@dataclass(frozen=True)
class Drift:
    """How far the shares that runs read are from those asked."""

    mean: float
    """The share of a run's bytes that come from the wrong domain, on average."""
    worst: float
    missed_domains: float
    """How many domains a run never reads, on average."""


def total_variation(amounts: Mapping[str, float], shares: Mapping[str, float]) -> float:
    """Measure the fraction of `amounts` that would have to change domain for them to match `shares`."""
    total = sum(amounts.values()) or 1
    return sum(abs(amounts.get(name, 0) / total - shares.get(name, 0)) for name in {**amounts, **shares}) / 2


def run_drift(sizes: Sizes, shares: Mapping[str, float], run_bytes: int) -> Drift:
    """Simulate runs that each read `run_bytes`, and hold what they get against `shares`."""
    names = list({**sizes, **shares})
    asked = np.array([shares.get(name, 0.0) for name in names])
    totals = np.array([sum(sizes.get(name, ())) for name in names])
    if not totals.any():
        return Drift(1.0, 1.0, float(np.count_nonzero(asked)))
    epochs, rest = divmod(run_bytes, int(totals.sum()))
    read = _simulate([sizes.get(name, ()) for name in names], np.array([rest]))[:, 0] + float(epochs) * totals
    off = np.abs(read / run_bytes - asked).sum(axis=1) / 2
    missed = ((read == 0) & (asked > 0)).sum(axis=1)
    return Drift(float(off.mean()), float(off.max()), float(missed.mean()))


def steady_bytes(sizes: Sizes) -> int:
    """Find how much a run must read for the arm's own shares to hold, in that run and in any longer one."""
    totals = np.array([sum(domain) for domain in sizes.values()])
    total = int(totals.sum())
    marks = np.unique(np.r_[np.geomspace(1, total, 200), np.linspace(1, total, 50)].astype(np.int64))
    read = _simulate(list(sizes.values()), marks, most_trials=100)
    wrong = np.abs(read - marks[:, None] * (totals / total)).sum(axis=2).mean(axis=0) / 2
    # Whole epochs add no wrong bytes, so a run that ends at a mark drifts until they dilute it enough.
    epochs = np.ceil((wrong / MAX_DRIFT - marks) / total) - 1
    next_marks = np.r_[marks[1:], total]
    return int(np.max(epochs * total + next_marks, where=epochs >= 0, initial=1))


def _simulate(
    sizes: Sequence[Sequence[int]], marks: NDArray[np.int64], most_trials: int = _TRIALS[1]
) -> NDArray[np.float64]:
    """Simulate the bytes read of each domain when an epoch reaches each mark, by trial, mark and domain."""
    files = np.concatenate([np.sort(np.asarray(domain, np.int64)) for domain in sizes])
    owners = np.repeat(np.arange(len(sizes)), [len(domain) for domain in sizes])
    trials = int(np.clip(_FILES_SHUFFLED // len(files), _TRIALS[0], most_trials))
    read = np.empty((trials, len(marks), len(sizes)))
    rng, rows = generator(0, "drift"), np.arange(len(marks))
    for trial in read:
        order = rng.permutation(len(files))
        size, owner = files[order], owners[order]
        ends = size.cumsum()
        current = ends.searchsorted(marks)  # the file that each mark falls in
        first_mark = marks.searchsorted(ends, side="right")  # the first mark that lies past each file
        cells = np.bincount(first_mark * len(sizes) + owner, size, minlength=trial.size + len(sizes))
        trial[:] = cells[: trial.size].reshape(trial.shape).cumsum(axis=0)
        trial[rows, owner[current]] += marks - (ends[current] - size[current])
    return read
