"""Reading what trainers and evaluators write.

`lm_eval_distilgpt2.json` is what lm-evaluation-harness 0.4.13 wrote for distilbert/distilgpt2 on three
small tasks made up for this test, less its description of the machine.
"""

import json
import re
from pathlib import Path

import pytest

from mixkit.config import Project
from mixkit.search.proxies import RunFailed, make_proxy
from mixkit.search.proxies.interface import Metric, RunDiverged

HARNESS = (Path(__file__).parent / "lm_eval_distilgpt2.json").read_text()
BITS_PER_BYTE = 1.7777020999516178
STAMPED = "results_2026-03-01T10-00-00.000001.json"


@pytest.fixture
def read(arms, tmp_path):
    """The metrics of a trainer that leaves these files where `{out}` points."""

    def run(files, **tasks):
        for name, content in ({"results.json": files} if isinstance(files, str) else files).items():
            (tmp_path / "written" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "written" / name).write_text(content, encoding="utf-8")
        trainer = """sh -c 'cp -R written/. "$(dirname "$0")"' {out}"""
        proxy = make_proxy(Project(search={"trainer": trainer}, tasks=tasks), {})
        return proxy.run(arms["digits"], 1, 0, tmp_path / "run")

    return run


def test_without_tasks_every_plain_number_is_a_loss(read):
    written = '\ufeff{"web": 2.5, "acc": "0.25",\r\n "val": {"code": 3}, "model": "gpt-2", "done": true}\r\n'
    assert read(written) == {"web": Metric(2.5), "acc": Metric(0.25), "val/code": Metric(3.0)}


@pytest.mark.parametrize("place", [STAMPED, f"results.json/distilbert__distilgpt2/{STAMPED}", "results.json"])
def test_each_harness_task_gives_its_main_metric_with_its_direction(read, place):
    assert read({place: HARNESS}) == {
        "counting/exact_match,strict-match": Metric(0.0, higher_is_better=True),
        "sentences/bits_per_byte,none": Metric(BITS_PER_BYTE),
        "words/acc,none": Metric(1.0, higher_is_better=True),
    }


def test_tasks_choose_among_the_harness_metrics(read):
    metrics = read(
        HARNESS,
        sentences={},
        opposites={"metric": "acc_norm"},
        counting={"metric": "exact_match,flexible-extract"},
        fluency={"metric": "sentences/byte_perplexity"},
    )
    assert {name: metric.sign * metric.value for name, metric in metrics.items()} == pytest.approx(
        {"sentences": BITS_PER_BYTE, "opposites": -1.0, "counting": -0.5, "fluency": 2**BITS_PER_BYTE}
    )


def test_bfcl_categories_are_read_alone_or_pooled_by_their_counts(read):
    def scores(correct, total):
        head = {"accuracy": correct / total, "correct_count": correct, "total_count": total}
        return f'{json.dumps(head)}\n{{"id": "simple_7", "valid": false}}\n'

    files = {
        "results.json/m/non_live/BFCL_v4_simple_python_score.json": scores(300, 400),
        "results.json/m/agentic/memory/kv/BFCL_v4_memory_kv_score.json": scores(0, 100),
    }
    assert read(files, bfcl={}, simple_python={}) == {
        "bfcl": Metric(0.6, True),
        "simple_python": Metric(0.75, True),
    }


def test_a_stated_direction_is_followed(read):
    assert read('{"mine": 0.4}', mine={"higher_is_better": True})["mine"] == Metric(0.4, True)


@pytest.mark.parametrize(
    ("written", "tasks", "message"),
    [
        ({"other.txt": ""}, {}, "wrote no results"),
        ("", {}, "line 1 column 1"),
        ('{"loss": 2.', {}, "line 1"),
        ('{"loss": 3}\n{"loss": 2}', {}, "more follows the first object"),
        ("[2.3]", {}, "not a JSON object"),
        ('{"model": "tiny"}', {}, "holds no number"),
        ('{"loss": 2}', {"gsm8k": {}}, "no result fits 'gsm8k'"),
        ('{"mine": {"loss": 2, "acc": 0.3}}', {"mine": {}}, "one of: mine/loss; mine/acc"),
        ('{"val_acc": 0.3}', {"mine": {"metric": "val_acc"}}, "Set tasks.mine.higher_is_better"),
        (HARNESS, {"counting": {"metric": "exact_match"}}, "several results fit"),
        ({STAMPED: HARNESS, "results_later.json": HARNESS}, {}, "reported twice"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_results_that_are_missing_or_unclear_fail_the_run(read, written, tasks, message):
    with pytest.raises(RunFailed, match=re.escape(message)):
        read(written, **tasks)


@pytest.mark.parametrize("value", ["NaN", "Infinity", "null", '"nan"', '"N/A"', '"2,5"'])
def test_a_loss_that_is_no_finite_number_is_never_left_out_of_the_mean(read, value):
    with pytest.raises(RunDiverged, match="code"):
        read(f'{{"web": 2, "code": {value}}}')
