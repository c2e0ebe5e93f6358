"""The contract of every layout: what its trainer reads is the mix that was asked for."""

import json
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

import mixkit
from mixkit.arms.layouts import LAYOUTS


def contents(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()
    }


@pytest.mark.parametrize("trainer", LAYOUTS)
def test_the_trainer_reads_the_shares_without_eval_or_held_out_text(trainer, corpus, readers):
    question = "Which of the seventeen lighthouse keepers first rowed across the frozen strait at midnight?"
    Path("quiz.jsonl").write_text(json.dumps({"question": question, "answer": "The third"}) + "\n")
    for documents in corpus.documents.values():
        documents[::7] = [f"{text} {question}" for text in documents[::7]]
    corpus.write()
    built = corpus.build(project=corpus.project(trainer, evals={"quiz": "quiz.jsonl"}), size="400kB")
    training, validation = readers.read(trainer)
    sizes = Counter()
    for line in (line for text in training for line in text.split("\n") if "<" in line):
        sizes[readers.domain(line)] += len(line.encode()) + 1
    assert {name: size / sizes.total() for name, size in sizes.items()} == pytest.approx(
        corpus.shares, abs=0.001
    )
    assert sizes.total() == pytest.approx(400_000, rel=0.001)
    lines = [line for text in training for line in text.split("\n") if len(line) > 70]
    assert len(lines) == len(set(lines))
    assert built.gate.trainer == trainer
    assert question not in "".join(training + (validation or []))
    if LAYOUTS[trainer].validation:
        held_out = [line for text in validation for line in text.split("\n") if len(line) > 70]
        assert {readers.domain(line) for line in held_out} == corpus.shares.keys()
        assert set(lines).isdisjoint(held_out)


@pytest.mark.parametrize("trainer", LAYOUTS)
def test_the_bytes_depend_only_on_the_seed_and_come_back_from_the_manifest(trainer, corpus):
    for out, jobs in (("one", 1), ("three", 3)):
        with mixkit.Runtime(f"state-{out}", jobs=jobs) as runtime:
            corpus.build(trainer, out, runtime=runtime, size="1.5MB", max_epochs=3)
    assert contents("one") == contents("three")
    corpus.build(out="other", project=corpus.project(trainer, seed=1), size="1.5MB", max_epochs=3)
    assert contents("other") != contents("one")
    shutil.move("web", "moved")
    Path("moved/new.txt").write_text("A shard that came later.\n")
    assert mixkit.rebuild_arm(mixkit.Project(domains={"web": "moved"}), "one.manifest.json", "again").gate.ok
    assert contents("again") == contents("one")


@pytest.mark.parametrize("trainer", LAYOUTS)
def test_a_size_in_tokens_is_exact(trainer, corpus, bpe, readers):
    tokenizer = bpe()
    built = corpus.build(project=corpus.project(trainer, "tokenizer.json"), tokens="300k")
    wanted = {"web": 180_000, "books": 45_000, "code": 75_000}
    assert {name: domain.tokens for name, domain in built.manifest.domains.items()} == wanted
    if trainer in ("stream", "nanochat", "nanogpt"):
        end = tokenizer.token_to_id("<|endoftext|>")
        texts = (
            readers.split_ids(np.fromfile("arm/train.bin", np.uint16), tokenizer.decode, end)
            if trainer == "nanogpt"
            else readers.read(trainer)[0]
        )
        counted = Counter()
        for text in texts:
            counted[readers.domain(text)] += len(tokenizer.encode(text)) + 1
        assert counted == wanted


def test_each_row_is_traced_to_its_source(corpus):
    corpus.build(size="300kB")
    index = pq.read_table("arm.rows.parquet").to_pylist()
    rows = [
        (path.name, row) for path in sorted(Path("arm").iterdir()) for row in pq.read_table(path).to_pylist()
    ]
    sources = {f"code/{k}.txt": text for k, text in enumerate(corpus.documents["code"])}
    sources["books/all.parquet"] = "\n".join(corpus.documents["books"])
    sources |= {f"web/{k}.jsonl.gz": "\n".join(corpus.documents["web"][k::2]) for k in range(2)}
    for entry, (name, row) in zip(index, rows, strict=True):
        assert (entry["file"], entry["domain"], list(row)) == (name, row["domain"], ["text", "domain"])
        source = sources[entry["source"].removeprefix("./")].encode()
        assert source[entry["start"] : entry["stop"]].decode() in (row["text"], row["text"] + "\n")


def test_json_lines_hold_the_same_rows(corpus):
    corpus.build(size="300kB")
    corpus.build(out="lines", size="300kB", format="jsonl")
    rows = [
        json.loads(line)
        for path in sorted(Path("lines").iterdir())
        for line in path.read_bytes().splitlines()
    ]
    assert rows == pq.read_table("arm").to_pylist()


def test_a_large_vocabulary_gets_wider_ids(corpus, bpe, readers):
    tokenizer = bpe(spare=70_000)
    built = corpus.build(project=corpus.project("nanogpt", "tokenizer.json"), size="200kB")
    texts = readers.split_ids(
        np.fromfile("arm/train.bin", np.uint32), tokenizer.decode, tokenizer.get_vocab_size() - 1
    )
    cut = [text for text in texts if text not in corpus.documents[readers.domain(text)]]
    assert len(cut) < 0.02 * len(texts)
    assert all(any(text in whole for whole in corpus.documents[readers.domain(text)]) for text in cut)
    assert "uint32" in " ".join(built.manifest.notes)


def test_a_spelled_special_token_stays_text(corpus, bpe, readers):
    tokenizer = bpe()
    corpus.documents["web"] = [f"{text} <|endoftext|> more" for text in corpus.documents["web"]]
    corpus.write()
    built = corpus.build(project=corpus.project("nanogpt", "tokenizer.json"), size="200kB")
    texts = readers.split_ids(
        np.fromfile("arm/train.bin", np.uint16), tokenizer.decode, tokenizer.get_vocab_size() - 1
    )
    assert len(texts) == sum(domain.documents for domain in built.manifest.domains.values())
    spelled = sum(text.endswith(" <|endoftext|> more") for text in texts)
    assert spelled > 0.98 * built.manifest.domains["web"].documents  # a few long ones are cut


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--for=nanogpt"], "--tokenizer"),
        (["--tokens=1k", "--tokenizer=bytes"], "--for stream"),
        (["--for=nanochat", "--format=jsonl"], "does not read jsonl"),
        (["--for=stream", "--size=1kB", "--tokens=1k"], "Keep one"),
        (["--for=stream", "--tokenizer=bytes", "--tokens=1.5"], "whole number"),
        (["--for=stream", "--size=5MB"], "--max-epochs"),
        (["--for=nanogpt", "--tokenizer=bytes", "--tokens=450k"], "--max-epochs"),
        (["--for=nanogpt", "--tokenizer=absent.json"], "absent.json"),
    ],
)
def test_what_cannot_be_built_is_refused_and_leaves_nothing(flags, said, corpus, cli):
    result = cli("build-arm", "--corpus=web=web", "--out=arms/arm", *flags)
    assert (result.exit_code, said in result.stderr) == (2, True), result.stderr
    assert list(Path("arms").glob("*")) == []


def test_text_that_is_not_utf8_is_refused_with_its_place(corpus, cli):
    Path("latin.txt").write_bytes("".join(f"café number {k}\n" for k in range(999)).encode("latin-1"))
    result = cli("build-arm", "--corpus=a=latin.txt", "--for=stream")
    assert result.exit_code == 2
    assert "latin.txt: its text is not UTF-8 at byte" in result.stderr


def test_a_stream_and_a_folder_replace_each_other(corpus):
    for trainer in ("stream", "megatron", "folder", "nanochat"):
        corpus.build(trainer, size="200kB")
        assert Path("arm.rows.parquet").exists() == (trainer != "folder")
