"""Reading what trainers and evaluators write.

`lm_eval_distilgpt2.json` is what lm-evaluation-harness 0.4.13 wrote for distilbert/distilgpt2 on three
small tasks made up for this test, less its description of the machine.
"""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

from mixkit.config import Project
from mixkit.search.proxies import RunFailed, make_proxy
from mixkit.search.proxies.interface import Metric, RunDiverged
from mixkit.search.report import ItemScores

HARNESS = (Path(__file__).parent / "lm_eval_distilgpt2.json").read_text()
BITS_PER_BYTE = 1.7777020999516178
STAMPED = "results_2026-03-01T10-00-00.000001.json"


@pytest.fixture
def read_all(arms, tmp_path):
    """The metrics of a trainer that leaves these files where `{out}` points."""

    def run(files, **tasks):
        for name, content in ({"results.json": files} if isinstance(files, str) else files).items():
            (tmp_path / "written" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "written" / name).write_text(content, encoding="utf-8")
        trainer = """sh -c 'cp -R written/. "$(dirname "$0")"' {out}"""
        proxy = make_proxy(
            Project(domains={"web": "web", "code": "code"}, search={"trainer": trainer}, tasks=tasks), {}
        )
        return proxy.run(arms["digits"], 1, 0, tmp_path / "run")

    return run


@pytest.fixture
def read(read_all):
    """The values and directions of those that are scored."""

    def run(files, **tasks):
        metrics = read_all(files, **tasks)
        return {name: replace(each, items=None) for name, each in metrics.items() if each.scored}

    return run


def test_other_results_are_kept_unscored_and_standard_errors_are_read(read_all):
    written = {
        "results": {"arc": {"acc,none": 0.5, "acc_stderr,none": 0.02}, "piqa": {"acc,none": 0.7}},
        "higher_is_better": {"arc": {"acc": True}, "piqa": {"acc": True}},
    }
    assert read_all(json.dumps(written), arc={}) == {
        "arc": Metric(0.5, True, items=ItemScores(stderr=0.02)),
        "piqa/acc,none": Metric(0.7, True, scored=False),
    }


def test_without_tasks_losses_and_the_domains_names_are_scored_and_bookkeeping_is_not(read):
    written = '\ufeff{"web": 2.5, "bpb": "0.25", "step": 9, "train_loss": 1, "tokens_per_sec": 8.5,\r\n'
    written += ' "val": {"code": 3}, "model": "gpt-2", "done": true}\r\n'
    assert read(written) == {"web": Metric(2.5), "bpb": Metric(0.25), "val/code": Metric(3.0)}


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


def test_a_harness_metric_takes_the_direction_of_the_function_that_returned_it(read):
    written = {
        "results": {
            "humaneval": {"alias": "humaneval", "pass@1,create_test": 0.25, "pass@1_stderr,create_test": 0}
        },
        "higher_is_better": {"humaneval": {"pass_at_k": True}},
    }
    assert read(json.dumps(written)) == {"humaneval/pass@1,create_test": Metric(0.25, True)}
    written["higher_is_better"] = {}
    with pytest.raises(RunFailed, match="higher or lower is better for humaneval/pass@1"):
        read(json.dumps(written))


def test_lightevals_results_are_read_with_the_directions_of_its_task_configurations(read):
    match = {"metric_name": "extractive_match", "higher_is_better": True}
    both = {"metric_name": ["acc", "edits"], "higher_is_better": {"acc": True, "edits": False}}
    written = json.dumps({
        "config_general": {"max_samples": 10},
        "results": {
            "lighteval|math_500|0": {"extractive_match": 0.5, "extractive_match_stderr": 0.1},
            "mmlu:law|5": {"acc": 0.2, "edits": 7}, "mmlu:_average|5": {"acc": 0.3},
            "all": {"extractive_match": 0.5, "acc": 0.3},
        },
        "config_tasks": {"lighteval|math_500": {"metric": [match]}, "mmlu:law|5": {"metrics": [both]}},
    })  # fmt: skip
    files = {f"results.json/results/model/{STAMPED}": written}

    assert read(files) == {"math_500/extractive_match": Metric(0.5, True), "mmlu/acc": Metric(0.3, True)}
    assert read(files, math_500={}, law={"metric": "edits"}) == {
        "math_500": Metric(0.5, True),
        "law": Metric(7),
    }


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
        ('{"acc": 0.3}', {"mine": {"metric": "acc"}}, "set tasks.mine.higher_is_better"),
        ('{"loss": 2, "win_rate": 0.3}', {}, "higher or lower is better for win_rate"),
        ('{"quality": 3}', {}, "higher or lower is better for quality"),
        ('{"gsm8k": 0.3}', {"gsm8k": {}}, "gsm8k is not a known loss"),
        ('{"web": {"top5": 0.3}}', {"web": {}}, "web/top5 is not a known loss"),
        ('{"train_loss": 2, "step": 5}', {}, "No held-out loss"),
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
