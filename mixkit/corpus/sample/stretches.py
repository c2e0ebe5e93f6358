"""Ranges of a file's text, given its exact or its estimated size."""

from collections.abc import Iterator, Sequence

from mixkit.corpus.batch import Span
from mixkit.corpus.files import SourceFile
from mixkit.corpus.formats.streams import BLOCK_BYTES, MAX_DOCUMENT_BYTES, line_start, open_stream
from mixkit.corpus.ranges import Entrance, entrances_of, read_spans
from mixkit.corpus.reader import enterable, read
from mixkit.corpus.sample.estimates import FileSize

_TOLERANCE = 0.03


def seekable(file: SourceFile, size: FileSize) -> bool:
    """Whether ranges cost no more to read apart than together."""
    if file.verbatim:
        return True
    return not size.exact and file.format.container != "parquet" and enterable(file)


def read_ranges(file: SourceFile, size: FileSize, ranges: Sequence[tuple[int, int]]) -> Iterator[bytes]:
    """The text of sorted, disjoint ranges, in one pass. A range comes back short at the true end.

    With an estimated size, a range starts at that fraction of the file. A file that cannot be entered is
    read to its end, and once more if its size proves wrong, which would leave some of it out of reach.
    """
    spans = [Span(*each) for each in ranges]
    if size.exact or not any(span.start for span in spans):
        return read_spans(file, spans, entrances_of(size.partitions))
    starts = [span.start for span in spans]
    if file.format.container == "parquet":
        from mixkit.corpus.sample.row_groups import enter, entrances

        return read_spans(file, spans, entrances(file, size.text_bytes, starts), enter)
    if enterable(file):
        return read_spans(file, spans, list(_line_entrances(file, size.text_bytes, starts)))
    return _from_stream(file, size.text_bytes, spans)


def _line_entrances(file: SourceFile, text_bytes: int, offsets: Sequence[int]) -> Iterator[Entrance]:
    ratio = max(1, text_bytes) / max(1, file.stamp.size)
    with open_stream(file) as stream:
        for offset in offsets:
            position = min(round(offset / ratio), file.stamp.size)
            start = line_start(stream, position, BLOCK_BYTES if file.plain else MAX_DOCUMENT_BYTES)
            yield Entrance(start, min(offset, round(start * ratio)))


def _from_stream(file: SourceFile, text_bytes: int, spans: Sequence[Span]) -> Iterator[bytes]:
    texts, true_size = [bytearray() for _ in spans], 0
    for batch in read(file):
        true_size = batch.stop
        for text, (start, stop) in zip(texts, spans, strict=True):
            text += batch.data.data[max(0, start - batch.start) : max(0, stop - batch.start)]
    if abs(true_size - text_bytes) <= _TOLERANCE * true_size:
        return map(bytes, texts)
    return read_spans(file, list(_moved(spans, true_size / max(1, text_bytes))))


def _moved(spans: Sequence[Span], factor: float) -> Iterator[Span]:
    """The same sizes, around middles that are scaled by `factor`, and still disjoint."""
    stop = 0
    for span in spans:
        start = max(stop, round(factor * (span.start + span.stop) / 2 - span.size / 2)) if span.start else 0
        stop = start + span.size
        yield Span(start, stop)
