"""Read chosen spans of a file's text in one pass, skipping what can be skipped."""

import bisect
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from mixkit.corpus.batch import Batch, Span
from mixkit.corpus.files import SourceFile
from mixkit.corpus.formats.opening import open_stream
from mixkit.corpus.formats.plain import seek_line
from mixkit.corpus.formats.problems import require_unchanged
from mixkit.corpus.reader import partition_spans, with_offsets


class SeekPoint(NamedTuple):
    """A place on disk where reading can start, and the text offset there."""

    on_disk: int
    in_text: int


def seek_points(file: SourceFile, partitions: Sequence[int]) -> list[SeekPoint]:
    """Turn `FileScan.partitions` into seek points."""
    return [
        SeekPoint(span.start, start) for span, start in zip(partition_spans(file), partitions, strict=False)
    ]


def overlaps(
    file: SourceFile, spans: Iterable[Span], points: Sequence[SeekPoint] = (), to_copy: bool = False
) -> Iterator[tuple[int, Batch, Span]]:
    """Yield each span's index with each batch that it touches, and what it covers of that batch's data.

    Spans come in the order of their starts, and are read soonest if they do not overlap. With `to_copy`, the
    batches are those of `FormatHandler.batches_to_copy`.
    """
    handler, source = file.handler, iter(list[Batch]())
    batch: Batch | None = None
    for index, span in enumerate(spans):
        if not batch or not batch.start <= span.start <= batch.stop:
            point = _point_before(file, points, span.start)
            if not batch or span.start < batch.start or point.in_text > batch.stop:
                rest = Span(point.on_disk, file.stamp.size) if point.on_disk else None
                batches = handler.batches_to_copy(file, rest) if to_copy else handler.batches(file, rest, ())
                source = with_offsets(file, batches, point.in_text)
                batch = next(source, None)
        while batch:
            start, stop = max(span.start, batch.start), min(span.stop, batch.stop)
            if start < stop:
                yield index, batch, Span(start, stop).shifted(-batch.start)
            if span.stop <= batch.stop or not (following := next(source, None)):
                break
            batch = following


def _point_before(file: SourceFile, points: Sequence[SeekPoint], offset: int) -> SeekPoint:
    if file.verbatim:
        start = seek_line(file, min(offset, file.stamp.size))
        return SeekPoint(start, start)
    after = bisect.bisect_right(points, offset, key=lambda point: point.in_text)
    return points[after - 1] if after else SeekPoint(0, 0)


def read_spans(file: SourceFile, spans: Sequence[Span], points: Sequence[SeekPoint] = ()) -> Iterator[bytes]:
    """Read the text of each span. One that passes the end of the text comes back short."""
    if file.verbatim:
        with open_stream(file) as stream:
            for span in spans:
                stream.seek(span.start)
                text = stream.read(max(0, min(span.stop, file.stamp.size) - span.start))
                require_unchanged(file)
                yield text
        return
    done, texts = 0, list[bytes]()
    for index, batch, (start, stop) in overlaps(file, spans, points):
        for _ in range(done, index):
            yield b"".join(texts)
            done, texts = index, []
        texts.append(batch.data[start:stop].tobytes())
    for _ in range(done, len(spans)):
        yield b"".join(texts)
        texts = []


def read_slice(file: SourceFile, spans: Sequence[Span], partitions: Sequence[int] = ()) -> bytes:
    """Read the text of some sorted spans, joined. A scan's `partitions` let it seek in a large file."""
    return b"".join(read_spans(file, spans, seek_points(file, partitions)))


def read_text(file: SourceFile, start: int, stop: int, partitions: Sequence[int] = ()) -> bytes:
    """Read the text between two offsets."""
    return read_slice(file, [Span(start, stop)], partitions)
