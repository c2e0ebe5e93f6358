"""Each suggested command works as it is printed, and they lead from a corpus to a trainer."""

import json
import random
from pathlib import Path

import pytest

from tests.cli.next_steps import next_step

ALPHABETS = {"code": "abcdefgh", "law": "stuvwxyz"}


def words(source, number, rng):
    return " ".join("".join(rng.choices(ALPHABETS[source], k=5)) for _ in range(number))


@pytest.fixture(autouse=True)
def _labelled_corpus():
    rng = random.Random(0)
    rows = [{"text": words(each, 100, rng), "source": each} for each in list(ALPHABETS) * 300]
    items = [{"prompt": words("code", 20, rng), "answer": words("code", 20, rng)} for _ in range(60)]
    Path("my corpora/web").mkdir(parents=True)
    for path, own in (("my corpora/web/a.jsonl", rows), ("quiz.jsonl", items)):
        Path(path).write_text("".join(json.dumps(row) + "\n" for row in own))


@pytest.mark.parametrize("trainer", [(), ("--for", "nanochat")])
def test_the_hints_lead_from_init_to_export(cli, trainer):
    result = cli("init", "my corpora", "--out", "my settings.toml")
    assert [flag for flag in ("--task", "--target-tokens", "--for") if flag not in result.stderr] == []
    result = cli(*next_step(result), "--task=quiz=quiz.jsonl", "--target-bytes=200kB", *trainer)
    assert "web.code" in result.stdout
    assert ("Name your trainer" in result.stderr) == (not trainer)

    path = []
    for _ in range(4):
        path.append((command := next_step(result))[0])
        result = cli(*command)
        assert ("NANOCHAT_BASE_DIR" in result.stdout) == (path[-1] == "export" and bool(trainer))
    assert (path, result.exit_code) == (["build-arm", "export", "compare", "plan"], 0)


@pytest.mark.parametrize(
    ("command", "following"),
    [("inspect", "estimate"), ("anchors --window=20kB", "build-arm"), ("verify arm", "export")],
)
def test_the_other_commands_lead_onto_that_path(cli, command, following):
    assert cli("init", "my corpora").exit_code == cli("build-arm", "--price=size", "--out=arm").exit_code == 0
    step = next_step(cli(*command.split()))
    assert (step[0], cli(*step).exit_code) == (following, 0)


def test_a_lone_domain_is_not_said_to_beat_anything(cli):
    result = cli("estimate", "--corpus=web=my corpora/web")
    assert ("--split-by" in result.stderr, "Mean gain" in result.stdout) == (True, False)
