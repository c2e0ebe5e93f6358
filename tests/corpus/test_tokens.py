"""Files of token ids are read as the text that they encode, and checked against their headers and indexes."""

import json
import os
import struct
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mixkit.config import Trainer
from mixkit.corpus import (
    Piece,
    Span,
    Unreadable,
    load_tokenizer,
    read_records,
    require_unchanged,
    scan,
    token_counts,
    write_pieces,
    write_rows,
    write_tokens,
)
from mixkit.corpus.formats import tokens
from tests.corpus.shards import TEXTS, bpe, documents, listed, opened, put, text_of, texts, write

pytest.importorskip("tokenizers")

NAMES = {"bare": "a.bin", "llm.c": "a.bin", "megatron": "a.bin", "datatrove": "a.ds"}
PROSE = [text for text in Path(os.__file__).read_text().split("\n\n") if text] + TEXTS
BYTES = load_tokenizer("bytes")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """Two byte-level tokenizers of one size, and one that marks spaces as SentencePiece does."""
    folder = tmp_path_factory.mktemp("tokenizers")
    other = Path(struct.__file__).with_name("argparse.py").read_text().split("\n\n")
    return [
        bpe(folder / "a.json", PROSE),
        bpe(folder / "b.json", other),
        bpe(folder / "c.json", PROSE, False),
    ]


def written(token_format, tokenizer, texts=PROSE, folder="data"):
    parts = []
    for some in (texts[:2], [], texts[2:]):
        ids, offsets = tokenizer.encode(some)
        parts.append((ids, np.diff(offsets)))
    path = Path(folder, NAMES[token_format])
    indexes = write_tokens(path, token_format, tokenizer, parts)
    assert sorted([path, *indexes]) == sorted(path.parent.iterdir())
    return path


@pytest.mark.parametrize("spelled", [[], ["a <|endoftext|> b"]])
def test_texts_that_are_encoded_together_get_the_ids_that_each_gets_alone(spelled, trained):
    texts = [*PROSE, "", " ", "a ", " a", "\n", *spelled, *PROSE]
    assert trained[0].separator
    for tokenizer in trained:
        ids, offsets = tokenizer.encode(texts)
        alone = [replace(tokenizer, separator="").encode([text])[0].tolist() for text in texts]
        assert [each.tolist() for each in np.split(ids, offsets[1:-1])] == alone


@pytest.mark.parametrize("token_format", NAMES)
def test_each_format_gives_back_its_documents(token_format, trained):
    for tokenizer in (BYTES, trained[0]):
        written(token_format, tokenizer)
        assert documents("data", tokenizer=tokenizer.name) == PROSE
        (file,) = listed("data", Trainer(tokenizer=tokenizer.name)).files
        assert token_counts(file).tolist() == np.diff(tokenizer.encode(PROSE)[1]).tolist()


@given(st.lists(texts, max_size=8), st.sampled_from(list(NAMES)), st.integers(1, 40), st.data())
def test_partitions_share_out_the_documents(tmp_path_factory, some, token_format, batch, data):
    path = written(token_format, BYTES, some, tmp_path_factory.mktemp("data"))
    file = opened(path, tokenizer="bytes")
    edges = sorted({0, file.stamp.size, *data.draw(st.lists(st.integers(0, file.stamp.size), max_size=9))})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tokens, "_BATCH_TOKENS", batch)
        batches = [it for pair in pairwise(edges) for it in file.handler.batches(file, Span(*pair), ())]
    assert b"".join(it.data.tobytes() for it in batches) == "".join(f"{it}\n" for it in some if it).encode()
    assert sum(len(it.rows) + it.empty for it in batches) == len(some)


def test_the_table_decodes_any_ids_as_the_library_does(trained):
    for tokenizer in trained:
        ids = np.random.default_rng(0).integers(tokenizer.vocab_size, size=3000).astype(np.uint32)
        offsets = np.arange(0, 3001, 30)
        expected = [tokenizer.library.decode(ids[a:b]) + "\n" for a, b in pairwise(offsets)]
        assert tokenizer.decode(ids, offsets).data.tobytes().decode() == "".join(expected)


def test_text_that_spells_a_special_token_stays_text(trained):
    written("bare", trained[0], spelled := ["a <|endoftext|> b", "<|endoftext|>"])
    assert documents("data", tokenizer=trained[0].name) == spelled


@pytest.mark.parametrize("dtype", ["<u2", "<u4", "<i8", ">u2"])
def test_numpy_arrays_of_any_width_are_read(dtype):
    ids = BYTES.encode(PROSE)[0].astype(dtype)
    np.save("a.npy", ids)
    assert documents("a.npy", tokenizer="bytes") == PROSE
    if dtype in ("<u2", "<u4"):
        assert documents(put("bare.npy", ids.tobytes()), tokenizer="bytes") == PROSE


def test_a_shard_may_begin_and_end_inside_a_character():
    put("a.bin", BYTES.encode(["éa", "bé"])[0][1:-2].tobytes())
    assert documents("a.bin", tokenizer="bytes") == ["\ufffda", "b\ufffd"]


def cut(size):
    return lambda data: data[:-size]


def changed_at(place, value):
    return lambda data: data[:place] + value + data[place + len(value) :]


@pytest.mark.parametrize(
    ("token_format", "name", "damage", "message"),
    [
        ("bare", "a.bin", cut(1), "cut short .* inside an id"),
        ("bare", "a.bin", changed_at(100, b"\xff\xff"), "token 50 is the id 65535, but bytes has 257"),
        ("llm.c", "a.bin", cut(2), "cut short: its header gives"),
        ("llm.c", "a.bin", lambda data: data[:500], "cut short"),
        ("llm.c", "a.bin", lambda data: data + b"a\0", "too long"),
        ("megatron", "a.bin", cut(2), "cut short: a.idx gives"),
        ("megatron", "a.bin", lambda data: data[2:] + data[:2], "a.idx ends a document after"),
        ("megatron", "a.idx", cut(8), "a.idx is cut short"),
        ("megatron", "a.idx", changed_at(0, b"X"), "does not start like Megatron's"),
        ("megatron", "a.idx", changed_at(38, b"\x01"), "do not follow one another"),
        ("megatron", "a.idx", changed_at(-14, b"\x01"), "do not follow one another"),
        ("datatrove", "a.ds", cut(2), "cut short: a.ds.metadata gives"),
        ("datatrove", "a.ds.index", cut(8), "too long: a.ds.index gives"),
        ("datatrove", "a.ds.index", cut(3), "cut short"),
        ("datatrove", "a.ds.index", changed_at(0, b"\x01\0"), "ends a document after 1 tokens"),
        ("datatrove", "a.ds.index", changed_at(4, b"\x01"), "do not follow one another"),
        ("datatrove", "a.ds.metadata", lambda data: b"", "no number of tokens"),
    ],
)
def test_damage_is_named_even_after_a_cached_scan(token_format, name, damage, message, runtime, monkeypatch):
    monkeypatch.setattr("mixkit.runtime.Stamp.key", property(str))
    path = written(token_format, BYTES)
    assert not scan([opened(path, tokenizer="bytes")], runtime)[0].error
    put(f"data/{name}", damage(Path("data", name).read_bytes()))
    with pytest.raises(Unreadable, match=message):
        raise Unreadable(scan([opened(path, tokenizer="bytes")], runtime)[0].error)


def test_another_tokenizer_of_the_same_size_is_noticed(trained):
    for writer in trained:
        written("bare", writer)
        assert len(documents("data", tokenizer=writer.name)) == len(PROSE)
        for reader in (each for each in trained if each != writer):
            with pytest.raises(Unreadable, match="another tokenizer"):
                listed("data", tokenizer=reader.name)


def test_letters_that_the_tokenizer_lacks_do_not_look_like_another_tokenizer():
    content = json.loads(Path(bpe("lossy.json", ["some words"], False).name).read_text())
    content["model"] |= {"unk_token": "<unk>", "vocab": content["model"]["vocab"] | {"<unk>": 99}}
    content["added_tokens"].append(content["added_tokens"][0] | {"id": 99, "content": "<unk>"})
    lossy = load_tokenizer(str(put("unk.json", json.dumps(content))))
    written("bare", lossy, ["so?me wo?rds " * 50] * 3)
    assert documents("data", tokenizer=lossy.name) == ["some words " * 50] * 3


def test_the_domains_tokenizer_wins_and_with_none_the_setting_is_named(trained):
    written("megatron", BYTES)
    assert listed("data", Trainer(tokenizer=trained[0].name), tokenizer="bytes").files
    with pytest.raises(Unreadable, match="file of token ids, and no tokenizer is given"):
        listed("data")


def test_an_array_of_labels_beside_text_is_not_tokens():
    write("data/a.jsonl", [{"text": text} for text in PROSE])
    np.save("data/a.npy", np.arange(len(PROSE)) % 24)
    assert documents("data", trainer=Trainer(tokenizer="bytes")) == PROSE


def test_a_piece_of_tokens_is_their_text():
    written("megatron", BYTES, TEXTS)
    (file,) = listed("data", tokenizer="bytes").files
    write_pieces(file, [Piece(piece := f"piece{file.format.extension}", [Span(0, len(TEXTS[0]) + 1)])])
    assert list(read_records(piece)) == [{"text": TEXTS[0]}]


@pytest.mark.parametrize("name", ["a.parquet", "a.jsonl", "a.jsonl.zst", "a.txt", "a.arrow", "a.csv"])
def test_rows_are_written_in_the_format_of_the_name(name):
    rows = [{"text": text, "domain": "web"} for text in TEXTS]
    write_rows(Path(name), map(pa.RecordBatch.from_pylist, (rows[:1], rows[1:])))
    assert text_of(opened(name, "text")).decode() == "".join(f"{text}\n" for text in TEXTS)
    assert name == "a.txt" or list(read_records(name)) == rows
    if name == "a.parquet":
        groups = list(map(pq.read_metadata(name).row_group, range(2)))
        assert [group.num_rows for group in groups] == [1, 2]
        assert [groups[0].column(i).is_stats_set for i in range(2)] == [False, True]
    write_rows(Path(name), [])
    assert not text_of(opened(name, "text"))


def test_a_rewrite_that_restores_the_size_and_time_is_noticed():
    file = opened(put("a.txt", "before"))
    require_unchanged(file)
    while os.stat("a.txt").st_ctime_ns == file.stamp.ctime_ns:
        os.utime(put("a.txt", "after!"), ns=(file.stamp.mtime_ns,) * 2)
    with pytest.raises(Unreadable, match="changed while it was read"):
        require_unchanged(file)
