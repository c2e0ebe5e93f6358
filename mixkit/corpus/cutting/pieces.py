"""Copying parts of a file's text to new files, any number of them in one pass."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, NamedTuple, cast

from mixkit.corpus.batch import Span, merged
from mixkit.corpus.cutting.writers import CONVERTED_FIELD, Writer, writer
from mixkit.corpus.files import ReadOptions, SourceFile
from mixkit.corpus.formats.detection import format_of
from mixkit.corpus.formats.streams import changed, compressing
from mixkit.corpus.ranges import entrances_of, overlaps
from mixkit.corpus.reader import whole_blocks
from mixkit.stored import replacing


class Piece(NamedTuple):
    destination: str | os.PathLike[str]
    """Its name sets the compression."""
    spans: Sequence[Span]
    """At least one, none of them empty, and in order. In rows, they end where `boundaries` allows."""


def converted_options(destination: str | os.PathLike[str]) -> ReadOptions:
    """How to read a piece that was written with `convert`."""
    return (
        ReadOptions()
        if format_of(os.fspath(destination)).container == "text"
        else ReadOptions((CONVERTED_FIELD,))
    )


def write_pieces(
    file: SourceFile, pieces: Sequence[Piece], partitions: Sequence[int] = (), convert: bool = False
) -> None:
    """Write each piece atomically, so that the file's reading gives back exactly the text of its spans.

    Rows keep their format and their other fields. With `convert`, only the text is written, in the format
    that the destination's name stands for; a plain document that lacks a last newline gains one as a row.
    """
    waiting = sorted((Span(*span), i) for i, piece in enumerate(pieces) for span in piece.spans)[::-1]
    active: list[tuple[Span, int]] = []
    writers: dict[int, tuple[Writer, ExitStack]] = {}
    with ExitStack() as unfinished:
        covered = merged(span for span, _ in waiting)
        for _, block, inside in overlaps(file, covered, entrances_of(partitions), whole_blocks):
            start, stop = block.batch.start + inside.start, block.batch.start + inside.stop
            while waiting and waiting[-1][0].start < stop:
                active.append(waiting.pop())
            for span, i in active:
                if i not in writers:
                    own = unfinished.enter_context(ExitStack())
                    writers[i] = own.enter_context(_writing(file, pieces[i], convert)), own
                shared = (max(span.start, start), min(span.stop, stop))
                writers[i][0].write(block, Span(*(offset - block.batch.start for offset in shared)))
                if span.stop <= stop and span.stop == pieces[i].spans[-1][1]:
                    writers.pop(i)[1].close()
            active = [(span, i) for span, i in active if span.stop > stop]
        if waiting or active:
            raise changed(file)


@contextmanager
def _writing(file: SourceFile, piece: Piece, convert: bool) -> Iterator[Writer]:
    target = format_of(os.fspath(piece.destination))
    with (
        replacing(Path(piece.destination)) as scratch,
        scratch.open("xb") as stored,
        compressing(stored, target.compression) as out,
    ):
        opened = writer(file, cast(IO[bytes], out), target.container if convert else None)
        yield opened
        opened.finish()
