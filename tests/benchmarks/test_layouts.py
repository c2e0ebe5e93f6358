"""The contract that every layout of a benchmark meets, as a task and as an eval set."""

import csv
import gzip
import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mixkit.benchmarks.items import Role, as_item
from mixkit.config import Project, Task
from mixkit.corpus import ReadOptions, scan, source_file
from mixkit.leaks import build_index, eval_sets
from mixkit.search.tasks import task_text

PAIRS = [
    ("Which Baltic port did the Hanseatic fleet blockade in 1367?", "Copenhagen"),
    ("Name the longest river that flows through northern Patagonia.", "The Río Negro"),
    ("Who painted those enormous water lilies at Giverny after 1914?", "Claude Monet"),
]


def turns(question, answer=None):
    said = {"user": question, "assistant": answer}
    return [{"role": role, "content": content} for role, content in said.items() if content]


SHAPES = {
    "question and answer": lambda q, a: {"question": q, "answer": a},
    "other names": lambda q, a: {"Problem": q, "Solution": a},
    "context": lambda q, a: {"context": "A quiz.", "input": q, "target": a},
    "code": lambda q, a: {"prompt": q, "canonical_solution": a, "test": "assert True"},
    "choices": lambda q, a: {"question": q, "choices": ["No one", a], "answer": 1},
    "chat": lambda q, a: {"messages": turns(q, a)},
}


def save(name, rows):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = "".join(json.dumps(row) + "\n" for row in rows)
    if path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(rows), name)
    elif path.suffix in (".csv", ".tsv"):
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file, delimiter="," if path.suffix == ".csv" else "\t")
            writer.writerows([rows[0].keys(), *(row.values() for row in rows)])
    elif path.suffix == ".gz":
        path.write_bytes(gzip.compress(lines.encode()))
    else:
        path.write_text(json.dumps(rows, indent=1) if path.suffix == ".json" else lines)
    return name


def table(shape, ending):
    return lambda: (save(f"quiz{ending}", [SHAPES[shape](*pair) for pair in PAIRS]), [a for _, a in PAIRS])


def bfcl():
    questions = [{"id": f"c_{k}", "question": [turns(q)], "function": []} for k, (q, _) in enumerate(PAIRS)]
    truths = [{"id": f"c_{k}", "ground_truth": [{"say": {"it": [a]}}]} for k, (_, a) in enumerate(PAIRS)]
    save("calls/possible_answer/quiz.jsonl", truths[::-1])
    return save("calls/quiz.jsonl", questions), [f"say(it={a!r})" for _, a in PAIRS]


LAYOUTS = {
    **{f"{shape}{ending}": table(shape, ending) for shape in SHAPES for ending in (".jsonl", ".parquet")},
    **{ending: table("question and answer", ending) for ending in (".json", ".jsonl.gz", ".csv", ".tsv")},
    "bfcl": bfcl,
}
"""Each writes `PAIRS` in one layout, and returns its path and the answers that a task should score."""


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_has_the_same_items_as_a_task_and_as_an_eval_set(layout, runtime):
    path, answers = LAYOUTS[layout]()
    text = task_text("quiz", Task(path), runtime)
    assert np.frombuffer(text.data, np.uint8)[text.mask].tobytes().decode() == "".join(answers)
    for (question, _), answer in zip(PAIRS, answers, strict=True):
        assert f"{question}\n{answer}\n\n" in text.data.decode()

    index = build_index(eval_sets(Project(tasks={"quiz": Task(path)}), [], runtime.state), runtime)
    pages = [{"text": f"Today's puzzle. {question} Write in!"} for question, _ in PAIRS[::-1]]
    training = source_file(save("train.jsonl", [*pages, {"text": "Copenhagen"}]), ReadOptions(("text",)))
    (found,) = scan([training], runtime, index)
    assert (index.items, index.too_short) == (3, [])
    assert [(leak.item, [match.row for match in leak.matches]) for leak in index.leaks(found.matches)] == [
        ("quiz:0", [3]),
        ("quiz:1", [2]),
        ("quiz:2", [1]),
    ]


def test_an_item_has_its_parts_every_string_and_its_ids():
    row = {"id": 7, "source": "quiz", "context": "Up.", "question": "Sky?", "choices": ["red", "blue"]}
    item = as_item(row | {"answer": 1, "link": "https://example.org/7"})
    assert (item.context, item.question, item.choices, item.answer) == (
        "Up.",
        "Sky?",
        ("red", "blue"),
        "blue",
    )
    assert item.ids == {"id": "7", "source": "quiz"}
    assert [field.text for field in item.fields] == ["quiz", "Up.", "Sky?", "red", "blue"]
    assert [field.text for field in item.fields if field.role is Role.QUESTION] == ["Sky?"]
    assert as_item(row).answer is None
