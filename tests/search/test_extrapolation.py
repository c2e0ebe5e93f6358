"""Carrying a lift to a larger run."""

import numpy as np
import pytest

from mixkit.search.extrapolation import SizedLift, extrapolate
from mixkit.search.surrogates import Z90, Interval


def measured(lift, loss, noise, rng):
    means = {size: lift(size) + rng.normal(0, noise) for size in (1, 3, 9)}
    return [
        SizedLift(n, loss(n), Interval(it, it - Z90 * noise, it + Z90 * noise)) for n, it in means.items()
    ]


def test_a_mix_that_is_worth_half_as_much_text_again_saves_a_third():
    def loss(size):
        return 2 + size**-0.3

    rng = np.random.default_rng(0)
    sizes = measured(lambda size: loss(size) - loss(1.5 * size), loss, 1e-4, rng)
    near, far = (extrapolate(sizes, target, rng) for target in (12, 900))
    assert near.lift.mean == pytest.approx(loss(12) - loss(18), rel=0.1)
    assert near.training_saved.mean == pytest.approx(1 / 3, abs=0.05)
    assert far.lift.low < loss(900) - loss(1350) < far.lift.high
    assert far.lift.high - far.lift.low > 2 * (near.lift.high - near.lift.low)


def test_the_interval_covers_lifts_that_fade_grow_or_turn():
    rng, covered = np.random.default_rng(0), []
    for _ in range(150):
        first, last, fade = rng.normal(0.1, 0.05), rng.normal(0, 0.05), rng.uniform(-0.1, 0.6)

        def lift(size, first=first, last=last, fade=fade):
            return last + first * size**-fade

        found = extrapolate(measured(lift, lambda size: 2 + size**-0.3, 0.01, rng), 90, rng).lift
        covered.append(found.low <= lift(90) <= found.high)
    assert 0.85 <= np.mean(covered) < 1


def test_no_saving_is_stated_where_more_text_did_not_help_the_baseline():
    rng = np.random.default_rng(0)
    assert extrapolate(measured(lambda _: 0.1, lambda _: 3, 0.01, rng), 90, rng).training_saved is None
