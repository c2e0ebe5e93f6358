"""What the search loop relies on from every sampler."""

from itertools import combinations

import numpy as np
import pytest

from mixkit.search.samplers.bayesian import BayesianSampler
from mixkit.search.samplers.space_filling import SpaceFillingSampler
from mixkit.search.surrogates import Runs
from mixkit.space import Space

pytestmark = pytest.mark.parametrize("make", [BayesianSampler, SpaceFillingSampler])

DOMAINS = ("a", "b", "c", "d")
SPACE = Space.within(DOMAINS)


def measured(mixes):
    mixes = np.reshape(mixes, (-1, len(DOMAINS)))
    return Runs(
        DOMAINS, ("w", "x", "y", "z"), mixes, 3 - np.array([0.55, 0.3, 0.1, 0.05]) * np.log(mixes + 0.01)
    )


def search(sampler, budget, mixes=()):
    mixes = list(mixes)
    while len(mixes) < budget:
        mixes.append(sampler.ask(measured(mixes), budget).mix.tolist())
    return mixes


def test_the_first_mix_is_uniform_and_every_mix_keeps_to_the_bounds(make):
    space = Space.within(DOMAINS, lower={"d": 0.2}, upper={"a": 0.3}, pins={"c": 0.15})
    assert make(space).ask(measured([]), 7).source == "uniform"
    mixes = search(make(space), 7)
    assert mixes[0] == pytest.approx(space.uniform())
    for a, b, c, d in mixes:
        assert (a <= 0.3, c, d >= 0.2, a + b + c + d) == (True, 0.15, True, pytest.approx(1))


def test_a_new_sampler_goes_on_from_the_runs_alone(make):
    mixes = search(make(SPACE, seed=1), 6)
    assert search(make(SPACE, seed=1), 6, mixes[:3]) == mixes
    assert search(make(SPACE, seed=2), 6) != mixes


@pytest.mark.parametrize("finished", [0, 8])
@pytest.mark.parametrize("state", ["pending", "failed"])
def test_pending_and_failed_mixes_are_not_proposed_again(make, state, finished):
    runs, mixes = measured(SPACE.sample(finished, 2.0, np.random.default_rng(0))), []
    for _ in range(4):
        mixes.append(make(SPACE).ask(runs, 20, **{state: mixes}).mix)
    assert min(abs(one - other).max() for one, other in combinations(mixes, 2)) > 0.01


def test_a_space_of_one_mix_takes_one_run(make):
    sampler = make(Space.within(DOMAINS, pins={"a": 0.5, "b": 0.2, "c": 0.2}))
    only = sampler.ask(measured([]), 6)
    assert only.mix == pytest.approx([0.5, 0.2, 0.2, 0.1])
    assert only.stop
    assert sampler.ask(measured([]), 6, pending=[only.mix]) is None
