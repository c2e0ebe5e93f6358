"""Cutting files, and writing the pieces."""

import itertools
import os
import tempfile
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mixkit.corpus import (
    Piece,
    Span,
    Unreadable,
    boundaries,
    converted_options,
    read_records,
    read_text,
    scan,
    source_file,
    write_pieces,
)
from mixkit.corpus.formats import plain
from tests.corpus.shards import ROW_ENDINGS, ROWS, TEXTS, opened, put, text_of, texts, write

long_texts = st.builds(lambda text, times: text * times, texts.filter(bool), st.sampled_from([1, 1, 30]))


@settings(max_examples=100)
@given(
    st.lists(long_texts, min_size=1, max_size=5),
    st.sampled_from([*ROW_ENDINGS, ".txt", ".txt.gz"]),
    st.data(),
)
def test_a_piece_between_any_legal_cuts_reads_back_as_exactly_that_text(documents, ending, data):
    with tempfile.TemporaryDirectory() as folder:
        rows = [{"id": str(i), "text": text} for i, text in enumerate(documents)]
        path = (
            put(f"{folder}/a{ending}", "".join(documents))
            if ".txt" in ending
            else write(f"{folder}/a{ending}", rows)
        )
        file = opened(path, "text")
        text = text_of(file)
        offsets = data.draw(st.lists(st.integers(0, len(text) - 1), min_size=1, max_size=8))
        found = boundaries(file, offsets)
        for offset, (document, line, word) in zip(offsets, found, strict=True):
            assert (
                document.start <= line.start <= word.start <= offset < word.stop <= line.stop <= document.stop
            )
        cuts = sorted({cut for around in found for span in around for cut in span})
        stretches = st.sets(st.sampled_from(list(map(Span, cuts, cuts[1:]))), min_size=1).map(sorted)
        pieces = [Piece(f"{folder}/{i}{ending}", data.draw(stretches)) for i in range(2)]
        write_pieces(file, pieces)
        for destination, spans in pieces:
            again = text_of(opened(destination, "text"))
            assert len(again) == sum(span.size for span in spans)
            for (start, stop), end in zip(
                spans, itertools.accumulate(span.size for span in spans), strict=True
            ):
                assert again[end - (stop - start) : end] == text[start : stop - 1] + (
                    text[stop - 1 : stop] if file.plain else b"\n"
                )


@pytest.mark.parametrize("ending", [".jsonl.gz", ".parquet", ".arrow"])
def test_rows_keep_their_schema_and_other_fields_when_they_are_cut(ending):
    turns = [{"role": "user", "content": "one\ntwo"}, {"role": "assistant", "content": "three"}]
    rows = [{"n": n, "system": "zero", "messages": turns} for n in (1, 2)]
    file = opened(write(f"a{ending}", rows), "system", "messages.content")
    write_pieces(file, [Piece(f"b{ending}", [Span(9, 38)])])
    assert text_of(opened(f"b{ending}", *file.reading.fields)) == b"two\nthree\nzero\none\ntwo\nthree\n"
    cut, whole = read_records(f"b{ending}")
    assert (cut["n"], cut["messages"][1]["role"], whole) == (1, "assistant", rows[1])
    if ending == ".parquet":
        assert pq.read_schema("b.parquet") == pq.read_schema("a.parquet")


@pytest.mark.parametrize("ending", [".txt", ".txt.zst", ".jsonl.gz", ".parquet"])
def test_pieces_across_blocks_are_the_same_alone_or_together(ending):
    file = opened(write(f"a{ending}", [{"text": f"line {i}\n" * 50} for i in range(6000)]), "text")
    text = text_of(file)
    cuts = [around.line.start for around in boundaries(file, [100, 900_000, 1_500_000, 2_800_000])]
    assert all(text[cut - 1] == 10 for cut in cuts if cut)
    spans = [Span(cuts[0], cuts[2]), Span(cuts[1], cuts[3]), Span(cuts[3], len(text))]
    write_pieces(file, [Piece(f"together/{i}{ending}", [span]) for i, span in enumerate(spans)])
    for i, span in enumerate(spans):
        write_pieces(file, [Piece(f"alone{ending}", [span])])
        assert Path(f"alone{ending}").read_bytes() == Path(f"together/{i}{ending}").read_bytes()
        assert text_of(opened(f"alone{ending}", "text")) == text[span.start : span.stop]


@pytest.mark.parametrize("name", ["a.txt", "a.txt.gz"])
def test_an_endless_line_is_cut_between_characters(name, monkeypatch):
    monkeypatch.setattr(plain, "LINE_BYTES", 100_000)
    text = "字".encode() * 1_000_000
    for offset, around in zip(
        (7, 2_000_000), boundaries(opened(put(name, text)), [7, 2_000_000]), strict=True
    ):
        assert all(cut % 3 == 0 for span in around for cut in span)
        assert around.word.start <= offset < around.word.stop <= offset + 200


@pytest.mark.parametrize("source", [".txt", ".jsonl.zst", ".parquet"])
@pytest.mark.parametrize("target", [".txt", ".jsonl", ".parquet"])
def test_converting_keeps_the_text(source, target):
    rows = [{"n": 1, "body": text} for text in TEXTS]
    file = opened(
        put("a.txt", "\n".join(TEXTS) + "\n") if source == ".txt" else write(f"a{source}", rows), "body"
    )
    text = text_of(file)
    write_pieces(file, [Piece(f"b{target}", [Span(0, len(text))])], convert=True)
    assert text_of(source_file(f"b{target}", converted_options(f"b{target}"))) == text


def test_a_failed_piece_leaves_nothing_behind():
    with pytest.raises(Unreadable, match="not UTF-8"):
        write_pieces(opened(put("a.txt", b"caf\xe9\n")), [Piece("out/b.jsonl", [Span(0, 5)])], convert=True)
    with pytest.raises(Unreadable, match="changed"):
        write_pieces(opened(write("a.jsonl", ROWS), "text"), [Piece("out/b.jsonl", [Span(0, 10_000)])])
    assert not os.listdir("out")


@pytest.mark.parametrize("name", ["a.txt", "a.jsonl", "a.parquet"])
def test_nothing_is_read_or_cut_from_a_file_that_changed_after_it_was_listed(name, runtime):
    file = opened(write(name, [{"text": "before"}] * 9), "text")
    write(name, [{"text": "after the listing"}] * 9)
    assert "changed while it was read" in scan([file], runtime)[0].error.cause
    for step in (
        lambda: read_text(file, 0, 7),
        lambda: write_pieces(file, [Piece(f"x/{name}", [Span(0, 7)])]),
    ):
        with pytest.raises(Unreadable, match="changed while it was read"):
            step()
    assert not list(Path().glob("x/*"))
