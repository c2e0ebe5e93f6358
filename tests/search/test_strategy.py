from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from mixkit.search.samplers.bayesian import BayesianSampler
from mixkit.search.space import Space
from mixkit.search.surrogates import Runs, Surrogate

DOMAINS = ("a", "b", "c", "d")
NEEDS = np.array([0.55, 0.3, 0.1, 0.05])


def losses(mix):
    """Their mean is least where `mix + 0.01` is in proportion to NEEDS."""
    return 3 - NEEDS * np.log(mix + 0.01)


def measured(mixes, law=losses):
    mixes = np.reshape(mixes, (-1, len(DOMAINS)))
    return Runs(DOMAINS, ("w", "x", "y", "z"), mixes, law(mixes))


def search(strategy, law=losses):
    proposals = []
    while len(proposals) < strategy.budget and not (proposals and proposals[-1].stop):
        proposals.append(strategy.ask(measured([proposal.mix for proposal in proposals], law)))
    return proposals


def test_a_search_starts_uniform_and_ends_by_measuring_a_mix_near_the_optimum():
    strategy = BayesianSampler(Space.of(DOMAINS), 10)
    proposals = search(strategy)
    assert [proposals[0].source, proposals[5].source, proposals[-1].source] == [
        "uniform",
        "propose",
        "confirm",
    ]
    assert "budget of 10" in proposals[-1].stop
    runs = measured([proposal.mix for proposal in proposals])
    assert runs.mixes[strategy.recommend(runs)[0]] == pytest.approx(NEEDS * 1.04 - 0.01, abs=0.05)


def test_every_proposal_keeps_to_the_bounds_and_pins():
    space = Space.of(DOMAINS, lower={"d": 0.2}, upper={"a": 0.3}, pins={"c": 0.15})
    proposals = search(BayesianSampler(space, 7))
    for a, _, c, d in (proposal.mix for proposal in proposals):
        assert (a <= 0.3, c, d >= 0.2) == (True, 0.15, True)
    assert proposals[-1].mix == pytest.approx([0.3, 0.35, 0.15, 0.2], abs=0.02)


def test_proposals_differ_while_runs_are_pending_and_repeat_on_resuming():
    strategy = BayesianSampler(Space.of(DOMAINS), 20)
    runs, pending = measured(strategy.space.sample(8, 2.0, np.random.default_rng(0))), []
    for _ in range(4):
        pending.append(strategy.ask(runs, pending).mix)
    assert min(abs(one - other).max() for one, other in combinations(pending, 2)) > 0.01
    assert strategy.ask(runs, pending[:3]).mix.tolist() == pending[3].tolist()
    assert strategy.ask(runs, failed=pending[:1]).mix != pytest.approx(pending[0], abs=0.01)
    assert replace(strategy, budget=13).ask(runs, pending) is None


def test_a_search_that_has_nothing_left_to_gain_stops_early_unless_told_not_to():
    strategy = BayesianSampler(Space.of(DOMAINS), 100)
    runs = measured([NEEDS * 1.04 - 0.01, *strategy.space.sample(40, 2.0, np.random.default_rng(0))])
    assert "expected improvement" in strategy.ask(runs).stop
    assert replace(strategy, negligible=0).ask(runs).stop is None


def test_a_score_that_never_changes_does_not_stall_the_search():
    proposals = search(BayesianSampler(Space.of(DOMAINS), 6), np.zeros_like)
    assert len({tuple(proposal.mix) for proposal in proposals[:-1]}) == 5
    assert proposals[-1].predicted == pytest.approx(0)


def test_a_space_of_one_mix_takes_one_run():
    (only,) = search(BayesianSampler(Space.of(DOMAINS, pins={"a": 0.5, "b": 0.2, "c": 0.2}), 6))
    assert only.mix == pytest.approx([0.5, 0.2, 0.2, 0.1])


def test_a_good_prior_finds_the_optimum_in_three_runs():
    strategy = BayesianSampler(Space.of(DOMAINS), 3)
    prior = Surrogate().fit(measured(strategy.prior_design(), lambda mixes: 7 * losses(mixes) - 4))
    proposals = search(replace(strategy, surrogate=Surrogate(prior=prior)))
    assert proposals[-1].mix == pytest.approx(NEEDS, abs=0.08)


@pytest.mark.parametrize("seed", range(4))
def test_the_first_proposal_expects_no_more_than_the_runs_spread_suggests(seed):
    first, second, third = search(BayesianSampler(Space.of(DOMAINS), 4, seed))[:3]
    assert third.expected_improvement < 2 * abs(losses(first.mix) - losses(second.mix)).mean()
