import json
from pathlib import Path

import numpy as np
import pytest

from mixkit.benchmarks.scored_text import task_text
from mixkit.benchmarks.task_files import LARGEST_TEXT
from mixkit.config import Task
from mixkit.errors import MixkitError


def write(path, rows):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def scored(text):
    return np.frombuffer(text.data, np.uint8)[text.mask].tobytes().decode()


@pytest.mark.parametrize(
    ("row", "prompt", "answer"),
    [
        ({"prompt": "Où?", "answer": "Ici é"}, "Où?\n", "Ici é"),
        ({"Question": "Sum?", "Answer": 7}, "Sum?\n", "7"),
        ({"instruction": "Add.", "input": "1 2", "output": "3"}, "Add.\n1 2\n", "3"),
        ({"prompt": "def f():\n", "canonical_solution": "  pass", "test": "no"}, "def f():\n", "  pass"),
        ({"question": "Hens?", "answer": "2*3 = <<2*3=6>>6\n#### 6"}, "Hens?\n", "2*3 = 6\n#### 6"),
        ({"question": "Sky?", "choices": ["red", "blue"], "answer": "B"}, "Sky?\n", "blue"),
        ({"messages": [{"role": "user", "content": "Hi"}, {"content": "Yo"}]}, "Hi\n", "Yo"),
        ({"text": "All of it."}, "", "All of it."),
    ],
)  # fmt: skip
def test_only_the_answer_is_scored_and_its_prompt_comes_first(row, prompt, answer, runtime):
    text = task_text("suite", Task(write("suite.jsonl", [row, row])), runtime)
    assert text.data.decode() == f"{prompt}{answer}\n\n" * 2
    assert scored(text) == answer * 2


def test_unknown_fields_are_refused_until_they_are_named(runtime):
    path = write("suite.jsonl", [{"q": "Who?", "who": {"name": "Ada"}}])
    with pytest.raises(MixkitError, match=r"row 1.*'q', 'who'.*\[tasks.suite\]"):
        task_text("suite", Task(path), runtime)
    assert task_text("suite", Task(path, prompt="q", answer="who.name"), runtime).data == b"Who?\nAda\n\n"


def test_rows_without_an_answer_are_counted_and_a_task_needs_some(runtime, caplog):
    caplog.set_level("INFO")
    rows = [{"prompt": "a", "answer": None}, {"prompt": "b", "answer": " "}, {"prompt": "c", "answer": "yes"}]
    assert scored(task_text("suite", Task(write("suite.jsonl", rows)), runtime)) == "yes"
    assert "2 rows without one" in caplog.text
    with pytest.raises(MixkitError, match="holds no answers"):
        task_text("suite", Task(write("suite.jsonl", rows[:2])), runtime)


def test_a_large_task_is_thinned_evenly(runtime):
    rows = [{"prompt": "p" * 10_000, "answer": f"{number} "} for number in range(1000)]
    text = task_text("suite", Task(write("suite.jsonl", rows)), runtime)
    assert len(text.data) <= LARGEST_TEXT
    assert scored(text).split() == [str(number) for number in range(0, 1000, 4)]


@pytest.fixture
def calls():
    def question(number, request):
        return {"id": f"c_{number}", "question": [[{"role": "user", "content": request}]], "function": []}

    write("set/calls.json", [question(0, "Brew tea."), question(1, "Find a flat.")])
    truths = [
        {"id": "c_1", "ground_truth": [{"flats.find": {"where": [{"rooms": [2, 3], "lift": ["", True]}]}}]},
        {"id": "c_0", "ground_truth": [{"brew": {"leaf": ["green", "Green"], "minutes": ["", 3]}}]},
    ]
    write("set/possible_answer/calls.json", truths)


@pytest.mark.usefixtures("calls")
@pytest.mark.parametrize(
    "path", ["set", "set/calls.json", "set/possible_answer", "set/possible_answer/calls.json"]
)
def test_function_calls_are_joined_by_id_from_either_half(path, runtime):
    text = task_text("bfcl", Task(path), runtime)
    assert scored(text) == "brew(leaf='green')flats.find(where={'rooms': 2})"
    assert b"Brew tea.\nbrew(" in text.data


@pytest.mark.usefixtures("calls")
def test_function_calls_without_their_answers_are_refused(runtime):
    Path("set/possible_answer/calls.json").unlink()
    with pytest.raises(MixkitError, match=r"answers are not at .*possible_answer"):
        task_text("bfcl", Task("set/calls.json"), runtime)


@pytest.mark.parametrize(
    ("path", "items"), [("gsm8k_test.jsonl", "1,319"), ("HumanEval.jsonl.gz", 164), ("bfcl", 400)]
)
def test_the_public_benchmarks_are_scored_whole(path, items, shared_data, runtime, caplog):
    caplog.set_level("INFO")
    text = task_text("public", Task(shared_data / "tasks" / path), runtime)
    assert f"scoring {items} answers" in caplog.text
    assert 0.05 < text.mask.mean() < 0.6
