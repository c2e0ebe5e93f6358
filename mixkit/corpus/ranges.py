"""Reading chosen ranges of a file's text in one pass, skipping what can be skipped."""

import bisect
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from mixkit.corpus.batch import Block, Span
from mixkit.corpus.files import SourceFile
from mixkit.corpus.formats.plain import seek_line
from mixkit.corpus.formats.streams import open_stream
from mixkit.corpus.reader import PART_BYTES, blocks, placed


class Entrance(NamedTuple):
    """A place on disk where reading can start, and the text offset there."""

    on_disk: int
    in_text: int


Enter = Callable[[SourceFile, Span | None], Iterator[Block]]


def entrances_of(partitions: Sequence[int]) -> list[Entrance]:
    """From `FileScan.partitions`."""
    return [Entrance(i * PART_BYTES, start) for i, start in enumerate(partitions)]


def overlaps(
    file: SourceFile, spans: Iterable[Span], entrances: Sequence[Entrance] = (), enter: Enter = blocks
) -> Iterator[tuple[int, Block, Span]]:
    """For each span in turn, its index, each block that it touches, and what it covers of the block's data.

    Spans come in the order of their starts, and are read soonest if they do not overlap.
    """
    source: Iterator[Block] = iter(())
    block: Block | None = None
    for index, span in enumerate(spans):
        if not block or not block.batch.start <= span.start <= block.batch.stop:
            entrance = _entrance(file, entrances, span.start)
            if not block or span.start < block.batch.start or entrance.in_text > block.batch.stop:
                part = Span(entrance.on_disk, file.stamp.size) if entrance.on_disk else None
                source = placed(enter(file, part), entrance.in_text, file.plain)
                block = next(source, None)
        while block:
            start, stop = max(span.start, block.batch.start), min(span.stop, block.batch.stop)
            if start < stop:
                yield index, block, Span(start - block.batch.start, stop - block.batch.start)
            if span.stop <= block.batch.stop or not (following := next(source, None)):
                break
            block = following


def _entrance(file: SourceFile, entrances: Sequence[Entrance], offset: int) -> Entrance:
    if file.verbatim:
        start = seek_line(file, min(offset, file.stamp.size))
        return Entrance(start, start)
    after = bisect.bisect_right(entrances, offset, key=lambda entrance: entrance.in_text)
    return entrances[after - 1] if after else Entrance(0, 0)


def read_spans(
    file: SourceFile, spans: Sequence[Span], entrances: Sequence[Entrance] = (), enter: Enter = blocks
) -> Iterator[bytes]:
    """The text of each span. One that passes the end of the text comes back short."""
    if file.verbatim:
        with open_stream(file) as stream:
            for span in spans:
                stream.seek(span.start)
                yield stream.read(max(0, min(span.stop, file.stamp.size) - span.start))
        return
    done, pieces = 0, list[bytes]()
    for index, block, (start, stop) in overlaps(file, spans, entrances, enter):
        for _ in range(done, index):
            yield b"".join(pieces)
            done, pieces = index, []
        pieces.append(block.batch.data[start:stop].tobytes())
    for _ in range(done, len(spans)):
        yield b"".join(pieces)
        pieces = []


def read_text(file: SourceFile, start: int, stop: int, partitions: Sequence[int] = ()) -> bytes:
    """The text between two offsets. With a scan's `parts`, a large file is entered near `start`."""
    return read_slice(file, [Span(start, stop)], partitions)


def read_slice(file: SourceFile, spans: Sequence[Span], partitions: Sequence[int] = ()) -> bytes:
    """Read the text of some sorted spans, joined."""
    return b"".join(read_spans(file, spans, entrances_of(partitions)))
