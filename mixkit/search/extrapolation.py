"""Carry a lift from some sizes of run to a larger one, and turn it into the training that it saves.

The lift is taken to fade as an unknown power of the size, and to wander from that curve like a random walk
in the log of the size. So its interval widens with the distance. The baseline's loss is taken to follow a
power law with a floor. Both powers are averaged over, by how well they fit.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from mixkit.search.surrogates import Z90, Interval
from mixkit.space import Array

_FADES = np.linspace(-0.3, 0.8, 23)
_USUAL_FADE, _FADE_SD = 0.15, 0.2
_WANDER = 0.25  # of the largest lift, over a factor of e in size
_POWERS = np.geomspace(0.05, 1.5, 21)
_USUAL_POWER, _POWER_LOG_SD = 0.3, 0.6
_LAW_ERROR = 0.01  # of the fall in loss over the sizes
_SHARED_NOISE = 0.5  # all sizes are scored on the same items
_DRAWS = 4000
_VAGUE = 1e3


@dataclass(frozen=True)
class SizedLift:
    """The baseline's score at one size of run, and how much lower the mix's is."""

    size: float
    baseline_score: float
    lift: Interval


@dataclass(frozen=True)
class FullScaleLift:
    """What the mix is modelled to be worth at the target size."""

    sizes: tuple[SizedLift, ...]
    """What that rests on."""
    target: float
    lift: Interval
    training_saved: Interval | None
    """The part of the run that the mix could leave out and still match the baseline. Below 0, it needs more.
    None where the baseline did not clearly improve with size."""


def extrapolate(sizes: Sequence[SizedLift], target: float, rng: np.random.Generator) -> FullScaleLift:
    """Model the lift at `target`, from two or more sizes."""
    sizes = sorted(sizes, key=lambda each: each.size)
    logs = np.log([each.size for each in sizes] + [target]) - np.log(sizes[-1].size)
    lifts, scores = np.array([(each.lift.mean, each.baseline_score) for each in sizes]).T
    errors = np.array([(each.lift.high - each.lift.mean) / Z90 for each in sizes]) + 1e-9
    scale = abs(lifts).max() + errors.min()

    def lift_covariances(fade: float) -> tuple[Array, Array, float]:
        curve, walked = np.exp(-fade * logs), logs - logs.min()
        covariance = (_VAGUE * scale) ** 2 * np.outer(curve, curve)
        covariance += (_WANDER * scale) ** 2 * np.minimum.outer(walked, walked)
        return covariance[:-1, :-1], covariance[-1], covariance[-1, -1]

    noise = _SHARED_NOISE * np.outer(errors, errors) + (1 - _SHARED_NOISE) * np.diag(errors**2)
    lift = _draw(lift_covariances, _FADES, (_FADES - _USUAL_FADE) / _FADE_SD, lifts, noise, rng)[1]

    def excess_covariances(power: float) -> tuple[Array, Array, float]:
        """The unknown is how far the baseline's loss at the target lies above the law's floor."""
        curve, vague = np.exp(-power * logs), (_VAGUE * (np.ptp(scores) + scale)) ** 2
        return (
            vague * (1 + np.outer(curve[:-1], curve[:-1])),
            vague * curve[-1] * curve,
            vague * curve[-1] ** 2,
        )

    noise = np.diag(errors**2 / 2 + (_LAW_ERROR * np.ptp(scores)) ** 2)
    unusual = np.log(_POWERS / _USUAL_POWER) / _POWER_LOG_SD
    power, excess = _draw(excess_covariances, _POWERS, unusual, scores - scores.mean(), noise, rng)
    saved = None
    if np.quantile(excess, 0.05) > 0:  # the mix gets as far with less: (excess + lift) / excess = less^-power
        saved = _interval(1 - np.maximum(1 + lift / abs(excess), 1e-3) ** (-1 / power))
    return FullScaleLift(tuple(sizes), target, _interval(lift), saved)


def _draw(
    covariances: Callable[[float], tuple[Array, Array, float]],
    powers: Array,
    unusual: Array,
    values: Array,
    noise: Array,
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    """Draw a power and an unknown from their posterior. Given the power, all is Gaussian.

    `covariances` gives those of the values, of the unknown with them, and of the unknown. `unusual` is each
    power's distance from the usual one, in standard deviations.
    """
    found = []
    for among, between, own in map(covariances, powers):
        solved = np.linalg.solve(among + noise, np.column_stack([values, between[: len(values)]]))
        mean, explained = between[: len(values)] @ solved
        found.append(
            (values @ solved[:, 0] + np.linalg.slogdet(among + noise)[1], mean, max(own - explained, 0))
        )
    misfit, means, variances = np.transpose(found)
    weights = np.exp(-(misfit + unusual**2 - (misfit + unusual**2).min()) / 2)
    chosen = rng.choice(len(powers), _DRAWS, p=weights / weights.sum())
    return powers[chosen], rng.normal(means[chosen], np.sqrt(variances[chosen]))


def _interval(draws: Array) -> Interval:
    return Interval(*np.quantile(draws, [0.5, 0.05, 0.95]).tolist())
