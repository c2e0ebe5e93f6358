from dataclasses import replace

import numpy as np
import pytest

from mixkit.search.samplers.bayesian import BayesianSampler
from mixkit.search.surrogates import Runs, Surrogate
from mixkit.space import Space

DOMAINS = ("a", "b", "c", "d")
NEEDS = np.array([0.55, 0.3, 0.1, 0.05])


def losses(mix):
    """Their mean is least where `mix + 0.01` is in proportion to NEEDS."""
    return 3 - NEEDS * np.log(mix + 0.01)


def measured(mixes, law=losses):
    mixes = np.reshape(mixes, (-1, len(DOMAINS)))
    return Runs(DOMAINS, ("w", "x", "y", "z"), mixes, law(mixes))


def search(sampler, budget, law=losses):
    proposals = []
    while len(proposals) < budget and not (proposals and proposals[-1].stop):
        proposals.append(sampler.ask(measured([proposal.mix for proposal in proposals], law), budget))
    return proposals


def test_a_search_starts_uniform_and_ends_by_measuring_a_mix_near_the_optimum():
    sampler = BayesianSampler(Space.within(DOMAINS))
    proposals = search(sampler, 10)
    assert [proposals[0].source, proposals[5].source, proposals[-1].source] == [
        "uniform",
        "propose",
        "confirm",
    ]
    assert "budget" in proposals[-1].stop
    runs = measured([proposal.mix for proposal in proposals])
    assert Surrogate().fit(runs).incumbent == pytest.approx(NEEDS * 1.04 - 0.01, abs=0.05)


def test_the_last_proposal_is_the_best_mix_within_the_bounds():
    space = Space.within(DOMAINS, lower={"d": 0.2}, upper={"a": 0.3}, pins={"c": 0.15})
    proposals = search(BayesianSampler(space), 7)
    assert proposals[-1].mix == pytest.approx([0.3, 0.35, 0.15, 0.2], abs=0.02)


def test_the_last_run_waits_for_the_pending_ones():
    space = Space.within(DOMAINS)
    mixes = space.sample(6, 2.0, np.random.default_rng(0))
    assert BayesianSampler(space).ask(measured(mixes[:4]), 7, list(mixes[4:])) is None


def test_a_search_that_has_nothing_left_to_gain_stops_early_unless_told_not_to():
    sampler = BayesianSampler(Space.within(DOMAINS))
    runs = measured(
        [
            sampler.space.uniform(),
            NEEDS * 1.04 - 0.01,
            *sampler.space.sample(40, 2.0, np.random.default_rng(0)),
        ]
    )
    assert "expected improvement" in sampler.ask(runs, 100).stop
    assert replace(sampler, min_improvement=0).ask(runs, 100).stop is None


def test_a_score_that_never_changes_does_not_stall_the_search():
    proposals = search(BayesianSampler(Space.within(DOMAINS)), 6, np.zeros_like)
    assert len({tuple(proposal.mix) for proposal in proposals[:-1]}) == 5
    assert proposals[-1].predicted == pytest.approx(0)


def test_a_good_prior_finds_the_optimum_in_three_runs():
    sampler = BayesianSampler(Space.within(DOMAINS))
    prior = Surrogate().fit(
        measured(sampler.space.sample(15, 2.0, np.random.default_rng(0)), lambda mixes: 7 * losses(mixes) - 4)
    )
    proposals = search(replace(sampler, surrogate=Surrogate(prior=prior)), 3)
    assert proposals[-1].mix == pytest.approx(NEEDS, abs=0.08)


@pytest.mark.parametrize("seed", range(4))
def test_the_first_proposal_expects_no_more_than_the_runs_spread_suggests(seed):
    first, second, third = search(BayesianSampler(Space.within(DOMAINS), seed), 4)[:3]
    assert third.expected_improvement < 2 * abs(losses(first.mix) - losses(second.mix)).mean()
