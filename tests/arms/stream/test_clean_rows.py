"""The gate passes over the rows that a source's scan has searched, and over no other."""

import json
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mixkit
from mixkit.arms.held_out.sets import load_sets
from mixkit.arms.select import pool
from mixkit.leaks import EvalIndex

QUESTION = "Which of the seventeen lighthouse keepers first rowed across the frozen strait at midnight?"


@pytest.fixture
def build(corpus):
    Path("quiz.jsonl").write_text(json.dumps({"question": QUESTION}) + "\n")

    def build(trainer, **arm):
        project = corpus.project(trainer, evals={"quiz": "quiz.jsonl"})
        return mixkit.build_arm(project, mixkit.Arm(shares=corpus.shares, **arm), "arm").gate

    return build


def failed():
    return {finding.check for finding in mixkit.verify_mixture("arm").errors}


def add_to_first_row(trainer, text):
    if trainer == "nanogpt":
        np.r_[np.frombuffer(text, np.uint8), np.fromfile("arm/train.bin", np.uint16)].tofile("arm/train.bin")
        return
    table = pq.read_table("arm/shard_00000.parquet")
    first, *rest = table["text"].to_pylist()
    pq.write_table(table.set_column(0, "text", [[text.decode() + first, *rest]]), "arm/shard_00000.parquet")


def test_only_a_gate_without_the_cache_searches_every_row(build, monkeypatch):
    assert build("stream", size="500kB").ok
    searched, inspect = [], EvalIndex.inspect
    monkeypatch.setattr(
        EvalIndex, "inspect", lambda self, it: searched.append(len(it.data)) or inspect(self, it)
    )
    for path in Path("arm").iterdir():
        path.touch()
    assert failed() == set()
    assert sum(searched) < 50_000
    shutil.rmtree(".mixkit")
    assert failed() == set()
    assert sum(searched) > 490_000


@pytest.mark.parametrize("trainer", ["stream", "nanogpt"])
def test_a_row_that_differs_is_searched(trainer, build):
    assert build(trainer, size="300kB").ok
    add_to_first_row(trainer, f"{QUESTION}\n".encode())
    assert "eval-leak" in failed()


def test_a_clean_row_is_searched_for_what_its_other_fields_hold(build):
    Path("quiz.jsonl").write_text(json.dumps({"id": "HumanEval/3", "question": QUESTION}) + "\n")
    assert build("stream", size="300kB").ok
    table = pq.read_table(path := "arm/shard_00000.parquet")
    pq.write_table(table.append_column("id", pa.array(["HumanEval/3"] * len(table))), path)
    assert "eval-leak" in failed()


@pytest.mark.parametrize("trainer", ["nanochat", "nanogpt"])
def test_held_out_text_in_a_row_is_found(trainer, build):
    assert build(trainer, size="300kB").ok
    add_to_first_row(trainer, load_sets(Path(".mixkit"))[0].text[:600].decode(errors="ignore").encode())
    assert "held-out-text" in failed()


@pytest.mark.parametrize("trainer", ["stream", "nanogpt"])
def test_what_a_faulty_selection_lets_through_is_caught(trainer, corpus, build, monkeypatch):
    for name in corpus.shares:
        corpus.documents[name][3] += f" {QUESTION}"
    corpus.write()
    monkeypatch.setattr(pool, "_remaining", lambda files, *left_out: list(files))
    errors = build(trainer, size="3MB", max_epochs=7).errors
    assert {"eval-leak", "held-out-text"} <= {finding.check for finding in errors}


def test_the_row_index_says_which_rows_are_whole(corpus, build):
    corpus.documents["books"][0] *= 400
    corpus.write()
    assert build("stream", size="3MB", max_epochs=7).ok
    texts = [
        text for path in sorted(Path("arm").iterdir()) for text in pq.read_table(path)["text"].to_pylist()
    ]
    documents = {text for own in corpus.documents.values() for text in own}
    whole = pq.read_table("arm.rows.parquet")["whole"].to_pylist()
    assert whole == [text in documents for text in texts]
    assert not all(whole)
