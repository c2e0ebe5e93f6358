"""`mixkit inspect --task`."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from mixkit.cli.inspect import command
from mixkit.errors import MixkitError
from tests.benchmarks.test_layouts import NESTED, QUIZ, save


def inspect(*arguments):
    return CliRunner().invoke(command, arguments, catch_exceptions=False).stdout


def test_a_task_is_shown_as_it_is_scored_without_any_corpus():
    save("quiz.jsonl", [NESTED["ARC"](it) for it in QUIZ * 2])
    shown = json.loads(inspect("--task", "arc=quiz.jsonl", "--json"))
    task = shown["tasks"]["arc"]
    assert (shown["domains"], task["items"]) == ({}, 6)
    assert task["examples"] == [{"prompt": it.q, "answer": it.a} for it in (QUIZ * 2)[:5]]
    assert task["looked_for"][0] == [[QUIZ[0].q]]
    assert "scored Río Negro looked for Name the longest" in " ".join(
        inspect("--task", "arc=quiz.jsonl").split()
    )


def test_a_configured_task_that_cannot_be_scored_stops_only_its_own_inspection():
    save("quiz.jsonl", [{"question": it.q, "answer": it.letter} for it in QUIZ])
    save("web/pages.jsonl", [{"text": "A page of the web."}])
    Path("mixkit.toml").write_text('[domains]\nweb = "web"\n[tasks]\nquiz = "quiz.jsonl"\n')
    shown = json.loads(inspect("--json"))
    assert (list(shown["domains"]), shown["tasks"]) == (["web"], {})
    with pytest.raises(MixkitError, match="never scored"):
        inspect("--task", "quiz")
    with pytest.raises(MixkitError, match="Did you mean 'quiz'"):
        inspect("--task", "quizz")
