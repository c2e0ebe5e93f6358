"""The Pareto front, from the estimate and from runs."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

from mixkit.search.report import RunRecord, open_report

GROUPS = ("--group", "one=code", "--group", "other=prose,tables")


def check_front(found):
    one, other = np.transpose([list(point["losses"].values()) for point in found["points"]])
    assert (np.diff(one) <= 1e-9).all()
    assert (np.diff(other) >= -1e-9).all()
    assert one[-1] < found["uniform"]["one"] < one[0]


def test_any_point_of_the_estimates_front_can_be_built(cli, corpora):
    found = json.loads(cli("tradeoff", *corpora, *GROUPS, "--at", 0.37, "--json").stdout)
    check_front(found)
    assert found["ratio"] == pytest.approx({"code": 0.37, "prose": 0.315, "tables": 0.315}, abs=0.02)
    assert cli("build-arm", *corpora, "--recommendation", "mixkit-tradeoff.json").exit_code == 0
    sizes = {
        each.name: sum(file.stat().st_size for file in each.iterdir()) for each in Path("arms/arm").iterdir()
    }
    assert sizes["code"] / sum(sizes.values()) == pytest.approx(found["ratio"]["code"], abs=0.002)


def test_a_searchs_runs_give_a_front(cli, search, trainer):
    search(8, *trainer())
    ran = cli("tradeoff", *GROUPS, "--runs", "report.jsonl")
    assert "modelled from 8 runs" in ran.stdout
    check_front(json.loads(Path("mixkit-tradeoff.json").read_text()))
    assert (
        "no task 'cod'" in cli("tradeoff", "--group=a=cod", "--group=b=prose", "--runs=report.jsonl").stderr
    )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (GROUPS[:2], "two groups"),
        ((*GROUPS[:2], "--group", "b=code"), "in both groups"),
        ((*GROUPS, "--at", 2), "from 0 to 1"),
        ((*GROUPS, "--out", "code-task.jsonl"), "would be replaced"),
    ],
)
def test_bad_requests_are_refused(cli, corpora, flags, message):
    ran = cli("tradeoff", *corpora, *flags)
    assert (ran.exit_code, message in ran.stderr) == (2, True)


def test_a_front_from_runs_keeps_to_the_runs_size_and_carries_the_eval_sets(cli, corpora):
    mixes = np.random.default_rng(0).dirichlet(np.ones(3), 8)
    header = "train_code,train_prose,train_tables,x_loss,y_loss"
    np.savetxt(
        "runs.csv", np.hstack([mixes, 3 - np.log(mixes[:, :2])]), delimiter=",", header=header, comments=""
    )
    flags = ["--group=a=x_loss", "--group=b=y_loss", "--runs=runs.csv", "--at=1", "--target-bytes=1MB"]
    assert "there is none for train_code" in cli("tradeoff", *flags).stderr
    ran = cli("tradeoff", *corpora, *flags, "--eval=code-task.jsonl", "--pin=tables=0.2", "--json")
    found = json.loads(ran.stdout)
    assert found["scale"]["epochs"]["code"] == pytest.approx(4, abs=0.02)
    assert found["ratio"]["tables"] == 0.2
    assert [Path(each).name for each in found["evals"]] == ["code-task.jsonl"]


def test_runs_that_simulated_the_repeats_are_not_discounted_again(cli, corpora):
    mixes = np.vstack([np.random.default_rng(0).dirichlet(np.full(3, 8), 15), np.full(3, 1 / 3)])
    mixes_by_name = [dict(zip(("code", "prose", "tables"), mix, strict=True)) for mix in mixes.tolist()]
    weights, setup = {"x": 0.5, "y": 0.5}, {"repeats": "as in a run of 2000000 bytes"}
    with open_report(Path("log.jsonl")) as report:
        for run, ratio in enumerate(mixes_by_name, 1):
            metrics = {"x": 3 - math.log(ratio["code"]), "y": 3 - math.log(ratio["prose"])}
            score = sum(metrics.values()) / 2
            report.append(
                RunRecord(run, "ok", "initial", ratio, metrics, score, weights=weights, setup=setup)
            )
    flags = ["--group=a=x", "--group=b=y", "--runs=log.jsonl", "--target-bytes=2MB", "--max-epochs=16"]
    found = json.loads(cli("tradeoff", *corpora, *flags, "--json").stdout)
    assert found["uniform"]["a"] == pytest.approx(metrics["x"], abs=0.02)
