"""Choose a mix from a fitted surrogate: the best predicted one, or the one most worth a run."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import ndtr

from mixkit.search.surrogates import Posterior
from mixkit.space import Array, Space

_DRAWS = 64  # for each concentration
_CONCENTRATIONS = (0.3, 1.0, 4.0)
_STARTS = 3
_STEPS = 30
_STEP_SIZES = np.geomspace(0.01, 3.0, 8)  # in log shares
_LARGEST_SD = 2.0  # in standard deviations of the tasks' losses
_PROBE, _PROBES = 1e-3, 32
_TOLERANCE = 1e-3  # of all that the descent has gained


def best_mix(posterior: Posterior, space: Space, rng: np.random.Generator) -> Array:
    """Find the mix with the lowest predicted score."""
    return _minimise(posterior.mean, posterior, space, rng)


def expected_improvement(posterior: Posterior, mixes: Array, reference: Array) -> Array:
    """Compute the mean amount by which each mix beats the `reference` mix, or 0 where it does not.

    The reference's true score is uncertain too, so a lucky run is not taken at its word. A standard deviation
    far above the runs' comes from laws that shoot upward, not downward, so it is capped.
    """
    gap = posterior.predict(mixes, reference)
    sd = 1 / np.hypot(1 / np.maximum(gap.sd, 1e-100), 1 / (_LARGEST_SD * posterior.weights @ posterior.scale))
    z = np.clip(-gap.mean / sd, -40, 40)
    return np.asarray(np.maximum(-gap.mean * ndtr(z) + sd * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi), 0))


def most_promising(
    posterior: Posterior, space: Space, rng: np.random.Generator, references: Sequence[Array]
) -> Array:
    """Find the mix whose least expected improvement over the references is largest, so it is near none."""

    def cost(mixes: Array) -> Array:
        gains = np.min([expected_improvement(posterior, mixes, reference) for reference in references], 0)
        return np.asarray(-np.log(gains + 1e-300))

    return _minimise(cost, posterior, space, rng)


def _candidates(posterior: Posterior, space: Space, rng: np.random.Generator) -> Array:
    """Draw mixes from all over the space, and near the best runs."""
    mixes = posterior.runs.mixes
    best = mixes[np.argsort(posterior.scores)[:_STARTS]]
    near = (best[rng.integers(len(best), size=_DRAWS)] + 0.02 / len(space.domains)) * rng.lognormal(
        0, 0.4, (_DRAWS, len(space.domains))
    )
    draws = [space.sample(_DRAWS, concentration, rng) for concentration in _CONCENTRATIONS]
    return np.vstack([space.uniform(), space.project(np.vstack([best, near])), *draws])


def _minimise(
    cost: Callable[[Array], Array], posterior: Posterior, space: Space, rng: np.random.Generator
) -> Array:
    """Run mirror descent from the best candidates, with finite differences and a batched line search."""
    candidates = _candidates(posterior, space, rng)
    costs = cost(candidates)
    order = np.argsort(costs, kind="stable")[:_STARTS]
    mixes, costs = candidates[order], costs[order]
    first, (starts, width) = costs[0], mixes.shape
    rows = np.arange(starts)
    for _ in range(_STEPS if space.dimensions else 0):
        slopes = _slopes(cost, mixes, costs, posterior.runs.mixes, rng)
        slopes /= np.sqrt((mixes * slopes**2).sum(1, keepdims=True)) + 1e-300
        moves = np.clip(-_STEP_SIZES[:, None] * slopes[:, None], -2, 2)
        trials = space.project(mixes[:, None] * np.exp(moves))
        tried = cost(trials.reshape(-1, width)).reshape(starts, -1)
        choice = tried.argmin(1)
        gains = np.maximum(costs - tried[rows, choice], 0)
        mixes, costs = np.where(gains[:, None] > 0, trials[rows, choice], mixes), costs - gains
        if gains.max() <= _TOLERANCE * (first - costs.min()):
            break
    return space.drop_tiny_shares(mixes[costs.argmin()])


def _slopes(
    cost: Callable[[Array], Array], mixes: Array, costs: Array, tried: Array, rng: np.random.Generator
) -> Array:
    """Find the slope of the cost in each share, at each of `mixes`.

    Many domains are not probed one by one. The runs say most about the directions in which they differ, so
    the slopes are taken along those, and along a few random ones.
    """
    starts, width = mixes.shape
    if width <= max(_PROBES, len(tried)):
        deltas = _PROBE * (mixes + 1e-3)
        probes = (mixes[:, None] + deltas[:, :, None] * np.eye(width)) / (1 + deltas[:, :, None])
        return np.asarray((cost(probes.reshape(-1, width)).reshape(starts, width) - costs[:, None]) / deltas)
    roots = np.sqrt(mixes + 1e-3 / width)
    spanned = np.vstack([np.sqrt(tried), rng.standard_normal((_PROBES // 4, width))]).T
    directions = np.linalg.qr(spanned)[0].T / roots[:, None]  # (start, direction, domain), in log shares
    probes = mixes[:, None] * np.exp(_PROBE / np.sqrt(width) * directions)
    probes /= probes.sum(2, keepdims=True)
    rises = cost(probes.reshape(-1, width)).reshape(starts, -1) - costs[:, None]
    return np.asarray((rises[:, None] @ directions)[:, 0])
