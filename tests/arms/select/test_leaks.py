import json
from pathlib import Path

import pytest

from mixkit.config import Project
from mixkit.errors import MixkitError
from tests.arms.corpora import build, documents, project_of, shard, texts_in, write
from tests.benchmarks.test_layouts import save

QUESTION = (
    "A lighthouse keeper climbs 217 steps each dusk, resting twice to polish brass lanterns; "
    "how many steps has she climbed after a fortnight of storms?"
)


@pytest.fixture
def quiz():
    Path("quiz.jsonl").write_text(json.dumps({"question": QUESTION}) + "\n")
    return ["quiz.jsonl"]


@pytest.mark.parametrize(("extension", "count"), [(".jsonl.gz", 300), (".parquet", 300), (".txt", 300)])
def test_a_leak_is_dropped_and_recorded_and_its_neighbours_stay(quiz, extension, count):
    clean = documents(1, count)
    path = shard("a", [*clean[:100], f"Homework: {QUESTION.upper()}", *clean[100:]], 1, extension)
    manifest = build(Project(domains={"a": path}, held_out={"share": 0}), evals=quiz, price="size")
    assert texts_in("arm")["a"] == clean
    assert [drop.items for drop in manifest.domains["a"].dropped] == [("quiz:0",)]
    assert "quiz:0" in Path("arm.MANIFEST.md").read_text()


def test_an_eval_folder_inside_the_corpus_is_left_out():
    project = project_of(3, names="a")
    write("corpus/a/benchmark/items.jsonl", ["short", QUESTION])
    manifest = build(project, evals=["corpus/a/benchmark"], price="size")
    assert not {"short", QUESTION} & set(texts_in("arm")["a"])
    assert [Path(drop.source).name for drop in manifest.domains["a"].dropped] == ["items.jsonl"]


def test_a_hard_link_to_any_file_of_an_eval_folder_is_left_out():
    project = project_of(3, names="a")
    write("benchmark/items.jsonl", [QUESTION])
    write("benchmark/.cache/notes.jsonl", documents(7, 5))
    Path("corpus/a/notes.jsonl").hardlink_to("benchmark/.cache/notes.jsonl")
    manifest = build(project, evals=["benchmark"], price="size")
    assert [Path(drop.source).name for drop in manifest.domains["a"].dropped] == ["notes.jsonl"]


@pytest.mark.parametrize(
    "waiver", [{"item": "quiz:0"}, {"file": "a/c4-train.jsonl"}, {"file": "a/c4-trainset.jsonl"}]
)
def test_a_waived_leak_stays(quiz, waiver):
    write("corpus/a/c4-train.jsonl", [QUESTION, *documents(1, 20)])
    project = Project(
        domains={"a": "corpus/a"}, waivers=[{"reason": "public", **waiver}], held_out={"share": 0}
    )
    build(project, evals=quiz, price="size")
    assert QUESTION in texts_in("arm")["a"]


def test_a_domain_that_is_all_eval_text_is_refused(quiz):
    with pytest.raises(MixkitError, match="nothing to train on"):
        build(Project(domains={"a": shard("a", [QUESTION])}), evals=quiz, price="size")


@pytest.mark.parametrize("ending", [".jsonl", ".jsonl.gz", ".parquet"])
@pytest.mark.parametrize("field", [(), "text"])
def test_a_leak_in_a_rare_field_is_dropped_unless_the_text_field_was_named(quiz, ending, field):
    rows = [{"text": text} for text in documents(1, 3000)]
    if ending == ".parquet":
        rows[0]["notes"] = None
    rows[2345]["notes"] = {"steps": ["Think.", QUESTION]}
    domain = {"path": save(f"corpus/a/rows{ending}", rows), "field": field}
    manifest = build(Project(domains={"a": domain}, held_out={"share": 0}), evals=quiz, price="size")
    assert manifest.domains["a"].documents == 3000 - (not field)
    assert (rows[2345]["text"] in texts_in("arm")["a"]) is bool(field)
