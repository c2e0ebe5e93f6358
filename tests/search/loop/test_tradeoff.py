"""The Pareto front, from the estimate and from runs."""

import json
from pathlib import Path

import numpy as np
import pytest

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
