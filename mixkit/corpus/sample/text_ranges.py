"""Read ranges of a file's text, given its exact or its estimated size."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from mixkit.corpus.batch import Span
from mixkit.corpus.files import SourceFile
from mixkit.corpus.formats.compression import BUFFER_BYTES
from mixkit.corpus.formats.opening import line_start, open_stream
from mixkit.corpus.formats.problems import MAX_DOCUMENT_BYTES
from mixkit.corpus.ranges import SeekPoint, read_spans, seek_points
from mixkit.corpus.reader import read
from mixkit.corpus.sample.estimates import FileSize

_TOLERANCE = 0.03


def seekable(file: SourceFile, size: FileSize) -> bool:
    """Say whether ranges cost no more to read apart than together."""
    return file.verbatim or (not size.exact and not file.handler.has_index and file.handler.can_seek(file))


def read_ranges(file: SourceFile, size: FileSize, ranges: Sequence[tuple[int, int]]) -> Iterator[bytes]:
    """Read sorted, disjoint ranges, in one pass. A range comes back short at the true end.

    With an estimated size, a range starts at that fraction of the file. A file that cannot seek is
    read to its end, and once more if its size proves wrong, which would leave some of it out of reach.
    """
    spans = [Span(*each) for each in ranges]
    if size.exact or not any(span.start for span in spans):
        return read_spans(file, spans, seek_points(file, size.partitions))
    if file.handler.has_index:
        return read_spans(file, spans, _row_group_points(file, size.text_bytes))
    if file.handler.can_seek(file):
        return read_spans(file, spans, list(_line_points(file, size.text_bytes, spans)))
    return _from_stream(file, size.text_bytes, spans)


def _row_group_points(file: SourceFile, text_bytes: int) -> list[SeekPoint]:
    groups = file.handler.row_groups(file)
    *starts, size = accumulate((group.text_bytes for group in groups), initial=0)
    scale = text_bytes / max(1, size)
    return sorted(
        SeekPoint(group.on_disk, round(scale * start)) for group, start in zip(groups, starts, strict=True)
    )


def _line_points(file: SourceFile, text_bytes: int, spans: Sequence[Span]) -> Iterator[SeekPoint]:
    ratio = max(1, text_bytes) / max(1, file.stamp.size)
    if file.handler.holds_tokens:  # reading starts at the next document by itself
        yield from (SeekPoint(round(offset / ratio), offset) for offset, _ in spans)
        return
    with open_stream(file) as stream:
        for offset, _ in spans:
            position = min(round(offset / ratio), file.stamp.size)
            start = line_start(stream, position, BUFFER_BYTES if file.plain else MAX_DOCUMENT_BYTES)
            yield SeekPoint(start, min(offset, round(start * ratio)))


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
    """Scale the middles of spans by `factor`, and keep them disjoint and of the same sizes."""
    stop = 0
    for span in spans:
        start = max(stop, round(factor * (span.start + span.stop) / 2 - span.size / 2)) if span.start else 0
        stop = start + span.size
        yield Span(start, stop)
