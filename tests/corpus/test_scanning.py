"""Sizes, digests and a matcher's matches, whole or in parts, fresh or from the cache."""

import os
import re
import time

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mixkit.corpus import Match, Span, read_text, reader, scan
from mixkit.corpus.formats import json_parser
from mixkit.corpus.scanning import scans, small_files
from mixkit.runtime import Runtime
from tests.corpus.shards import ROWS, jsonl, opened, put, text_of, write

LINES = st.lists(
    st.sampled_from(
        ['{"text": "a"}\n'] * 9 + ['{"text": "<1>"}', '{"text": null}\n', "\r\n", "\ufeff", '{"text":']
    ),
    max_size=4,
).map("".join)


class Finder:
    """Finds `<number>`, and keeps count of what it is shown."""

    overlap, id_fields = 16, ("id",)

    def __init__(self, key="numbers"):
        self.key, self.batches, self.ids = key, 0, b""

    def inspect(self, batch):
        self.batches += 1
        self.ids += batch.ids.data.tobytes()
        for start, stop in zip(batch.offsets, batch.offsets[1:], strict=False):
            for match in re.finditer(rb"<(\d+)>", batch.data[start:stop].tobytes()):
                yield Match(Span(start + match.start(), start + match.end()), (int(match[1]),))


@pytest.fixture
def small_parts(monkeypatch):
    for module in (scans, reader):
        monkeypatch.setattr(module, "PARTITION_BYTES", 5000)


@pytest.mark.parametrize("ending", [".jsonl", ".json", ".parquet", ".jsonl.gz"])
def test_a_file_in_parts_reads_as_it_does_whole(ending, small_parts, runtime):
    rows = [{"text": f"{'é' * (9000 if i == 50 else i % 90)} <{i}>" if i % 7 else ""} for i in range(1, 600)]
    options = {"row_group_size": 20, "compression": "none"} if ending == ".parquet" else {}
    path = put("a.json", jsonl(rows)) if ending == ".json" else write(f"a{ending}", rows, **options)
    file = opened(path, "text")
    (result,), text = scan([file], runtime, Finder()), text_of(file)
    assert bool(result.partitions) == (ending != ".jsonl.gz")
    assert (result.text_bytes, result.documents, result.empty) == (len(text), 514, 85)
    assert [match.row for match in result.matches] == [i for i in range(1, 600) if i % 7]
    for match in result.matches[::9]:
        assert text[slice(*match.span)].decode() == match.excerpt == f"<{match.row}>"
        assert (
            read_text(file, *match.document, result.partitions).decode() == rows[match.row - 1]["text"] + "\n"
        )


@pytest.mark.parametrize(("name", "edge"), [("a.txt", 5000), ("a.txt.gz", 1 << 20)])
def test_a_hit_across_two_batches_of_a_plain_file_is_found_once(name, edge, small_parts, runtime):
    text = b"x" * (edge - 12) + b"<1>" + b"x" * 6 + b"<2345>" + b"x" * 1_100_000
    (result,) = scan([opened(put(name, text))], runtime, Finder())
    assert [text[slice(*match.span)] for match in result.matches] == [b"<1>", b"<2345>"]
    assert {match.document for match in result.matches} == {(0, len(text))}
    assert (result.documents, result.text_bytes) == (1, len(text))


def test_a_fault_in_a_later_part_is_placed_by_its_byte(small_parts, runtime):
    good = jsonl(ROWS) * 100
    (result,) = scan([opened(put("a.jsonl", good + b"{oops}\n" + good), "text")], runtime)
    assert f"the line at byte {len(good):,}" in result.error.cause


def test_a_line_past_the_limit_is_named_as_such_from_a_later_part(small_parts, runtime, monkeypatch):
    monkeypatch.setattr(json_parser, "MAX_DOCUMENT_BYTES", 20_000)
    (result,) = scan([opened(write("a.jsonl", [*ROWS, {"text": "x" * 50_000}, *ROWS]), "text")], runtime)
    assert "longer than the limit" in result.error.cause


def test_small_files_share_a_batch_and_keep_their_own_marks(runtime):
    files = [opened(put(f"{i}.txt", "see <7>" if i == 20 else "x" * i)) for i in range(50)]
    for i in range(50):
        files.append(
            opened(
                write(f"{i}.jsonl.gz", [{"text": "no"}, {"id": i, "text": "<9>" if i == 30 else "a"}]), "text"
            )
        )
    finder = Finder()
    matches = {i: result.matches for i, result in enumerate(scan(files, runtime, finder)) if result.matches}
    assert finder.batches == 4
    assert b"\n48\n\n49\n" in finder.ids
    assert matches == {
        20: (Match((4, 7), (7,), 0, (0, 7), "<7>"),),
        80: (Match((3, 6), (9,), 2, (3, 7), "<9>"),),
    }


@given(st.lists(st.tuples(st.sampled_from([".txt", ".txt.gz", ".jsonl", ".json.zst"]), LINES), max_size=6))
def test_small_files_scan_together_as_they_do_alone(runtime, monkeypatch, shards):
    files = [
        opened(put(f"{i}{ending}", text), "text", guessed=True) for i, (ending, text) in enumerate(shards)
    ]
    together = scan(files, runtime, Finder())
    with monkeypatch.context() as patch:
        patch.setattr(small_files, "_SMALL_BYTES", 0)
        assert together == scan(files, runtime, Finder("again"))


ROW_FIELDS = [{"text": "a"}] * 6 + [{"text": "<1>"}, {"text": ""}, {"text": None}, {"text": "", "body": "b"}]


@given(st.lists(st.lists(st.sampled_from(ROW_FIELDS), max_size=3), max_size=6), st.integers(0, 12))
def test_small_parquet_files_scan_together_as_they_do_alone(runtime, monkeypatch, shards, damaged):
    schema = pa.schema({"text": pa.string(), "body": pa.string()})
    paths = [write(f"{i}.parquet", pa.Table.from_pylist(rows, schema)) for i, rows in enumerate(shards)]
    paths += [write("other.parquet", ROWS), write("lacking.parquet", [{"id": "a"}])]
    for path in paths[damaged : damaged + 1]:
        path.write_bytes(path.read_bytes()[:-9])
    files = [opened(path, "text", guessed=True) for path in paths]
    together = scan(files, runtime, Finder())
    with monkeypatch.context() as patch:
        patch.setattr(small_files, "_SMALL_BYTES", 0)
        assert together == scan(files, runtime, Finder("again"))


def test_small_parquet_files_share_a_batch(runtime):
    finder = Finder()
    scan([opened(write(f"{i}.parquet", ROWS), "text") for i in range(20)], runtime, finder)
    assert (finder.batches, finder.ids) == (1, b"doc/0\ndoc/1\ndoc/2\n" * 20)


def test_one_hit_in_many_rows_side_by_side_is_one_mark(runtime):
    rows = [{"text": "<1>"}] * 1000 + [{"text": "gap"}, {"text": "<1>"}]
    (result,) = scan([opened(write("a.jsonl", rows), "text")], runtime, Finder())
    assert [(match.document, match.excerpt) for match in result.matches] == [
        ((0, 4000), "<1>"),
        ((4004, 4008), ""),
    ]


def test_only_what_changed_is_read_again(runtime):
    def scanned(key="numbers"):
        time.sleep(0.03)  # a file that has only just been written is never cached
        finder = Finder(key)
        return scan([opened("a.txt"), opened("b.txt")], runtime, finder), len(finder.ids)

    put("a.txt", "none")
    before = put("b.txt", "<2>").stat()
    first, shown = scanned()
    assert shown == 3  # a file with a hit is looked at a second time, alone
    assert scanned() == (first, 0)
    os.utime(put("b.txt", "<3>"), ns=(before.st_atime_ns, before.st_mtime_ns))
    second, shown = scanned()
    assert (shown, second[1].matches[0].detail) == (2, (3,))
    assert second[1].digest != first[1].digest
    assert scanned("other")[1] == 3


def test_the_digest_is_of_the_text_whatever_the_format_and_the_workers():
    files = [opened(write(f"a{ending}", ROWS), "text") for ending in (".jsonl.xz", ".parquet", ".csv")]
    files.append(opened(put("a.txt", text_of(files[0]))))
    with Runtime("one", jobs=1) as one, Runtime("three", jobs=3) as three:
        results = scan(files, one)
        assert results == scan(files, three)
    assert len({result.digest for result in results}) == 1
