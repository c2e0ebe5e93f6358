"""The lift's interval, in simulations where the truth is known."""

import numpy as np
import pytest

from mixkit.search.lift import Contrast, measured_lift
from mixkit.search.proxies import ScoredText
from mixkit.search.proxies.interface import Metric
from mixkit.search.proxies.scoring import for_choosing, score
from mixkit.search.recorder import with_metrics
from mixkit.search.report import ItemScores, RunRecord

ITEMS, CANDIDATES, TRIALS = 60, 8, 250
TEXT = ScoredText(b"?ab" * ITEMS, np.tile([False, True, True], ITEMS))


def record(metrics):
    return with_metrics(RunRecord(1, "failed", "confirm", {}), metrics, {})


def simulated_lift(true_lift, run_sd, item_sd, repeats, rng):
    """Choose the best of several mixes that are equally good on average, and then confirm it."""

    def run(by_item):
        losses = by_item + rng.normal(0, run_sd) + rng.normal(0, run_sd, ITEMS)
        return record(score({"task": TEXT}, {}, lambda _: losses.repeat(3)))

    baseline = rng.normal(3, 0.5, ITEMS)
    mixes = baseline - true_lift + rng.normal(0, item_sd, (CANDIDATES, ITEMS))
    chosen = min(mixes, key=lambda mix: run(mix).items["task"].chosen_on)
    return measured_lift(
        Contrast(*([run(mix) for _ in range(n)] for mix, n in zip((baseline, chosen), repeats, strict=True)))
    )


@pytest.mark.parametrize(
    ("run_sd", "item_sd", "repeats"), [(0.02, 0, (1, 2)), (0, 0.1, (2, 3)), (0.02, 0.1, (2, 3))]
)
def test_the_interval_covers_the_truth_and_the_lift_is_not_cursed(run_sd, item_sd, repeats):
    rng = np.random.default_rng(0)
    lifts = [simulated_lift(0.05, run_sd, item_sd, repeats, rng).overall for _ in range(TRIALS)]
    assert 0.86 <= np.mean([lift.low <= 0.05 <= lift.high for lift in lifts]) < 1
    assert np.mean([lift.mean for lift in lifts]) == pytest.approx(0.05, abs=0.005)


def test_a_lift_is_rarely_claimed_where_there_is_none_and_usually_where_it_is_large():
    rng = np.random.default_rng(0)
    claims = {
        truth: np.mean(
            [not simulated_lift(truth, 0.02, 0.1, (2, 3), rng).within_noise for _ in range(TRIALS)]
        )
        for truth in (0, 0.15)
    }
    assert claims[0] <= 0.05
    assert claims[0.15] >= 0.9


def test_a_harness_s_standard_error_widens_the_interval():
    def lift(items):
        runs = [record({"acc": Metric(value, True, items=items)}) for value in (0.5, 0.52, 0.52)]
        return measured_lift(Contrast(runs[:1], runs[1:]))

    exact, sampled = lift(None), lift(ItemScores(stderr=0.01))
    assert (exact.within_noise, exact.noise) == (False, ("runs",))
    assert (sampled.within_noise, sampled.noise) == (True, ("runs", "items"))
    assert sampled.overall.mean == pytest.approx(0.02)


@pytest.mark.parametrize(("items", "answer_bytes"), [(1, 1), (1, 4), (1, 900), (2, 50), (10, 7), (500, 3)])
def test_about_a_third_of_a_task_is_held_back_unless_it_is_tiny(items, answer_bytes):
    mask = np.tile([False] + [True] * answer_bytes, items)
    text = ScoredText(bytes(len(mask)), mask)
    choosing = for_choosing(text).mask
    found = score({"task": text}, {}, lambda _: np.where(choosing, 1.0, 2.0))["task"]
    if mask.sum() < 5:
        assert (found.items, found.value) == (None, 1)
    else:
        assert (found.items.chosen_on, set(found.items.held_back)) == (1, {2})
        assert found.value == pytest.approx(4 / 3, abs=0.1)
