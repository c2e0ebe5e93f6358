"""Copy spans of a file's text to new files, any number of them in one pass."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

from mixkit.corpus.batch import Batch, Span, merged
from mixkit.corpus.files import ReadOptions, SourceFile
from mixkit.corpus.formats.compression import compressing
from mixkit.corpus.formats.handler import Writer
from mixkit.corpus.formats.plain import LINE_BYTES
from mixkit.corpus.formats.problems import changed, unreadable
from mixkit.corpus.formats.registry import format_of
from mixkit.corpus.names import TEXT_FIELD, Fields
from mixkit.corpus.ranges import overlaps, seek_points
from mixkit.errors import Message, Setting
from mixkit.stored import replacing


class Piece(NamedTuple):
    """A file to write, and the spans of the source's text that it holds."""

    destination: str | os.PathLike[str]
    """Its name sets the compression."""
    spans: Sequence[Span]
    """At least one, none of them empty, and in order. In rows, they end where `boundaries` allows."""


def converted_options(destination: str | os.PathLike[str]) -> ReadOptions:
    """Return the read options of a piece that was written with `convert`."""
    return ReadOptions(() if format_of(os.fspath(destination)).is_plain else (TEXT_FIELD,))


def write_pieces(
    file: SourceFile, pieces: Sequence[Piece], partitions: Sequence[int] = (), convert: bool = False
) -> None:
    """Write each piece atomically, so that the file's read options give back exactly the text of its spans.

    Rows keep their format and their other fields. With `convert`, only the text is written, in the format
    that the destination's name stands for; a plain document that lacks a last newline gains one as a row.
    A format that is not linkable is always converted.
    """
    convert = convert or not file.format.is_linkable
    waiting = sorted((Span(*span), i) for i, piece in enumerate(pieces) for span in piece.spans)[::-1]
    active: list[tuple[Span, int]] = []
    writers: dict[int, tuple[Writer | _Converter, ExitStack]] = {}
    with ExitStack() as unfinished:
        covered = merged(span for span, _ in waiting)
        for _, batch, inside in overlaps(file, covered, seek_points(file, partitions), to_copy=True):
            start, stop = inside.shifted(batch.start)
            while waiting and waiting[-1][0].start < stop:
                active.append(waiting.pop())
            for span, i in active:
                if i not in writers:
                    own = unfinished.enter_context(ExitStack())
                    writers[i] = own.enter_context(_writing(file, pieces[i], convert)), own
                shared = Span(max(span.start, start), min(span.stop, stop))
                writers[i][0].copy(batch, shared.shifted(-batch.start), file.reading.fields)
                if span.stop <= stop and span.stop == pieces[i].spans[-1][1]:
                    writers.pop(i)[1].close()
            active = [(span, i) for span, i in active if span.stop > stop]
        if waiting or active:
            raise changed(file)


def write_rows(path: Path, row_groups: Iterable[Any]) -> None:
    """Write pyarrow record batches atomically, in the format that the name stands for.

    Each becomes one row group of a Parquet file. A plain file gets each `text` and a newline.
    """
    with _new_file(path) as out:
        writer, is_empty = format_of(path.name).handler.writer(out), True
        for rows in row_groups:
            writer.add_rows(rows)
            is_empty = False
        if is_empty:  # a table needs its header even so
            writer.add_texts([], TEXT_FIELD)
        writer.finish()


@contextmanager
def _new_file(path: Path) -> Iterator[IO[bytes]]:
    with (
        replacing(path) as scratch,
        scratch.open("xb") as stored,
        compressing(stored, format_of(path.name).compression) as out,
    ):
        yield cast(IO[bytes], out)


@contextmanager
def _writing(file: SourceFile, piece: Piece, convert: bool) -> Iterator["Writer | _Converter"]:
    target = format_of(os.fspath(piece.destination))
    with _new_file(Path(piece.destination)) as out:
        inner = (target if convert else file).handler.writer(out)
        writer = _Converter(file, inner) if convert and not target.is_plain else inner
        yield writer
        writer.finish()


class _Converter:
    """Writes each document as a row with one field. A long plain one becomes several rows, cut at lines."""

    def __init__(self, file: SourceFile, target: Writer) -> None:
        self.file, self.target, self.held = file, target, bytearray()

    def copy(self, batch: Batch, span: Span, fields: Fields) -> None:
        data, offsets = batch.data.data, batch.offsets
        if self.file.plain:
            if len(self.held) >= LINE_BYTES:
                self._release()
            self.held += data[span.start : span.stop]
            return
        texts: list[bytes | memoryview] = []
        for rows, cut_text in batch.rows_in(span):
            texts += [cut_text] if cut_text else (data[offsets[i] : offsets[i + 1] - 1] for i in rows)
        self._add(texts)

    def finish(self) -> None:
        if self.held:
            self._release()
        self.target.finish()

    def _release(self) -> None:
        self._add([bytes(self.held).removesuffix(b"\n")])
        self.held.clear()

    def _add(self, texts: list[bytes | memoryview]) -> None:
        try:
            decoded = [str(text, "utf-8") for text in texts]
        except UnicodeDecodeError as error:
            near = bytes(error.object[max(0, error.start - 20) : error.end + 20])
            cause = f"it is not UTF-8 near {near!r}, so its text cannot be written as rows."
            remedy = Message("Convert it to UTF-8, or use ", Setting("format", "text"), ".")
            raise unreadable(self.file, "format", cause, remedy) from None
        self.target.add_texts(decoded, TEXT_FIELD)
