"""A file that a trainer could not read through a link is held as strict JSON Lines."""

import json
from pathlib import Path

import pytest

from mixkit.config import Project
from tests.arms.corpora import build
from tests.corpus.shards import TEXTS, jsonl, put
from tests.corpus.test_extracted import wet, wiki


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", jsonl({"text": text, "score": float("nan")} for text in TEXTS)),
        ("a.warc.wet", wet(TEXTS)),
        ("wiki_00", wiki(TEXTS)),
    ],
    ids=["nan", "wet", "wiki"],
)
def test_it_is_rewritten_and_not_linked(name, content):
    put(f"corpus/{name}", content)
    build(Project(domains={"a": "corpus"}, held_out={"share": 0}), price="size")
    (piece,) = Path("arm/a").iterdir()
    assert not piece.is_symlink()
    rows = [json.loads(line, parse_constant=pytest.fail) for line in piece.read_bytes().splitlines()]
    assert [row["text"] for row in rows] == TEXTS
