"""Choose the first mixes of a search that has an estimate: the estimate's best, and probes around it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mixkit.experts import Estimate, best_mix
from mixkit.experts.uncertainty import held_back_gains
from mixkit.search.surrogates.posterior import one_thread
from mixkit.space import Array, Space

_NEAR = 0.05  # in total variation: no run could tell such mixes apart
_UNSURE, _SURE = 1.0, 3.0  # standard deviations of the estimate's gain
_PAIRS = 2
_FACTOR = 3.0
_EVENED = 0.2  # of the uniform mix in a probe, so that a domain at its floor is tried too


def starting_mix(
    estimate: Estimate, space: Space, weights: Mapping[str, float], rng: np.random.Generator
) -> Array:
    """Find the estimate's best mix, moved back toward the uniform one where its gain may be luck."""
    by_task, uniform = np.array([weights.get(task, 1.0) for task in estimate.tasks]), space.uniform()
    with one_thread():
        best = best_mix(estimate, space, by_task)
        if abs(best - uniform).sum() / 2 <= _NEAR:
            return uniform
        (gains,), resamples = held_back_gains(estimate, space, by_task, uniform[None], rng)
    sureness = gains @ by_task / ((resamples[:, 0] @ by_task).std() + 1e-12)
    return toward(uniform, best, np.interp(sureness, [_UNSURE, _SURE], [0, 1]), space)


def probes(start: Array, space: Space, among: NDArray[np.bool_] | None = None) -> Iterator[Array]:
    """Yield opposite pairs of mixes, each with half the shares tripled and the other half cut to a third.

    Every share moves far in every run, so a few noisy runs show each task's slope, and each pair cancels
    the curvature. The halves alternate down the ranking of the shares, singly and then in twos.
    Given `among`, only those domains move, from at least their uniform share.
    """
    centre, dimensions = toward(start, space.uniform(), _EVENED, space), space.dimensions
    if among is None:
        among = np.ones(len(start), bool)
    else:
        centre, dimensions = np.maximum(centre, among * space.uniform()), min(dimensions, int(among.sum()))
    ranks = np.argsort(np.argsort(np.where(among, -start.round(2), 1), kind="stable"))
    for bit in range(min(_PAIRS, dimensions.bit_length())):
        signs = among * (2 * (ranks >> bit & 1) - 1)
        yield from (space.project(centre * _FACTOR ** (way * signs)) for way in (1, -1))


def without_filler(space: Space, start: Array) -> Space:
    """Keep at its floor, where a cap binds, each domain that the estimate leaves there.

    What a cap turns away must go somewhere. The counter would give it to DNA, since text that shares no
    n-gram with a task does not disturb it. A real model does better with the next most useful text.
    """
    held = space.at_bounds(start)
    if all(bound == "floor" for bound in held.values()):
        return space
    return replace(
        space, upper=np.where([held.get(name) == "floor" for name in space.domains], start, space.upper)
    )


def toward(mix: Array, other: Array, fraction: Array | float, space: Space) -> Array:
    """Go this fraction of the way from one mix to another. Rounding never takes a share past a bound."""
    return np.clip(mix + fraction * (other - mix), space.lower, space.upper)
