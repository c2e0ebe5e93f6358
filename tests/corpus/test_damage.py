"""Bad files are refused, by name, place and cause, and all in one go."""

import gzip
import random
import tracemalloc
from pathlib import Path

import pytest

from mixkit.corpus import Unreadable, scan
from mixkit.corpus.formats import json_parser
from tests.corpus.shards import COMPRESSORS, ROWS, documents, jsonl, opened, put, text_of, write

LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"a" * 64 + b"\nsize 12345\n"
PAGE = b"<!DOCTYPE html>\n<html><head><title>404 Not Found</title></head><body>Gone</body></html>"
MANY = [{"text": random.Random(i).randbytes(500).hex()} for i in range(3000)]


def refusal(path, **settings):
    with pytest.raises(Unreadable) as caught:
        documents(path, **settings)
    assert str(Path(path).absolute()) in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize(
    "ending", [".jsonl.gz", ".jsonl.zst", ".txt.xz", ".txt.bz2", ".parquet", ".arrow", ".json"]
)
@pytest.mark.parametrize("lost", [1, 8, 1000])
def test_cut_short(ending, lost):
    path = write(f"a{ending}", MANY[:20])
    path.write_bytes(path.read_bytes()[:-lost])
    assert "cut short" in refusal(path)


def test_bad_gzip_checksum():
    data = bytearray(gzip.compress(jsonl(MANY), 1))
    data[-6] ^= 1
    Path("a.jsonl.gz").write_bytes(data)
    assert "checksum" in refusal("a.jsonl.gz").lower()


@pytest.mark.parametrize("compression", ["gz", "zst", "bz2", "xz"])
def test_a_damaged_second_member_is_not_passed_over(compression):
    member = COMPRESSORS[compression](b"some text\n")
    Path(f"a.txt.{compression}").write_bytes(member + b"?" + member[1:])
    assert "damaged" in refusal(f"a.txt.{compression}")


def test_bad_parquet_page_checksum():
    path = write("a.parquet", MANY[:20], write_page_checksum=True, compression="none", write_statistics=False)
    path.write_bytes(path.read_bytes().replace(MANY[9]["text"].encode(), b"x" * 1000))
    assert "checksum" in refusal(path)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"text": "cut', "not valid JSON"),
        (b'{"text": "a"} {"text": "b"}', "not valid JSON"),
        (b'{"text": "a", "n": 01}', "not valid JSON"),
        (b'{"text":\n"a"}', "not valid JSON"),
        (b"\0\0\0\0", "not a JSON object"),
        (b'"only a string"', "not a JSON object"),
        (b'{"text": "caf\xe9"}', "not UTF-8"),
        (b'{"text": "a", "text": "b"}', "twice"),
        (b'{"text": "a", "n": ' + b"[" * 100_000, "limit of 200 levels"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_broken_line_far_into_the_file(line, cause):
    message = refusal(put("a.jsonl", jsonl(MANY) + line + b"\n" + jsonl(ROWS)))
    assert "line 3001" in message
    assert cause in message


def test_a_row_past_the_limit(monkeypatch):
    monkeypatch.setattr(json_parser, "MAX_DOCUMENT_BYTES", 2_000_000)
    assert "line 2 is longer than the limit" in refusal(
        write("a.jsonl", [ROWS[0], {"text": "x" * 5_000_000}])
    )


@pytest.mark.parametrize("ending", [".jsonl", ".jsonl.zst"])
def test_long_lines_are_read_and_one_past_the_limit_is_never_held(ending, monkeypatch):
    monkeypatch.setattr(json_parser, "_LONG_LINE_BYTES", 1 << 20)
    texts = ["a" * 4_500_000, "b", "c" * 1_200_000, "d" * 4_900_000]
    monkeypatch.setattr(json_parser, "MAX_DOCUMENT_BYTES", 5_000_000)
    assert documents(put(f"a{ending}", jsonl({"text": text} for text in texts).rstrip())) == texts
    monkeypatch.setattr(json_parser, "MAX_DOCUMENT_BYTES", 30_000_000)
    path = write(f"b{ending}", [ROWS[0], {"text": "x" * 33_000_000}])
    tracemalloc.start()
    message, (_, peak) = refusal(path), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert "line 2 is longer than the limit" in message
    assert peak < json_parser.MAX_DOCUMENT_BYTES


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'id,text\n1,fine\n2,"never closed\n3,more\n', "line 4 is badly quoted"),
        (b"id,text\n1,fine\n2,one, two\n", "line 3 has 3 cells"),
        (b"id,text\n1,caf\xe9\n", "line 2 is not UTF-8"),
        ("id,text\n1,a\n".encode("utf-16"), "not UTF-8"),
        (b"1,The first row would be lost as a header\n2,More\n", "not like a header"),
        (b"text,text\na,b\n", "twice"),
    ],
)
def test_a_broken_table(content, cause):
    assert cause in refusal(put("a.csv", content))


def test_json_in_utf16():
    assert "not UTF-8" in refusal(put("a.jsonl", jsonl(ROWS).decode().encode("utf-16")))


@pytest.mark.parametrize(
    "name", ["a.jsonl", "a.jsonl.gz", "a.json.zst", "a.parquet", "a.arrow", "a.csv", "a.txt"]
)
@pytest.mark.parametrize(
    ("content", "cause"), [(LFS, "Git LFS pointer"), (PAGE, "HTML error page")], ids=["lfs", "html"]
)
def test_a_failed_download_says_which_it_is(name, content, cause):
    Path(name).write_bytes(content)
    assert cause in refusal(name)


def test_web_pages_are_text_in_plain_files():
    page = PAGE.replace(b"404 Not Found", b"Gardening")
    assert documents(put("a.txt", page)) == [page.decode()]
    assert text_of(opened(put("crawl.txt", PAGE * 2000))) == PAGE * 2000
    assert documents(put("404.html", PAGE)) == [PAGE.decode()]


def test_content_that_belies_its_name():
    Path("a.txt").write_bytes(gzip.compress(b"text"))
    Path("b.jsonl.gz").write_bytes(jsonl(ROWS))
    Path("c.jsonl.gz").touch()
    assert "holds gzip data" in refusal("a.txt")
    assert "does not start like gzip" in refusal("b.jsonl.gz")
    assert "empty" in refusal("c.jsonl.gz")
    assert "Decompress it" in refusal(put("d.parquet.gz", write("d.parquet", ROWS).read_bytes()))


def test_all_bad_files_are_listed_in_one_go(cli):
    write("one/good.jsonl", ROWS)
    put("one/pointer.txt", LFS)
    put("one/late.jsonl", jsonl(MANY) + b"{oops\n")
    put("two/page.parquet", PAGE)
    Path("two/gone.txt").symlink_to("nowhere")
    result = cli("inspect", "--corpus", "one=one", "--corpus", "two=two")
    assert result.exit_code == 2
    assert "4 files cannot be read" in result.stderr
    assert all(name in result.stderr for name in ("pointer.txt", "late.jsonl", "page.parquet", "gone.txt"))


def test_a_file_that_changes_or_goes_after_it_was_listed(runtime):
    files = [opened(put(name, "text")) for name in ("grown.txt", "gone.txt")]
    put("grown.txt", "longer text")
    Path("gone.txt").unlink()
    grown, gone = scan(files, runtime)
    assert "changed" in grown.error.cause
    assert gone.error.kind == "access"
