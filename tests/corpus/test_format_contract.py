"""What every registered format must do. A format's own writer makes its files."""

import io
from itertools import pairwise
from pathlib import Path

import pytest

from mixkit.corpus import (
    Piece,
    Span,
    Unreadable,
    boundaries,
    format_of,
    read,
    read_records,
    scan,
    scan_small_files,
    write_pieces,
)
from mixkit.corpus.discovery.field_sample import sample_fields
from mixkit.corpus.formats.registry import HANDLERS
from mixkit.corpus.sample.estimates import estimate
from tests.corpus.shards import TEXTS, opened, put, text_of

MANY = [f"{i} {text}" for i in range(3000) for text in TEXTS]

WRITTEN_FROM_TEXT = [
    handler for handler in HANDLERS if handler.is_linkable
]  # the others have tests of their own

pytestmark = pytest.mark.parametrize("handler", WRITTEN_FROM_TEXT, ids=lambda handler: handler.name)


def written(handler, texts, stem="a", compression=""):
    writer = handler.writer(out := io.BytesIO())
    writer.add_texts(texts, "text")
    writer.finish()
    return opened(put(f"{stem}.{handler.endings[0]}{compression}", out.getvalue()), "text")


def joined(texts):
    return "".join(f"{text}\n" for text in texts).encode()


def test_its_endings_lead_to_it_alone(handler):
    assert all(format_of(f"a.{ending.upper()}").handler is handler for ending in handler.endings)
    assert [other.name for other in HANDLERS].count(handler.name) == 1


def test_it_reads_what_it_wrote(handler):
    for compression in ("",) if handler.signature else ("", ".gz"):
        file = written(handler, MANY, compression=compression)
        assert text_of(file) == joined(MANY)
        expected = [joined(MANY).decode()] if handler.is_plain else MANY
        assert [record["text"] for record in read_records(file.path)] == expected
        assert all(batch.offsets[0] == 0 and batch.offsets[-1] == len(batch.data) for batch in read(file))


def test_it_seeks_to_partitions_that_share_out_the_text_or_says_that_it_cannot(handler):
    file = written(handler, MANY)
    assert handler.can_seek(file) == (handler.is_plain or handler.has_index or handler.rows_are_lines(file))
    edges = [0, 1, 5000, 5001, file.stamp.size // 2, file.stamp.size]
    spans = [Span(*pair) for pair in pairwise(edges)] if handler.can_seek(file) else [None]
    batches = [batch for span in spans for batch in handler.batches(file, span, ())]
    assert b"".join(batch.data.tobytes() for batch in batches) == joined(MANY)


def test_its_size_can_be_estimated(handler):
    file = written(handler, MANY)
    assert estimate(file, 4).text_bytes == pytest.approx(len(joined(MANY)), rel=0.1)
    assert sum(group.rows for group in handler.row_groups(file)) == (len(MANY) if handler.has_index else 0)


def test_a_sample_finds_its_text(handler):
    file = written(handler, MANY)
    assert sample_fields(file, ()).choice == (() if handler.is_plain else ("text",))
    assert not handler.seems_to_hold(file, ("absent",))


def test_a_piece_that_cuts_rows_holds_just_its_spans(handler):
    file, text = written(handler, MANY), joined(MANY)
    first, last = boundaries(file, [text.index(b"two lines"), text.index(b"tabbed", 100_000)])
    span, piece = Span(first.line.start, last.line.stop), Path(f"piece.{handler.endings[0]}")
    write_pieces(file, [Piece(piece, [span])])
    assert text_of(opened(piece, "text")) == text[span.start : span.stop]


def test_small_files_scan_together_as_they_read_alone(handler, runtime):
    files = [written(handler, TEXTS[: i + 1], stem=i) for i in range(3)]
    together = scan_small_files(dict(enumerate(files)), None)
    assert len(together) == (3 if handler.can_join(files[0]) else 0)
    for file, found in zip(files, scan(files, runtime), strict=True):
        batches = list(read(file))
        assert found.text_bytes == len(text_of(file))
        assert found.documents == sum(len(batch.rows) for batch in batches)
        assert found.stored_bytes == sum(batch.stored_bytes for batch in batches)


def test_a_file_that_is_cut_short_is_refused(handler):
    path = Path(written(handler, MANY, compression="" if handler.signature else ".gz").path)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(Unreadable, match="cut short"):
        text_of(opened(path, "text"))
