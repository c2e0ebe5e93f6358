import json
import os
from pathlib import Path

import pytest

from tests.arms.corpora import documents, project_of, shard, share_error, write

CORPORA = ("--corpus", "a=corpus/a", "--corpus", "b=corpus/b")
CONFIG = """
[domains]
prose = { path = "corpus/prose" }
code = { path = "corpus/code" }
genomics = { path = "corpus/genomics", text = false }

[evals]
quiz = { path = "quiz.jsonl" }

[arms.control]
price = "size"
domains = ["prose"]

[arms.anchored]
price = "anchored"
pin = { genomics = 0.064 }

[arms.heavy]
price = "anchored"
boost = { code = 2 }
pin = { genomics = 0.128 }
"""


@pytest.fixture
def configured():
    for name in ("prose", "code", "genomics"):
        shard(name, documents(name, 600), 3)
    write("quiz.jsonl", documents("quiz", 3))
    Path("mixkit.toml").write_text(CONFIG)


def test_one_configuration_builds_all_its_arms(cli, configured):
    result = cli("build-arm", "--json")
    assert result.exit_code == 0
    arms = {arm["path"]: arm["domains"] for arm in json.loads(result.stdout)["arms"]}
    assert list(arms) == ["arms/control", "arms/anchored", "arms/heavy"]
    for path, domains in arms.items():
        assert share_error(path, {name: of["asked"] for name, of in domains.items()}) <= 0.001
    assert arms["arms/heavy"]["genomics"]["asked"] == pytest.approx(0.128)
    assert arms["arms/heavy"]["code"]["asked"] > arms["arms/anchored"]["code"]["asked"]
    assert "## Windows" in Path("arms/heavy.MANIFEST.md").read_text()


@pytest.mark.parametrize(
    ("arguments", "tree"),
    [
        (["control", "--out", "runs", "--size", "50kB"], "runs/control"),
        (["--price", "uniform"], "arms/arm"),
        (["mine", "--price", "uniform"], "arms/mine"),
        (["mine", "--price", "uniform", "--out", "here"], "here"),
    ],
)
def test_where_an_arm_goes(cli, configured, arguments, tree):
    assert cli("build-arm", *arguments).exit_code == 0
    assert [str(path) for path in Path().rglob("*.manifest.json")] == [f"{tree}.manifest.json"]
    assert cli("verify", tree).exit_code == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["hevy"], "Did you mean 'heavy'"),
        (["../up", "--price", "size"], "cannot be a folder's name"),
        (["--share", "prose=half"], "a share from 0 to 1"),
        (["control", "--size", "lots"], "not a size"),
        (["control", "--eval", "missing.jsonl"], "missing.jsonl"),
        (["--from-manifest", "quiz.jsonl"], "not a usable manifest"),
    ],
)
def test_bad_requests_exit_with_2_and_build_nothing(cli, configured, arguments, message):
    result = cli("build-arm", *arguments)
    assert (result.exit_code, message in result.stderr, Path("arms").exists()) == (2, True, False)


def test_a_dry_run_shows_what_the_build_then_does(cli):
    project_of(3, extension=".txt")
    command = ("build-arm", *CORPORA, "--share", "a=0.25", "--share", "b=0.75")
    dry = cli(*command, "--dry-run")
    assert "of disk" in dry.stdout
    assert sorted(os.listdir()) == [".mixkit", "corpus"]
    real = cli(*command).stdout
    for said in ("25.00%", "limited by b", "The shares hold"):
        line = next(line for line in dry.stdout.splitlines() if said in line)
        assert line in real


def test_a_search_s_recommendation_is_built(cli):
    project_of(extension=".txt")
    assert cli("search", *CORPORA, "--proxy-runs", 3, "--proxy-steps", 10).exit_code == 0
    assert cli("build-arm", *CORPORA, "--recommendation", "automix-recommendation.json").exit_code == 0
    ratio = json.loads(Path("automix-recommendation.json").read_text())["ratio"]
    assert share_error("arms/arm", {name: share for name, share in ratio.items() if share}) <= 0.001
