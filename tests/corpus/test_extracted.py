"""WET records and WikiExtractor's articles are documents, without their headers."""

import gzip
from pathlib import Path

import pytest

from mixkit.corpus import Piece, ReadOptions, Span, Unreadable, read_records, source_file, write_pieces
from tests.corpus.shards import ROWS, TEXTS, documents, jsonl, listed, put, text_of

MANY = [f"{i} {text}" for i in range(9000) for text in TEXTS]


def record(kind, text):
    head = f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: http://example.org/\r\n"
    return f"{head}Content-Length: {len(text.encode())}\r\n\r\n{text}\r\n\r\n".encode()


def wet(texts):
    return record("warcinfo", "software: a crawler") + b"".join(record("conversion", it) for it in texts)


def wiki(texts):
    return "".join(
        f'<doc id="1" url="http://example.org/" title="A">\n{it}\n\n</doc>\n' for it in texts
    ).encode()


@pytest.mark.parametrize(
    ("name", "layout"),
    [
        ("a.warc.wet.gz", wet),
        ("a.warc", wet),
        ("crawl.txt", wet),
        ("AA/wiki_00", wiki),
        ("AA/wiki_00.bz2", wiki),
        ("enwiki.txt", wiki),
    ],
)
def test_records_are_documents(name, layout):
    put(f"d/{name}", layout(["", *MANY]))
    assert documents("d") == MANY
    (file,) = listed("d").files
    write_pieces(file, [Piece(piece := f"piece{file.format.extension}", [Span(0, len(text_of(file)))])])
    assert [row["text"] for row in read_records(piece)] == MANY
    assert text_of(source_file(piece, file.reading)) == text_of(file)


def test_a_gzip_member_for_each_record():
    Path("a.wet.gz").write_bytes(b"".join(gzip.compress(record("conversion", text)) for text in TEXTS))
    assert documents("a.wet.gz") == TEXTS


@pytest.mark.parametrize("name", ["AA/wiki_00", "rows.txt", "rows.txt.gz"])
def test_json_lines_under_a_plain_name_are_rows(name):
    put(f"d/{name}", jsonl(ROWS))
    assert documents("d") == TEXTS
    assert ".jsonl" in listed("d").files[0].format.extension


@pytest.mark.parametrize("name", ["a.warc.gz", "a.wet", "crawl-00001"])
def test_raw_pages_are_refused_with_the_tool_that_extracts_them(name):
    page = record("response", "HTTP/1.1 200 OK\r\n\r\n<html>A page</html>")
    put(f"d/{name}", record("warcinfo", "") + record("request", "GET /") + page + record("metadata", "a: 1"))
    with pytest.raises(Unreadable, match=r"WARC file of raw pages.*Trafilatura"):
        listed("d")


@pytest.mark.parametrize(("name", "layout"), [("a.wet", wet), ("wiki_00", wiki)])
def test_a_file_that_is_cut_anywhere_in_its_last_record_is_refused(name, layout):
    whole = layout(TEXTS)
    for size in range(len(layout(TEXTS[:-1])) + 1, len(whole) - 4):
        with pytest.raises(Unreadable, match=r"cut short|no WARC header"):
            documents(put(name, whole[:size]))


def test_headers_are_never_read_as_plain_text():
    for content in (wet(TEXTS), wiki(TEXTS)):
        with pytest.raises(Unreadable, match=r"WARC records|WikiExtractor"):
            text_of(source_file(str(put("a.txt", content)), ReadOptions()))
