"""A scan reports the rows that trainers' loaders drop or fail on, and a piece has them rewritten."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mixkit.corpus import Piece, Span, reader, scan, write_pieces
from mixkit.corpus.scanning import scans
from tests.corpus.shards import jsonl, opened, put, text_of

GOOD = b'{"text": "a sound row", "x": 1}\n'
LOOSE = [
    (b'{"text": "b", "x": NaN}', "NaN or Infinity"),
    (b'{"text": NaN}', "NaN or Infinity"),
    (b'{"text": "b", "y": [-Infinity]}', "NaN or Infinity"),
    (rb'{"text": "b \ud83d c"}', "half a surrogate pair"),
    (rb'{"text": "b", "\udc00": "\ud800"}', "half a surrogate pair"),
    (b'{"text": "b", "y": 18446744073709551616}', "too large"),
    (b'{"text": "b", "y": -9223372036854775809}', "too large"),
    (b'{"text": "b", "y": 2e308}', "too large"),
    (b'{"text": "b", "y": {"a rather long key": 1, "z": 2, "a rather long key": 3}}', "a repeated key"),
    (b'{"text": "b",\r"x": 1}', "a carriage return"),
    (b'{"text": "b", "y": %b}' % (b"[" * 70 + b"]" * 70), "levels of nesting"),
    (b'{"text": 1.50}', "a number in place of the text"),
    (b'{"text": true}', "a number in place of the text"),
]
STRICT = [
    rb'{"text": "NaN \ud83d\ude42 \ufffd \\ud800", "x": null, "y": false}',
    b'{"text": "b", "x": 18446744073709551615, "y": -9223372036854775808, "z": [1.7e308, 1e-999, 0.%b]}'
    % (b"1" * 400),
    b'{"text": "b", "y": [{"k": 1}, {"k": 2}], "k": {"k": {}}}\r',
]


def copied(file, name):
    write_pieces(file, [Piece(name, [Span(0, len(text_of(file)))])])
    return opened(name, *file.reading.fields)


@pytest.mark.parametrize(("row", "kind"), LOOSE)
def test_a_loose_row_is_reported_and_rewritten_with_the_same_text(row, kind, runtime):
    lines = opened(put("a.jsonl", GOOD * 2 + row + b"\n" + GOOD + row + b"\n" + GOOD), "text")
    (found,) = scan([lines], runtime)
    assert (found.loose.count, found.loose.first_row, len(found.loose.kinds)) == (2, 3, 1)
    assert kind in str(found.loose)
    array = opened(put("b.json", b"[%b]" % b",".join([GOOD, row, GOOD])), "text")
    for file in (lines, array):
        before, after = scan([file, copied(file, f"piece{file.own_extension}")], runtime)
        assert (after.loose, after.error, after.digest) == (None, None, before.digest)


def test_a_byte_order_mark_is_reported_among_small_files(runtime):
    files = [opened(put(f"{i}.jsonl", mark + GOOD), "text") for i, mark in enumerate((b"", b"\xef\xbb\xbf"))]
    found = scan([*files, copied(files[1], "piece.jsonl")], runtime)
    assert [each.loose and each.loose.kinds for each in found] == [None, ("a byte order mark",), None]


def test_strict_rows_are_copied_byte_for_byte(runtime):
    file = opened(path := put("a.jsonl", b"\n".join([*STRICT, GOOD])), "text")
    assert scan([file], runtime)[0].loose is None
    with open(copied(file, "piece.jsonl").path, "rb") as piece:
        assert piece.read() == path.read_bytes()


def test_rows_are_counted_across_partitions(runtime, monkeypatch):
    for module in (reader, scans):
        monkeypatch.setattr(module, "PARTITION_BYTES", 1000)
    (found,) = scan([opened(put("a.jsonl", (GOOD * 99 + LOOSE[0][0] + b"\n") * 3), "text")], runtime)
    assert len(found.partitions) > 3
    assert (found.loose.count, found.loose.first_row) == (3, 100)


leaves = st.none() | st.booleans() | st.integers(-(2**65), 2**65) | st.floats() | st.text(st.characters())
trees = st.recursive(leaves, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=8)


@given(st.lists(trees, min_size=1, max_size=4))
def test_a_row_is_loose_just_where_a_strict_parser_changes_it(tmp_path_factory, values):
    orjson, folder = pytest.importorskip("orjson"), tmp_path_factory.mktemp("rows")
    rows = jsonl({"text": "a", "x": value} for value in values)

    def is_loose(line):
        try:
            return repr(orjson.loads(line)) != repr(json.loads(line))
        except ValueError:
            return True

    file = opened(put(folder / "a.jsonl", rows), "text")
    (batch,) = reader.read(file)
    assert (batch.loose.count if batch.loose else 0) == sum(map(is_loose, rows.splitlines()))
    with open(copied(file, folder / "piece.jsonl").path, "rb") as piece:
        assert not any(map(is_loose, piece))


def test_the_real_loaders_take_every_rewritten_row(tmp_path):
    datasets, readers = map(pytest.importorskip, ("datasets", "datatrove.pipeline.readers"))
    rows = b"\xef\xbb\xbf" + b"".join(GOOD + row + b"\n" for row, _ in LOOSE)
    piece = copied(file := opened(put("a.jsonl", rows), "text"), "arm/piece.jsonl")
    expected = text_of(file).decode().splitlines()
    assert [document.text for document in readers.JsonlReader(str(tmp_path / "arm")).run()] == expected
    loaded = datasets.Dataset.from_json(piece.path, cache_dir=str(tmp_path / "cache"))
    assert list(loaded["text"]) == expected
