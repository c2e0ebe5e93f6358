"""What lies beside a domain's data is left out or refused, and is called what it is."""

import gzip
import io
import json
import random
from pathlib import Path

import numpy as np
import pytest

from mixkit.config import Trainer, load_project
from mixkit.corpus import Unreadable, expand, load_tokenizer, reader
from mixkit.corpus.discovery import identical_files
from mixkit.corpus.formats import compression
from tests.corpus.shards import documents, jsonl, listed, opened, put, text_of, write


def lines(seed, count=40):
    draw = random.Random(str(seed))
    return ["".join(draw.choices("etaoin shr ", k=90)).strip() for _ in range(count)]


def lay_out(*names):
    """A file of its own text under each name, in the format that the name says."""
    for name in names:
        if any(ending in name for ending in (".json", ".parquet", ".csv")):
            write(f"d/{name}", [{"text": line} for line in lines(name)])
        else:
            put(f"d/{name}", "\n".join(lines(name)))


def read_and_left(path="d", **settings):
    listing = listed(path, **settings)
    return [file.name for file in listing.files], {item.name: item.reason for item in listing.left_out}


BESIDE = [
    ("wget-log.1", "Saving to: a\n", "a log"),
    ("logs/task_00000.log", "started\n" * 100, "a log"),
    ("logs/stats/00000.json", '[{"name": "reader", "time": 3}]', "a log"),
    ("job.err", "Killed\n", "a log"),
    ("progress", "2024-01-01 10:00:00 INFO read\n" * 9, "a log"),
    ("wanted.txt", "https://example.org/a.jsonl.gz\n" * 9, "a list of files or URLs"),
    ("sums.txt", f"{'0f' * 16}  data/a.parquet\n", "a list of files or URLs"),
    ("wet.paths.gz", "crawl-data/a/b.warc.wet.gz\n" * 9, "a list of files or URLs"),
    ("prepare.py", "import os\n" * 2000, "a program beside the data"),
    ("go.sh", "echo 1\n", "a program beside the data"),
    ("look.ipynb", '{\n "cells": []}', "a program beside the data"),
    ("requirements.txt", "numpy\n", "describes the data"),
    (
        "manifest.jsonl",
        '{"shard": "the first shard of the many that there are", "rows": 3}\n',
        "describes the data",
    ),
    ("tokenizer.json", json.dumps({"vocab": {f"w{i}": i for i in range(20_000)}}), "describes the data"),
]


@pytest.mark.parametrize("data", ["a.jsonl.gz", "a.txt"])
@pytest.mark.parametrize(("name", "content", "reason"), BESIDE, ids=[each[0] for each in BESIDE])
def test_what_goes_with_the_data_is_left_out_unless_named(data, name, content, reason):
    lay_out(data)
    put(f"d/{name}", content)
    assert read_and_left() == ([data], {name: reason})
    if "json" not in name:
        assert name in read_and_left(["d", f"d/{name}"])[0]
        assert name in read_and_left(include=["a.*", name.rpartition("/")[2]])[0]


@pytest.mark.parametrize(
    "names",
    [
        ["prepare.py", "src/model.py", "test/test_model.py", "train.py", "requirements.txt"],
        ["a.log", "b.log", "logs/c.log"],
        ["a.md", "b.md", "c.txt"],
        ["math.jsonl", "meta.jsonl", "stats.jsonl", "dev.jsonl", "notes.csv", "logs/a.jsonl", "book.txt"],
        ["test.jsonl", "validation.jsonl"],
        ["the train robbery.txt", "test pilots.txt", "latest.txt"],
        [f"{i}/summary.txt" for i in range(20)] + ["a.jsonl"],
    ],
)
def test_data_that_only_sounds_like_clutter_is_read(names):
    lay_out(*names)
    assert read_and_left() == (sorted(names), {})


def test_settings_among_pages_are_no_shards():
    lay_out("a.md", "b.py")
    put("d/package-lock.json", json.dumps({f"package{i}": i for i in range(2000)}, indent=1))
    assert read_and_left()[0] == ["a.md", "b.py"]


@pytest.mark.parametrize(
    ("training", "other"),
    [
        ("train.txt", "valid.txt"),
        ("corpus.txt", "valid.txt"),
        ("wiki.train.raw", "wiki.test.raw"),
        ("ptb.train", "ptb.valid"),
        ("Stories-train.txt", "Stories-valid.txt"),
        ("train/a.txt", "dev/b.txt"),
        ("data/train-00000-of-00001.parquet", "data/test-00000-of-00001.parquet"),
        ("c4-train.00000.json.gz", "c4-validation.00000.json.gz"),
        ("00.jsonl.zst", "val.jsonl.zst"),
        ("train/example_0.jsonl", "validation/chunk1/example_holdout_0.jsonl"),
    ],
)
def test_other_splits_are_left_out_unless_named(training, other):
    lay_out(training, other)
    assert read_and_left() == read_and_left("d/**/*.*") == ([training], {other: "another split than train"})
    assert other in str(listed("d").cautions[0])
    assert len(listed(["d", f"d/{other[:-1]}?"]).files) == len(expand(["d"])) == 2


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("b.jsonl", '{"error":"You must log in to fetch this file."}\n', "a server's error message"),
        ("b.json", '{\n  "message": "Not Found",\n  "status": "404"\n}', "a server's error message"),
        ("b.parquet", "Entry not found", "a server's error message"),
        ("b.txt", "404: Not Found", "a server's error message"),
        ("b.txt", "/annex/objects/SHA256E-s12--0f3a.txt\n", "git-annex pointer.*git annex get"),
        ("b.jsonl", "../.git/annex/objects/x/y/MD5E-s1--0f/MD5E-s1--0f", "git-annex pointer"),
        ("b.jsonl.dvc", "outs:\n- md5: 0f\n", "DVC pointer to b.jsonl.*dvc pull"),
        ("b.parquet.incomplete", "PAR1\0", "unfinished download of b.parquet. Finish"),
        ("b.txt.part", "some text", "unfinished download of b.txt"),
        ("b.jsonl.gz.6eF5b5da", "", "unfinished download of b.jsonl.gz"),
        ("b.jsonl_.gstmp", "", "unfinished download of b.jsonl\\."),
        ("a.jsonl.aria2", "", "unfinished download of a.jsonl"),
        ("b.txt", "Some text".encode("utf-16"), "UTF-16"),
    ],
)
def test_what_stands_in_for_data_is_refused(name, content, message):
    lay_out("a.jsonl")
    put(f"d/{name}", content)
    with pytest.raises(Unreadable, match=message):
        documents("d")


def test_a_stand_in_beside_its_data_is_left_out_and_a_row_about_errors_is_text():
    lay_out("a.jsonl")
    put("d/a.jsonl.dvc", "outs:\n")
    put("d/a.jsonl.part", "{")
    write("d/b.jsonl", [{"error": "404", "text": "What does it mean?"}])
    assert read_and_left()[0] == ["a.jsonl", "b.jsonl"]


@pytest.mark.parametrize(
    ("name", "beside", "content"),
    [
        ("0.ds", "0.ds.metadata", "bytes|2\n{}\n"),
        ("0.npy", "0.csv.gz", "0,9,id,a,0\n"),
        ("0.bin", "a", "v2\n"),
    ],
)
def test_a_folder_of_tokens_is_called_so(name, beside, content):
    ids, _ = load_tokenizer("bytes").encode(lines(0))
    put(f"d/{name}", ids.tobytes())
    put(f"d/{beside}", content.format(len(ids)))
    with pytest.raises(Unreadable, match=f"{name}: it is a file of token ids"):
        listed("d")
    assert documents("d", trainer=Trainer(tokenizer="bytes")) == lines(0)


def test_text_beside_its_own_tokens_or_its_embeddings_counts_once():
    put("d/input.txt", "\n".join(lines(0)))
    put("d/train.bin", load_tokenizer("bytes").encode(lines(0))[0].tobytes())
    assert read_and_left(trainer=Trainer(tokenizer="bytes"))[0] == ["input.txt"]
    assert read_and_left(tokenizer="bytes")[0] == ["train.bin"]
    np.save("d/vectors.npy", np.ones(100_000))
    assert read_and_left()[0] == ["input.txt"]


@pytest.mark.parametrize("many", [False, True])
@pytest.mark.parametrize("copy", ["a.jsonl.gz", "old/a.parquet", "a (1).jsonl", "a.txt.zst"])
def test_files_with_the_same_text_count_once(copy, many, monkeypatch):
    monkeypatch.setattr(reader, "PARTITION_BYTES", 5000)
    if many:
        monkeypatch.setattr(identical_files, "_HEADS_COST", 0)
    rows = [{"text": line} for line in lines(0, 400)]
    write("d/a.jsonl", rows)
    write("d/b.jsonl", [*rows[:-1], {"text": rows[-1]["text"].upper()}])
    put(f"d/{copy}", text_of(opened("d/a.jsonl", "text"))) if "txt" in copy else write(f"d/{copy}", rows)
    assert read_and_left() == (["a.jsonl", "b.jsonl"], {copy: "the same text as a.jsonl"})


@pytest.mark.parametrize(
    ("pattern", "held", "missing"),
    [
        ("train-{:05}-of-00006.jsonl", [0, 1, 4], [2, 3, 5]),
        ("part-{:02}-of-03.txt", [1, 3], [2]),
        ("x/shard_{:04}.jsonl.gz", [0, 1, 2, 4], [3]),
        ("train-{:05}-of-00002.jsonl", [0, 1], []),
        ("news-{}.jsonl", [2019, 2021, 2022], []),
    ],
)
def test_missing_shards_are_named(pattern, held, missing):
    lay_out(*map(pattern.format, held))
    expected = [f"missing: {', '.join(map(pattern.format, missing))}."] if missing else []
    assert [it.message[it.message.index("missing") :] for it in listed("d").cautions] == expected
    assert len(listed(f"d/{pattern.format(held[0])}").cautions) == len(expected)


def test_a_hugging_face_caches_list_of_files_is_not_data():
    write("hub/snapshots/0a1b/train.jsonl", [{"text": "one"}])
    put("hub/blobs/0f", "")
    put("hub/trees/0a1b.json", json.dumps({f"file{i}": {"size": i} for i in range(9000)}))
    assert documents("hub") == ["one"]


def test_a_gzip_header_may_straddle_any_read(monkeypatch):
    with gzip.GzipFile("a long name.jsonl", "wb", fileobj=(out := io.BytesIO())) as member:
        member.write(jsonl([{"text": "one"}]))
    Path("a.jsonl.gz").write_bytes(out.getvalue() * 3)
    for size in range(len(out.getvalue()) - 8, 3 * len(out.getvalue())):
        monkeypatch.setattr(compression, "INPUT_BYTES", size)
        assert text_of(opened("a.jsonl.gz", "text")) == b"one\n" * 3


@pytest.mark.parametrize(
    ("names", "domains"),
    [
        (["c4.txt", "enwik8", "enwik9", "text8"], ["c4", "enwik8", "enwik9", "text8"]),
        (["wikitext-2.txt", "wikitext-103.txt", "pg19.jsonl.gz"], ["pg19", "wikitext-103", "wikitext-2"]),
        (["c4.en.jsonl", "c4.de.jsonl"], ["c4.de", "c4.en"]),
        (["c4-00000-of-00009.json.gz", "b1.txt", "b2.txt", "c_07.txt", "c_19.txt"], ["b", "c", "c4"]),
        (["train.jsonl", "valid.jsonl", "web/a.jsonl", "prepare.py", "logs/a.log"], ["train", "web"]),
        (["train/a.jsonl", "validation/a.jsonl", "code/a.py"], ["code", "train"]),
        (["chunk1/a.jsonl", "chunk2/a.jsonl", "chunk10/a.jsonl"], ["d"]),
        (["global-shard_01_of_10/a.jsonl", "global-shard_02_of_10/a.jsonl", "code/a.py"], ["code", "d"]),
        (["00/a.jsonl", "01/a.jsonl"], ["d"]),
        (
            ["2019/a.jsonl", "2020/a.jsonl", "part1/a.jsonl", "tier2/a.jsonl"],
            ["2019", "2020", "part1", "tier2"],
        ),
    ],
)
def test_init_merges_only_runs_of_shards(names, domains, cli):
    lay_out(*names)
    assert cli("init", "d").exit_code == 0
    assert list(load_project().domains) == domains
    assert cli("inspect").exit_code == 0


def test_init_leads_to_naming_the_trainer(cli):
    lay_out("web/a.jsonl")
    assert "only a trainer that shuffles files" in " ".join(cli("init", "d").stderr.split())
    assert load_project().trainer.name is None
    Path("mixkit.toml").unlink()
    assert "shuffles" not in cli("init", "d", "--for", "nanogpt", "--tokenizer", "bytes").stderr
    assert load_project().trainer == Trainer(name="nanogpt", tokenizer="bytes")
