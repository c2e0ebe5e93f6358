"""Arms of corpora with planted copies. Every document has 200 text bytes, and its number at its start."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mixkit
from mixkit.arms.select import duplicates
from mixkit.corpus import read_records
from mixkit.corpus.batch import joined
from mixkit.corpus.duplicates.hashes import hash_documents
from mixkit.errors import MixkitError


def document(number):
    letters = np.random.default_rng(number).integers(97, 123, 193, np.uint8)
    letters[::6] = 32
    return f"{number:06}{letters[:-1].tobytes().decode()}."


def write(path, numbers, **fields):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text("".join(json.dumps({"text": document(k), **fields}) + "\n" for k in numbers))


def build(trainer, out="arm", domains=("a", "b"), held_out=0, **arm):
    project = mixkit.Project(
        domains=domains if isinstance(domains, dict) else {name: name for name in domains},
        trainer={"name": trainer, "tokenizer": "bytes"},
        held_out={"share": held_out},
    )
    built = mixkit.build_arm(project, mixkit.Arm(**arm), out)
    assert built.gate.findings == ()
    return built.manifest


def held(arm="arm"):
    """Count the whole documents of an arm by number."""
    texts = (row["text"] for path in Path(arm).rglob("*.*") for row in read_records(path))
    return Counter(int(text[:6]) for text in texts if len(text.strip()) == 199)


@pytest.fixture
def planted():
    """`a` has 1,500 documents and 500 copies. `b` has 600 of its own, and 400 of those."""
    write("a/0.jsonl", [*range(750), *range(250)])
    write("a/1.jsonl", [*range(750, 1500), *range(250, 500)])
    write("b/0.jsonl", [*range(1100, 2100)])


@pytest.mark.usefixtures("planted")
class TestPlanted:
    @pytest.mark.parametrize(("trainer", "setting"), [("stream", None), ("folder", "drop")])
    def test_each_document_is_held_once(self, trainer, setting):
        manifest = build(trainer, price="size", duplicates=setting)
        assert held() == Counter(range(2100))
        assert sum(each.duplicates.dropped_bytes for each in manifest.domains.values()) == 900 * 200
        assert [each.epochs for each in manifest.domains.values()] == [1, 1]

    def test_shares_stay_exact_with_held_out_text(self):
        build("stream", shares={"a": 0.7, "b": 0.3}, held_out=0.05)
        rows = pq.read_table("arm").to_pylist()
        sizes = np.array([len(row["text"]) + 1 for row in rows])
        assert np.average([row["domain"] == "a" for row in rows], weights=sizes) == pytest.approx(
            0.7, abs=1e-3
        )
        assert set(held().values()) == {1}

    def test_tokens_hold_each_document_once(self):
        build("nanogpt", price="size", held_out=0.05)
        ids = np.fromfile("arm/train.bin", np.uint16)
        texts = bytes(np.where(ids == 256, 0, ids).astype(np.uint8)).split(b"\0")
        assert len(set(texts)) == len(texts) > 1900

    def test_repeats_that_are_asked_for_are_even(self):
        build("stream", price="size", max_epochs=2)
        assert held() == Counter([*range(2100)] * 2)

    def test_a_stream_can_keep_its_copies(self):
        manifest = build("stream", price="size", duplicates="keep")
        assert held().total() >= 2999
        assert manifest.domains["a"].epochs == pytest.approx(2000 / 1500, abs=1e-3)

    def test_a_tree_says_what_it_repeats(self, cli):
        Path("mixkit.toml").write_text("[held_out]\nshare = 0\n")
        command = "build-arm", "--corpus=a=a", "--corpus=b=b", "--price=size", "--out=arm"
        (arm,) = json.loads(cli(*command, "--json").stdout)["arms"]
        assert (held().total(), arm["copied_bytes"]) == (3000, 0)
        assert sum(each["duplicates"]["repeated_bytes"] for each in arm["domains"].values()) == 900 * 200
        assert [each["epochs"] for each in arm["domains"].values()] == pytest.approx([2400 / 1500, 1.4])
        assert "30.0% of the arm" in (said := cli(*command).stdout)
        assert "--duplicates drop" in said
        assert "Dropped exact duplicates" in cli(*command, "--duplicates=drop").stdout
        assert held() == Counter(range(2100))

    def test_a_rebuild_gives_the_same_stream(self):
        first = build("stream", price="size")
        again = mixkit.rebuild_arm(mixkit.Project(), "arm.manifest.json", "again")
        assert (again.gate.ok, again.manifest.shards) == (True, first.shards)

    def test_a_later_stage_knows_the_copies_of_what_was_used(self):
        build("stream", "first", shares={"a": 0.5, "b": 0.5}, size=200_000)
        write("a/00.jsonl", [*range(1500)])
        write("b/1.jsonl", range(3000, 5000))  # so that `a` would now get all that the two share
        build("stream", "second", shares={"a": 0.5, "b": 0.5}, size=150_000, after="first")
        assert set((held("first") + held("second")).values()) == {1}

    def test_a_large_corpus_is_counted_from_a_sample(self, monkeypatch):
        monkeypatch.setattr(duplicates, "_COUNTED_EXACTLY", 200_000)
        monkeypatch.setattr(duplicates, "_THINNING", 4)
        counts = [each.duplicates for each in build("folder", price="size").domains.values()]
        assert not counts[0].exact
        assert sum(each.repeated_bytes for each in counts) == pytest.approx(900 * 200, rel=0.15)


@pytest.mark.parametrize(("second", "kept"), [(range(300), 300), (range(1000), 500)])
def test_a_small_domain_keeps_its_documents_and_equal_ones_divide_them(second, kept):
    write("a/0.jsonl", range(1000))
    write("b/0.jsonl", reversed(second))
    assert build("stream", price="size").domains["b"].documents == kept
    assert len(held()) == held().total() >= 999  # the size is rounded down


def test_a_plain_file_and_a_row_are_the_same_document():
    write("a/0.jsonl", range(300))
    Path("b").mkdir()
    for number in range(250, 350):
        Path(f"b/{number}.txt").write_text(document(number) + "\n" * (number % 3))
    build("stream", price="size")
    assert set(held().values()) == {1}


def test_long_plain_files_are_known_by_their_digests():
    text = "\n".join(map(document, range(6000)))
    for name, content in {"a": text, "b": text, "c": text[:-1] + "!"}.items():
        Path(name).mkdir()
        Path(name, "book.txt").write_text(content)
    domains = build("folder", domains="abc", price="size").domains.values()
    assert [each.duplicates.elsewhere_bytes for each in domains] == [len(text), len(text), 0]


def test_labels_of_one_file_share_no_document():
    rows = [(k, "x") for k in range(500)] + [(k, "y") for k in range(400, 700)]
    Path("all.jsonl").write_text(
        "".join(json.dumps({"text": document(k), "kind": it}) + "\n" for k, it in rows)
    )
    build("stream", domains={"all": {"path": "all.jsonl", "split_by": "kind"}}, price="size")
    assert held() == Counter(range(700))


def test_a_domain_with_nothing_of_its_own_is_refused():
    write("a/0.jsonl", [1])
    write("b/0.jsonl", [1, 1])
    with pytest.raises(MixkitError, match="b has nothing of its own"):
        build("stream", price="size")


@pytest.mark.kernels
@given(st.lists(st.builds(bytes.__mul__, st.binary(max_size=3), st.integers(0, 40)), max_size=12))
def test_hashes_are_equal_for_equal_documents_alone(texts):
    hashes = hash_documents(*joined(texts)).tolist()
    stripped = [text.strip(bytes(range(33))) for text in texts]
    assert len(set(hashes)) == len(set(stripped)) == len(set(zip(hashes, stripped, strict=True)))
