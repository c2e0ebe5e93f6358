from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mixkit.errors import MixkitError
from mixkit.search.cross_validation import rank_correlation
from mixkit.search.surrogates import Z90, Runs, Surrogate
from mixkit.search.surrogates.laws import LogLinear, Transfer
from mixkit.search.surrogates.names import mentions, related_groups
from mixkit.search.tables.reader import read_runs

TRUTHS = {
    "power": lambda mixes, rng: (mixes[:, :3] + 0.02) ** -0.3,
    "log-linear": lambda mixes, rng: np.exp(mixes @ rng.normal(0, 2, (mixes.shape[1], 3))),
    "bowl": lambda mixes, rng: np.square(mixes - rng.dirichlet(np.ones(mixes.shape[1]))).sum(
        1, keepdims=True
    ),
}


def table(truth, width, fitted, noise=0.0, seed=0):
    """Runs to fit, and 200 more to check on."""
    rng = np.random.default_rng(seed)
    mixes = rng.dirichlet(np.ones(width), fitted + 200)
    losses = TRUTHS[truth](mixes, rng)
    losses = losses + noise * losses.std(0) * rng.normal(size=losses.shape)
    runs = Runs(tuple(f"d{i}" for i in range(width)), ("x", "y", "z")[: losses.shape[1]], mixes, losses)
    return runs.take(np.arange(fitted)), runs.take(np.arange(fitted, len(runs)))


def ranking(surrogate, fitted, unseen):
    return rank_correlation(surrogate.fit(fitted).mean(unseen.mixes), unseen.losses.mean(1))


@pytest.mark.parametrize(
    ("truth", "width", "runs"), [("power", 64, 16), ("log-linear", 17, 32), ("bowl", 8, 16)]
)
def test_each_kind_of_law_is_learned_from_few_runs(truth, width, runs):
    assert ranking(Surrogate(), *table(truth, width, runs, noise=0.02)) > 0.95


def test_the_quadratic_learns_a_quadratic_and_the_default_beats_it_elsewhere():
    assert ranking(Surrogate("quadratic"), *table("bowl", 4, 20)) > 0.99
    runs = table("power", 17, 12)
    assert ranking(Surrogate(), *runs) > ranking(Surrogate("quadratic"), *runs) + 0.2


@pytest.mark.parametrize("noise", [0.1, 1.0])
def test_intervals_cover_new_runs(noise):
    covered = []
    for seed in range(10):
        fitted, unseen = table("power", 8, 16, noise, seed)
        prediction = Surrogate().fit(fitted).predict(unseen.mixes)
        covered.append(abs(prediction.mean - unseen.losses.mean(1)) < Z90 * prediction.run_sd)
    assert 0.83 < np.mean(covered) < 0.97


def test_copies_of_a_task_do_not_narrow_the_interval_as_independent_tasks_would():
    one, unseen = table("bowl", 5, 30, noise=0.5)
    copies = replace(one, tasks=tuple("stuvwxyz"), losses=np.tile(one.losses, 8))
    alone, together = (Surrogate().fit(runs).predict(unseen.mixes).run_sd for runs in (one, copies))
    assert together == pytest.approx(alone, rel=0.1)


def test_weights_lift_and_effects_agree_with_the_predictions():
    runs, unseen = table("power", 5, 20)
    posterior = Surrogate(weights={"x": 2}).fit(runs)
    both = posterior.predict(unseen.mixes[:2])
    assert both.mean == pytest.approx(both.task_mean @ [0.5, 0.25, 0.25])
    lift = posterior.lift(*unseen.mixes[:2])
    assert lift.overall.mean == pytest.approx(both.mean[1] - both.mean[0])
    assert lift.tasks["y"].low < both.task_mean[1, 1] - both.task_mean[0, 1] < lift.tasks["y"].high
    assert posterior.lift(runs.mixes[0], runs.mixes[0]).overall.high == pytest.approx(0, abs=1e-6)
    assert posterior.effects(np.full(5, 0.2)).task_mean.argmin(0).tolist() == [0, 1, 2]


def test_a_known_or_named_domain_saves_runs():
    fitted, unseen = table("power", 30, 3)
    assert ranking(Surrogate(), fitted, unseen) < 0.7
    assert ranking(Surrogate(own_domains={"x": "d0", "y": "d1", "z": "d2"}), fitted, unseen) > 0.85
    assert ranking(Surrogate(), replace(fitted, tasks=("d0_loss", "val/d1", "D2")), unseen) > 0.75


def test_a_prior_helps_where_it_is_right_and_gives_way_where_it_is_wrong():
    cheap, _ = table("log-linear", 10, 60)
    prior = Surrogate().fit(replace(cheap, losses=5 + cheap.losses / 10))
    few, unseen = cheap.take(np.arange(5)), cheap.take(np.arange(5, 60))
    assert ranking(Surrogate(), few, unseen) < 0.8
    assert ranking(Surrogate(prior=prior), few, unseen) > 0.93
    assert ranking(Surrogate(prior=prior), *table("power", 10, 12, seed=1)) > 0.95


@settings(max_examples=25)
@given(
    st.integers(1, 7),
    st.integers(1, 5),
    st.sampled_from([0, 1e-9, 1, 1e9]),
    st.booleans(),
    st.integers(0, 99),
)
def test_degenerate_runs_give_finite_predictions(count, width, scale, repeated, seed):
    rng = np.random.default_rng(seed)
    mixes = rng.dirichlet(np.full(width, 0.1), 1 if repeated else count) * np.ones((count, 1))
    runs = Runs(tuple("abcde"[:width]), ("x", "y"), mixes, scale * rng.standard_cauchy((count, 2)))
    for kind in ("transfer", "quadratic"):
        prediction = Surrogate(kind).fit(runs).predict(np.eye(width))
        assert np.isfinite([prediction.mean, prediction.run_sd]).all()


def test_units_and_the_order_of_runs_and_domains_change_nothing():
    runs, unseen = table("power", 6, 14, noise=0.2)
    expected = Surrogate().fit(runs).predict(unseen.mixes)
    moved = Runs(runs.domains[::-1], runs.tasks, runs.mixes[::-1, ::-1], 1000 * runs.losses[::-1] - 7)
    found = Surrogate().fit(moved).predict(unseen.mixes[:, ::-1])
    assert found.mean == pytest.approx(1000 * expected.mean - 7, rel=1e-5)
    assert found.sd == pytest.approx(1000 * expected.sd, rel=1e-4)


@pytest.mark.parametrize(
    "make", [lambda groups: Transfer(groups, 0.6), lambda g: LogLinear(g, np.full(4, 0.25))]
)
def test_derivatives_match_finite_differences(make):
    rng = np.random.default_rng(0)
    law, mixes = make(np.array([[1.0, 1, 0, 0]])), rng.dirichlet(np.ones(4), 6)
    parameters = rng.normal(0, 0.5, (1, 9 if isinstance(law, Transfer) else 7))
    values, derivatives = law(parameters, mixes)
    moved = law(parameters + 1e-7 * np.eye(parameters.size), mixes)[0]
    assert derivatives()[0] == pytest.approx((moved - values).T / 1e-7, abs=1e-4)


def test_names_give_groups_and_hints_but_bare_numbers_do_not():
    domains = ["web:news", "web:math", "stack-edu:C", "stack-edu:C++", "stackexchange"]
    assert related_groups(domains).tolist() == [[0, 0, 1, 1, 0], [1, 1, 0, 0, 0]]
    hints = mentions(["gsm8k", "humaneval", "hellaswag"], domains) > 0
    assert hints.tolist() == [[0, 1, 0, 0, 0], [0, 0, 1, 1, 0], [0, 0, 0, 0, 0]]
    assert not mentions(["metric_1"], ["domain_0", "domain_1"]).any()


def test_a_table_past_the_limit_is_refused():
    with pytest.raises(MixkitError, match="5,000 runs of 2 domains and 1 metrics are too many"):
        Surrogate().fit(Runs(("a", "b"), ("x",), np.full((5000, 2), 0.5), np.ones((5000, 1))))


def test_sixteen_real_runs_rank_the_rest(shared_data):
    runs = read_runs(*sorted((shared_data / "regmix").glob("train_*.csv"))).runs
    assert ranking(Surrogate(), runs.take(np.arange(16)), runs.take(np.arange(16, 512))) > 0.93


@pytest.mark.parametrize(
    ("task", "related", "unrelated"),
    [
        (
            "humaneval",
            "python c++ starcoderdata the-stack-v2 github_code Rust codeparrot software_development",
            "unicode barcode encoding legal_code stack_exchange stackoverflow haystack trust happy escalade",
        ),
        (
            "gsm8k_bpb",
            "math dm_mathematics open-web-math finemath4 algebraic-stack",
            "aftermath polymath claimed",
        ),
    ],
)
def test_a_subject_is_told_by_whole_words(task, related, unrelated):
    domains = [*related.split(), *unrelated.split()]
    [found] = mentions([task], domains)
    assert [name for name, rating in zip(domains, found, strict=True) if rating] == related.split()
