"""Sizes and ranges, exact and estimated."""

import gzip
import random
from pathlib import Path

import pytest

from mixkit.corpus import Unreadable, read_ranges, size_domains, source_file, sum_sizes
from mixkit.corpus.formats.compression import zstd
from mixkit.corpus.sample import sizes
from tests.corpus.shards import ROWS, jsonl, listed, put, text_of, write


def numbered(count, filler=lambda i: random.Random(i).randbytes(200).hex()):
    return [{"id": str(i), "text": f"<{i}> {filler(i)}"} for i in range(count)]


def sized(path, runtime, **settings):
    listing = listed(path, **settings)
    return listing.files, size_domains({"domain": listing}, runtime)["domain"]


def fractions_reached(file, size):
    """Where ranges that are asked for at 10%, 50% and 90% really lie."""
    text, starts = text_of(file), [int(size.text_bytes * at) for at in (0.1, 0.5, 0.9)]
    found = list(read_ranges(file, size, [(start, start + 5000) for start in starts]))
    assert [len(each) for each in found] == [5000] * 3
    return [text.index(each) / len(text) for each in found]


@pytest.fixture
def estimating(monkeypatch):
    """Every domain counts as too large to read."""
    monkeypatch.setattr(sizes, "EXACT_COST", 0)
    monkeypatch.setattr(sizes, "_PROBES", 4)


@pytest.mark.parametrize("ending", [".txt", ".txt.gz", ".jsonl", ".json.zst", ".parquet", ".arrow", ".csv"])
def test_a_small_domain_has_exact_sizes_and_ranges(ending, runtime):
    (file,), (size,) = sized(write(f"a{ending}", numbered(3000)), runtime)
    text = text_of(file)
    assert (size.text_bytes, size.exact) == (len(text), True)
    ranges = [
        (0, 10),
        (10, 10),
        (500, 1_100_000),
        (len(text) - 5, len(text) + 5),
        (len(text) + 9, len(text) + 20),
    ]
    assert list(read_ranges(file, size, ranges)) == [text[start:stop] for start, stop in ranges]


@pytest.mark.parametrize(
    "ending", [".jsonl", ".json", ".jsonl.gz", ".jsonl.zst", ".parquet", ".arrow", ".csv"]
)
def test_estimates_say_so_and_reach_all_through_the_file(ending, estimating, runtime):
    options = {"row_group_size": 700} if ending == ".parquet" else {}
    (file,), (size,) = sized(write(f"a{ending}", numbered(8000), **options), runtime)
    assert not size.exact
    assert size.text_bytes == pytest.approx(len(text_of(file)), rel=0.03)
    assert size.documents == pytest.approx(8000, rel=0.03)
    assert fractions_reached(file, size) == pytest.approx([0.1, 0.5, 0.9], abs=0.02)
    assert next(read_ranges(file, size, [(0, 2000)])) == text_of(file)[:2000]


def piped(data):
    compressor = zstd.ZstdCompressor()
    return compressor.compress(data) + compressor.flush()


@pytest.mark.parametrize(
    ("name", "compress"),
    [
        ("a.jsonl.zst", piped),
        ("a.jsonl.zst", zstd.compress),
        ("a.jsonl.gz", lambda data: gzip.compress(data[:3_000_000], 1) + gzip.compress(data[3_000_000:], 1)),
    ],
    ids=["no-declared-size", "declared-size", "two-members"],
)
def test_text_that_compresses_well_gets_its_share_of_the_ranges(name, compress, estimating, runtime):
    rows = numbered(16_000, lambda i: random.Random(i).randbytes(200).hex() if i < 8000 else "N" * 400)
    Path(name).write_bytes(compress(jsonl(rows)))
    (file,), (size,) = sized(name, runtime)
    assert fractions_reached(file, size) == pytest.approx([0.1, 0.5, 0.9], abs=0.03)


def test_ranges_fall_inside_one_huge_row(estimating, runtime):
    rows = [{"text": " ".join(row["text"] for row in numbered(4000))}]
    (file,), (size,) = sized(write("a.jsonl", rows), runtime)
    assert fractions_reached(file, size) == pytest.approx([0.1, 0.5, 0.9], abs=0.01)


def test_parquet_that_repeats_a_few_documents_is_not_taken_for_small(estimating, runtime):
    (file,), (size,) = sized(write("a.parquet", numbered(10) * 500, row_group_size=1000), runtime)
    assert size.text_bytes == pytest.approx(len(text_of(file)), rel=0.03)


def test_more_files_than_are_probed(estimating, runtime, monkeypatch):
    monkeypatch.setattr(sizes, "_PROBED_FILES", 4)
    for i in range(20):
        write(f"d/{i}.jsonl.gz", numbered(50 + 10 * i))
        put(f"d/{i}.txt", "x" * i)
    files, found = sized("d", runtime)
    assert sum_sizes(found).text_bytes == pytest.approx(len(text_of(*files)), rel=0.03)
    assert all(size.exact == file.plain for file, size in zip(files, found, strict=True))


def test_a_probe_refuses_what_it_finds_damaged(estimating, runtime):
    put("d/a.jsonl", jsonl(ROWS))
    Path("d/b.txt").write_bytes(gzip.compress(b"text"))
    with pytest.raises(Unreadable, match="gzip"):
        sized("d", runtime)


def test_a_range_of_parquet_is_read_without_the_row_groups_before_it(estimating, runtime):
    rows = [{"id": row["id"], "document": {"html": row["text"]}} for row in numbered(8000)]
    path = write("a.parquet", rows, write_page_checksum=True, row_group_size=3000)
    (file,), (size,) = sized(path, runtime)
    assert fractions_reached(file, size) == pytest.approx([0.1, 0.5, 0.9], abs=0.01)
    with path.open("r+b") as damaged:
        damaged.seek(file.stamp.size // 4)
        damaged.write(b"damage")
    middle = size.text_bytes // 2
    file = source_file(file.path, file.reading)
    assert len(next(read_ranges(file, size, [(middle, middle + 5000)]))) == 5000
    with pytest.raises(Unreadable):
        text_of(file)
