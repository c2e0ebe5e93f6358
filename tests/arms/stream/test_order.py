"""The order of a stream: shares all along it, whole documents, repeats far apart, and builds that resume."""

import json
import os
import re
import signal
import subprocess
import sys
from collections import defaultdict
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import mixkit
from mixkit.arms.layouts import LAYOUTS
from mixkit.gate.stream_shares import _worst_gaps
from tests.arms.stream.simulation import LENGTHS, SHARES, worst_gaps


def labelled(tables):
    rows = [row for table in tables for row in table.to_pylist()]
    return [row["domain"] for row in rows], [len(row["text"].encode()) + 1 for row in rows]


@pytest.mark.parametrize("trainer", ["stream", "nanochat"])
def test_every_rank_of_80_mb_has_the_shares_all_along(trainer, make_corpus, readers):
    corpus = make_corpus(size=12_000_000, document=8000, spread=1.5)
    corpus.build(trainer, size="80MB", max_epochs=5)
    files = [pq.ParquetFile(path) for path in sorted(Path("arm").iterdir())]
    for ranks in (1, 2, 4, 8) if trainer == "nanochat" else (1, len(files)):
        for rank in range(ranks):
            tables = (
                [file.read_row_groups(range(rank, file.num_row_groups, ranks)) for file in files[:-1]]
                if trainer == "nanochat"
                else [file.read() for file in files[rank::ranks]]
            )
            prefix, part = readers.gaps(*labelled(tables), corpus.shares)
            assert (prefix <= 0.01, part <= 0.02) == (True, True), (ranks, rank, prefix, part)
    assert trainer == "stream" or files[-1].num_row_groups >= 8  # a rank without one would wait for ever


@pytest.mark.parametrize(("trainer", "size"), [("stream", "3MB"), ("nanochat", "2MB")])
def test_many_equal_shares_of_long_documents_do_not_fall_due_together(trainer, size):
    rng, shares = np.random.default_rng(0), {"main": 0.88} | {f"rare{k}": 0.01 for k in range(12)}
    for name, share in shares.items():
        lines = rng.integers(97, 123, (int(share * 80_000) + 2000, 50), np.uint8)
        Path(f"{name}.txt").write_text("".join(line.tobytes().decode() + "\n" for line in lines))
    project = mixkit.Project(domains={name: f"{name}.txt" for name in shares}, trainer={"name": trainer})
    assert mixkit.build_arm(project, mixkit.Arm(shares=shares, size=size), "arm").gate.findings == ()


def test_documents_are_whole_and_come_from_all_through_the_domain(make_corpus, readers):
    corpus = make_corpus(size=4_000_000, document=1500, spread=0.4)
    corpus.build(size="3MB")
    texts = readers.read("stream")[0]
    whole = {text for documents in corpus.documents.values() for text in documents}
    assert sum(text not in whole for text in texts) <= len(corpus.shares)
    for name, documents in corpus.documents.items():
        numbers = np.array(
            [int(re.search(r":(\d+)>", text)[1]) for text in texts if readers.domain(text) == name]
        )
        assert len(set(4 * numbers[: len(numbers) // 10] // len(documents))) == 4
        assert abs(np.corrcoef(numbers, np.arange(len(numbers)))[0, 1]) < 0.2


def test_a_long_document_is_cut_without_losing_a_byte(make_corpus):
    corpus = make_corpus(size=100_000)
    corpus.documents["books"] = ["\n".join(corpus.documents["books"]) + "字" * 40_000]
    corpus.write()
    project = corpus.project(held_out={"share": 0})
    built = corpus.build(project=project, shares={"books": 0.5, "web": 0.5}, size="500kB", max_epochs=3)
    longest, own = built.manifest.domains["books"].longest_document, [("domain", "=", "books")]
    texts, starts = (
        pq.read_table("arm", filters=own)["text"].to_pylist(),
        pq.read_table("arm.rows.parquet", filters=own)["start"].to_pylist(),
    )
    assert max(len(text.encode()) for text in texts) <= longest < 100_000
    joined = "".join(dict(sorted(zip(starts, texts, strict=True))).values())
    assert joined == corpus.documents["books"][0]


@pytest.mark.parametrize("domain", ["web", "books", "code"])
def test_one_domain_is_not_cut(domain, make_corpus, readers):
    corpus = make_corpus(size=1_500_000, document=60_000)
    corpus.build(project=corpus.project(held_out={"share": 0}), shares={domain: 1}, size="1.2MB")
    texts = readers.read("stream")[0]
    assert sum(text not in corpus.documents[domain] for text in texts) <= 1 < len(texts)


def test_documents_of_many_domains_stay_whole_where_each_share_allows_it():
    rng, names = np.random.default_rng(0), [f"d{k}" for k in range(20)]
    for name in names:
        rows = ({"text": rng.bytes(size).hex()} for size in rng.integers(1000, 2000, 80))
        Path(f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    project = mixkit.Project(domains={name: f"{name}.jsonl" for name in names}, trainer={"name": "stream"})
    built = mixkit.build_arm(project, mixkit.Arm(price="uniform", size="4MB"), "arm")
    assert built.gate.findings == ()
    assert pq.read_table("arm.rows.parquet")["whole"].to_pylist().count(False) <= len(names)


@settings(max_examples=120)
@given(
    st.sampled_from(["stream", "nanochat", "nanogpt", "litgpt"]),
    st.sampled_from([1.1e6, 3e6, 8e6, 20e6, 40e6, 80e6, 300e6, 980e6]),
    st.sampled_from([2, 3, 5, 8, 20, 100]),
    st.sampled_from(list(SHARES)),
    st.lists(st.sampled_from(list(LENGTHS)), min_size=1, max_size=2),
    st.integers(0, 1000),
)
@example("stream", 1e9, 20, "equal", ["at the limit"], 0)
@example("nanochat", 1e9, 8, "zipf", ["heavy tail"], 0)
@example("stream", 17e9, 100, "one large", ["near the limit"], 0)
def test_any_lengths_within_the_limit_keep_every_ranks_shares(trainer, size, domains, shares, lengths, seed):
    rng = np.random.default_rng(seed)
    assert worst_gaps(LAYOUTS[trainer], size, SHARES[shares](domains, rng), lengths, rng).max() <= 1


def test_a_short_run_of_many_domains_does_not_drift():
    rng, names = np.random.default_rng(0), [f"d{k}" for k in range(40)]
    for name in names:
        Path(f"{name}.txt").write_text("".join(rng.bytes(30).hex() + "\n" for _ in range(2000)))
    project = mixkit.Project(domains={name: f"{name}.txt" for name in names}, trainer={"name": "stream"})
    arm = mixkit.Arm(price="uniform", size="4MB", run_bytes="1.3MB")
    assert mixkit.build_arm(project, arm, "arm").gate.findings == ()


def test_repeats_are_even_and_far_apart(corpus, readers):
    corpus.build(size="1.5MB", max_epochs=3)
    texts, places = readers.read("stream")[0], defaultdict(list)
    for place, text in enumerate(texts):
        if readers.domain(text) == "web":
            places[text].append(place / len(texts))
    assert sum(len(own) not in (2, 3) for own in places.values()) <= 1
    assert min(np.diff(own).min() for own in places.values() if len(own) > 1) > 0.25


@settings(max_examples=25)
@given(
    st.sampled_from([30, 300, 5000, 60_000]),
    st.lists(st.integers(1, 100), min_size=3, max_size=3),
    st.integers(3000, 700_000),
    st.sampled_from(["size", "tokens"]),
    st.sampled_from(["stream", "megatron"]),
)
def test_any_documents_shares_and_size_are_met(make_corpus, document, weights, size, unit, trainer):
    with TemporaryDirectory() as folder, chdir(folder):
        corpus = make_corpus(size=max(60_000, 6 * document) if document > 30 else 9000, document=document)
        shares = dict(zip(corpus.shares, np.divide(weights, sum(weights)).tolist(), strict=True))
        domains = corpus.build(trainer, shares=shares, max_epochs=100, **{unit: size}).manifest.domains
        amounts = [each.tokens if unit == "tokens" else each.text_bytes for each in domains.values()]
        assert sum(amounts) == pytest.approx(size, rel=0 if unit == "tokens" else 0.001)


@pytest.mark.kernels
@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(1, 30)), min_size=1, max_size=60), st.integers(1, 10)
)
def test_the_gates_gaps_equal_a_plain_count(rows, parts):
    domains, amounts = (np.array(each, np.int32) for each in zip(*rows, strict=True))
    amounts *= parts  # so that every part ends at a whole unit
    shares, units, worst = np.array([0.5, 0.3, 0.2]), np.repeat(domains, amounts), np.zeros((2, 3))
    part = len(units) // parts
    _worst_gaps(domains, amounts, shares, float(part), np.zeros((2, 3)), worst)
    held = np.cumsum(units[:, None] == np.arange(3), axis=0)
    prefixes = (held / np.arange(1, len(units) + 1)[:, None])[part - 1 :]
    each = np.diff(held[part - 1 :: part], axis=0, prepend=0) / part
    assert worst[:, 0] == pytest.approx([abs(prefixes - shares).max(), abs(each - shares).max()])


_KILLED = """
import os, signal, sys
from mixkit.arms.stream import {module} as module
from mixkit.cli.main import main
real, calls = module.{function}, []
def counted(*arguments):
    calls.append(1)
    print("task", file=sys.stderr, flush=True)
    if len(calls) == int(os.environ["DIE_AT"]):
        os.kill(os.getpid(), signal.SIGKILL)
    return real(*arguments)
module.{function} = counted
main()
"""


@pytest.mark.parametrize(
    ("module", "function", "last"), [("documents", "extract", 3), ("shards", "write_file", 2)]
)
def test_a_killed_build_goes_on_from_where_it_stopped(module, function, last, corpus):
    def build(out, die_at=0):
        command = [sys.executable, "-c", _KILLED.format(module=module, function=function), "build-arm", "-j1"]
        command += [f"--corpus={name}={name}" for name in corpus.shares]
        command += ["--price=uniform", "--for=nanotron", "--tokenizer=bytes", "--out", out]
        ran = subprocess.run(
            command, env=os.environ | {"DIE_AT": str(die_at)}, capture_output=True, text=True
        )
        return ran.returncode, ran.stderr.count("task\n")

    _, tasks = build("straight")
    assert build("killed", die_at=last) == (-signal.SIGKILL, last)
    assert not Path("killed").exists()
    spill = next(Path(".killed.mixkit-resume").rglob("*.content"))
    spill.write_bytes(spill.read_bytes().replace(b"<", b">"))  # as a power cut might leave it
    assert build("killed") == (0, tasks - 1)
    assert [path.name for path in Path().glob(".killed*")] == []
    for path in Path("straight").glob("*/*"):
        assert path.read_bytes() == Path("killed", *path.parts[1:]).read_bytes()
