"""Choosing a mix from a fitted surrogate: the best predicted one, or the one most worth a run."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import ndtr

from mixkit.search.space import Array, Space
from mixkit.search.surrogates import Posterior

_DRAWS = 64  # for each concentration
_CONCENTRATIONS = (0.3, 1.0, 4.0)
_STARTS = 3
_STEPS = 30
_STRIDES = np.geomspace(0.01, 3.0, 8)  # in log shares
_WIDEST = 2.0  # in standard deviations of the tasks' losses
_PROBE = 1e-3
_SETTLED = 1e-3  # of all that the descent has gained


def best_mix(posterior: Posterior, space: Space, rng: np.random.Generator) -> Array:
    """The mix with the lowest predicted objective."""
    return _minimise(posterior.mean, space, _candidates(posterior, space, rng))


def expected_improvement(posterior: Posterior, mixes: Array, rival: Array) -> Array:
    """The mean amount by which each mix truly beats `rival`, counting a loss as nothing.

    The rival's own loss is uncertain too, so a lucky run sets no false bar, and the rival itself scores 0.
    A doubt far wider than the runs' spread comes from laws that shoot upward, not downward, so it is capped.
    """
    gap = posterior.predict(mixes, rival)
    sd = 1 / np.hypot(1 / np.maximum(gap.sd, 1e-100), 1 / (_WIDEST * posterior.weights @ posterior.scale))
    z = np.clip(-gap.mean / sd, -40, 40)
    return np.asarray(np.maximum(-gap.mean * ndtr(z) + sd * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi), 0))


def most_promising(
    posterior: Posterior, space: Space, rng: np.random.Generator, rivals: Sequence[Array]
) -> Array:
    """The mix whose least expected improvement over any rival is largest, which keeps it apart from each."""

    def cost(mixes: Array) -> Array:
        gains = np.min([expected_improvement(posterior, mixes, rival) for rival in rivals], 0)
        return np.asarray(-np.log(gains + 1e-300))

    return _minimise(cost, space, _candidates(posterior, space, rng))


def _candidates(posterior: Posterior, space: Space, rng: np.random.Generator) -> Array:
    """Draws from all over the space, and mixes near the best runs."""
    mixes = posterior.runs.mixes
    best = mixes[np.argsort(posterior.runs.losses @ posterior.weights)[:_STARTS]]
    near = (best[rng.integers(len(best), size=_DRAWS)] + 0.02 / len(space.domains)) * rng.lognormal(
        0, 0.4, (_DRAWS, len(space.domains))
    )
    draws = [space.sample(_DRAWS, concentration, rng) for concentration in _CONCENTRATIONS]
    return np.vstack([space.uniform(), space.project(np.vstack([best, near])), *draws])


def _minimise(cost: Callable[[Array], Array], space: Space, candidates: Array) -> Array:
    """Mirror descent from the best candidates, with every probe and stride of a step in one batch."""
    costs = cost(candidates)
    order = np.argsort(costs, kind="stable")[:_STARTS]
    mixes, costs = candidates[order], costs[order]
    first, (starts, width) = costs[0], mixes.shape
    rows = np.arange(starts)
    for _ in range(_STEPS if space.free else 0):
        reach = _PROBE * (mixes + 1e-3)
        probes = (mixes[:, None] + reach[:, :, None] * np.eye(width)) / (1 + reach[:, :, None])
        slopes = (cost(probes.reshape(-1, width)).reshape(starts, width) - costs[:, None]) / reach
        slopes /= np.sqrt((mixes * slopes**2).sum(1, keepdims=True)) + 1e-300
        moves = np.clip(-_STRIDES[:, None] * slopes[:, None], -2, 2)
        trials = space.project(mixes[:, None] * np.exp(moves))
        tried = cost(trials.reshape(-1, width)).reshape(starts, -1)
        choice = tried.argmin(1)
        gains = np.maximum(costs - tried[rows, choice], 0)
        mixes, costs = np.where(gains[:, None] > 0, trials[rows, choice], mixes), costs - gains
        if gains.max() <= _SETTLED * (first - costs.min()):
            break
    return space.tidy(mixes[costs.argmin()])
