"""Find the mix with the lowest estimated loss, for many weightings of the tasks' items at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mixkit.experts.estimate import Estimate
from mixkit.space import Array, Space

_STEPS = 400
_TOLERANCE = 2e-8  # nats a byte that a step gains
_SHORTEST_STEP, _LONGEST_STEP = 1 / 64, 64.0


@dataclass(frozen=True, eq=False)
class Weighting:
    """One task's part in several versions of the problem. Each array has a column for each version."""

    segments: NDArray[np.float32]
    """The weight of each segment."""
    domains: NDArray[np.float32] | float = 1.0
    """A factor on each domain's affinities."""


def best_mix(estimate: Estimate, space: Space, weights: Array) -> Array:
    """Find the allowed mix that minimises the mean of the tasks' losses, under these weights."""
    tasks = zip(estimate.by_task.values(), (weights / weights.sum()).tolist(), strict=True)
    weightings = [Weighting(task.weights[:, None] * weight) for task, weight in tasks]
    return space.drop_tiny_shares(best_mixes(estimate, space, weightings, space.uniform())[0])


def best_mixes(estimate: Estimate, space: Space, weightings: Sequence[Weighting], start: Array) -> Array:
    """Solve each version by EM, which multiplies each share by its slope and then fits it into the bounds.

    That step never loses but is short, so it is raised to a power, which doubles for as long as it gains.
    """
    mixes = np.tile(start, (weightings[0].segments.shape[1], 1))
    values, slopes = _log_affinity(estimate, weightings, mixes)
    powers, moving = np.ones(len(mixes)), np.full(len(mixes), bool(space.dimensions))
    least = _SHORTEST_STEP if estimate.discount else 1.0  # a discount bends the loss, so EM can overshoot
    for _ in range(_STEPS):
        if not moving.any():
            break
        trials = space.project(mixes * np.exp(np.clip(powers[:, None] * np.log(slopes), -4, 4)))
        new_values, new_slopes = _log_affinity(estimate, weightings, trials)
        gains = new_values - values
        taken = moving & (gains > 0)
        mixes[taken], values[taken], slopes[taken] = trials[taken], new_values[taken], new_slopes[taken]
        moving &= np.where(taken, gains > _TOLERANCE * powers / _LONGEST_STEP, powers > least)
        powers = np.where(taken, np.minimum(2 * powers, _LONGEST_STEP), np.maximum(powers / 4, least))
    return mixes


def _log_affinity(estimate: Estimate, weightings: Sequence[Weighting], mixes: Array) -> tuple[Array, Array]:
    """Compute, for each version, how far its mix's loss lies below a constant, and the relative slopes."""
    shares = estimate.effective(mixes).T.astype(np.float32)
    values, slopes = np.zeros(len(mixes)), np.zeros(shares.shape)
    for task, weighting in zip(estimate.by_task.values(), weightings, strict=True):
        useful = task.affinities @ (shares * weighting.domains)
        weights = weighting.segments / task.sharpness[:, None]
        values += (weights * np.log(useful)).sum(0, dtype=float)
        slopes += task.affinities.T @ (weights / useful) * weighting.domains
    if estimate.discount:
        slopes *= estimate.discount.slopes(mixes).T
    return values, (slopes / (slopes * mixes.T).sum(0)).T
