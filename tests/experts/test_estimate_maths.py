from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mixkit.benchmarks.scored_text import ScoredText
from mixkit.experts import Estimate, best_mix
from mixkit.experts.discount import RepeatDiscount
from mixkit.experts.segments import LONG_BYTES, TaskSegments
from mixkit.experts.uncertainty import held_back_gains, resampled_mixes
from mixkit.search.cross_validation import rank_correlation
from mixkit.search.samplers import acquisition
from mixkit.search.surrogates import Z90, Runs, Surrogate
from mixkit.search.surrogates.posterior import one_thread
from mixkit.space import Space

seeds = st.integers(0, 2**32)


def drawn(means, items, rng, noise=0.0):
    """An estimate whose segments cost `means`, by (domain, task), plus the noise of segments and samples."""
    domains, tasks = means.shape
    item = ScoredText(
        (b"x" * LONG_BYTES + b"\n") * items, np.tile(np.arange(LONG_BYTES + 1) < LONG_BYTES, items)
    )
    segments = TaskSegments.of([item] * tasks)
    first, second = rng.normal(0, noise, (2, domains, 1)) * np.ones(tasks)
    bits = np.repeat(means + (first + second) / 2, np.diff(segments.bounds), 1)
    names = tuple(f"d{k}" for k in range(domains)), tuple(f"t{k}" for k in range(tasks))
    return Estimate.of(*names, segments, bits + rng.normal(0, 0.2, bits.shape), (first - second) / 2)


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(1, 3000)), min_size=1, max_size=30), seeds)
def test_every_scored_byte_is_in_one_long_segment(items, seed):
    mask = np.repeat(np.tile([False, True], len(items)), np.ravel(items))
    data = np.random.default_rng(seed).integers(0, 256, len(mask), np.uint8)
    segments = TaskSegments.of([ScoredText(data.tobytes(), mask)])
    values = np.frombuffer(segments.text, np.uint8)
    assert values[segments.scored].tolist() == data[mask].tolist()
    starts, sizes, _, weights, sharpness = segments.segments
    long = sharpness == sharpness[0]
    assert segments.bits_per_byte(values.astype(float))[long] @ sizes[long] == pytest.approx(data[mask].sum())
    assert sizes.max() <= 2 * LONG_BYTES
    assert (starts + sizes).max() == mask.sum()
    assert weights.sum() == pytest.approx(1)


@given(seeds, st.integers(2, 6))
def test_no_allowed_mix_is_better_than_the_best(seed, domains):
    rng = np.random.default_rng(seed)
    estimate, weights = drawn(rng.normal(3, 0.1, (domains, 2)), 40, rng), rng.dirichlet([1, 1])
    space = Space.within(estimate.domains, {"d0": rng.uniform(0, 0.4)}, {"d1": rng.uniform(0.1, 1)})
    best = best_mix(estimate, space, weights)
    assert best.sum() == pytest.approx(1)
    assert np.all((best >= space.lower - 1e-9) & (best <= space.upper + 1e-9))
    steps = np.geomspace(0.001, 1, 400)[:, None]  # the loss is convex, so any better mix has one near `best`
    others = best + steps * (space.sample(400, 0.5, rng) - best)
    assert estimate.task_losses(best)[0] @ weights <= min(estimate.task_losses(others) @ weights) + 1e-5


@given(st.floats(1e-4, 0.2), seeds)
def test_repeats_are_worth_less_and_the_best_mix_minds_that(one_epoch, seed):
    rng, space, one = np.random.default_rng(seed), Space.within(("d0", "d1", "d2")), np.ones(1)
    discount = RepeatDiscount(np.array([one_epoch, 1, 1]))
    worth = discount.effective(one_epoch * np.array([[0.5], [1], [4], [1000]]))[:, 0] / one_epoch
    assert worth == pytest.approx([0.5, 1, 3.726, 16.4], abs=1e-3)
    plain = drawn(np.array([[3.0], [3.2], [3.3]]), 60, rng)
    estimate = replace(plain, discount=discount)
    best = best_mix(estimate, space, one)
    assert best[0] < best_mix(plain, space, one)[0]
    assert estimate.task_losses(best) <= estimate.task_losses(space.sample(500, 0.5, rng)).min() + 1e-5


def test_a_surrogate_values_repeats_for_less_though_its_runs_had_none():
    space, rng = Space.within(("small", "large")), np.random.default_rng(0)
    mixes = space.sample(20, 1.0, rng)
    runs = Runs(space.domains, ("t",), mixes, 3 - 0.2 * np.log(mixes @ [[1], [0.3]]))
    surrogates = Surrogate(), Surrogate(discount=RepeatDiscount(np.array([0.01, 1])))
    fresh, repeated = (acquisition.best_mix(each.fit(runs), space, rng)[0] for each in surrogates)
    assert fresh > 0.9
    assert repeated == pytest.approx(0.01 * (1 - 15.4 * np.log(0.3)), abs=0.06)


@one_thread()
def test_the_intervals_cover_the_truth():
    means, one = np.array([[3.0], [3.05], [3.1]]), np.ones(1)
    rng = np.random.default_rng(0)
    truth, space = drawn(means, 4000, rng), Space.within(("d0", "d1", "d2"))
    true_best, shares, gains = best_mix(truth, space, one), [], []
    for _ in range(80):
        estimate = drawn(means, 200, rng, noise=0.02)
        best = best_mix(estimate, space, one)
        low, high = np.quantile(resampled_mixes(estimate, space, one, best, rng), [0.05, 0.95], axis=0)
        shares.append((low <= true_best) & (true_best <= high))
        gain, again = held_back_gains(estimate, space, one, space.uniform()[None], rng)
        true_gain = np.subtract(*truth.task_losses(np.array([space.uniform(), best])))
        gains.append(abs(gain - true_gain).item() <= Z90 * again.std())
    assert 0.8 <= np.mean(shares) <= 0.98
    assert 0.78 <= np.mean(gains) <= 0.99


def test_the_surrogate_follows_a_right_estimate_at_once_and_a_wrong_one_not_for_long():
    rng = np.random.default_rng(0)
    right, wrong = (drawn(rng.normal(3, 0.3, (8, 3)), 100, rng) for _ in range(2))
    mixes = rng.dirichlet(np.full(8, 0.5), 140)
    runs = Runs(
        right.domains, right.tasks, mixes, 2 * right.task_losses(mixes) + rng.normal(0, 0.01, (140, 3))
    )

    def rank(estimate, count):
        posterior = Surrogate(estimate=estimate).fit(runs.take(np.arange(count)))
        return rank_correlation(posterior.mean(mixes[40:]), runs.losses[40:].mean(1))

    assert rank(right, 3) > 0.95 > rank(None, 3)
    assert rank(wrong, 40) > rank(None, 40) - 0.02


@given(st.floats(1e-3, 2), st.floats(0, 3), st.floats(0, 1))
def test_two_stages_teach_as_much_as_one_run_of_both(one_epoch, first, second):
    one_epoch, first, second = (np.array([each]) for each in (one_epoch, first, second))
    whole, later = RepeatDiscount(one_epoch), RepeatDiscount(one_epoch, first)
    assert whole.effective(first) + later.effective(second) == pytest.approx(whole.effective(first + second))
