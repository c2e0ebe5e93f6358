"""Estimate the size of one file's text from a few small reads.

Parquet's comes from its footer, that of JSON Lines and tokens from probes spread through the file, and a
compressed file's from the size that it declares or the ratio at its start. Damage in what is not read goes
unseen.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from mixkit.corpus.batch import Batch, Span
from mixkit.corpus.files import Problem, SourceFile, Unreadable
from mixkit.corpus.formats.compression import Decompressed, declared_size
from mixkit.corpus.formats.problems import decoding

_PROBE_BYTES = 1 << 17
_AGREEMENT = 1.4


@dataclass(frozen=True, slots=True)
class FileSize:
    """The size of a file's text, exact or estimated. The fields are as in `FileScan`."""

    text_bytes: int = 0
    documents: int = 0
    empty: int = 0
    stored_bytes: int = 0
    exact: bool = True
    partitions: tuple[int, ...] = ()
    error: Problem | None = None

    def scaled(self, factor: float, plain: bool) -> "FileSize":
        text, documents, empty, stored = (
            round(each * factor) for each in (self.text_bytes, self.documents, self.empty, self.stored_bytes)
        )
        return FileSize(text, min(text, 1) if plain else documents, empty, stored, exact=False)


def sum_sizes(sizes: Iterable[FileSize]) -> FileSize:
    """Add up sizes."""
    sizes = list(sizes)
    return FileSize(
        sum(size.text_bytes for size in sizes),
        sum(size.documents for size in sizes),
        sum(size.empty for size in sizes),
        sum(size.stored_bytes for size in sizes),
        all(size.exact for size in sizes),
    )


def estimate(file: SourceFile, probes: int) -> FileSize:
    """Estimate a size. `probes` says how many places may be read, and how far into a compressed file."""
    handler, size = file.handler, file.stamp.size
    try:
        if handler.has_index:
            groups = (
                FileSize(group.text_bytes, group.rows, 0, group.stored_bytes)
                for group in handler.row_groups(file)
            )
            return sum_sizes(groups).scaled(1, file.plain)
        if handler.can_seek(file):
            step = max(_PROBE_BYTES, -(-size // (1 if file.verbatim else probes)))
            middles = (
                start + (min(step, size - start) - _PROBE_BYTES) // 2 for start in range(0, size, step)
            )
            spans = [Span(max(0, middle), min(middle + _PROBE_BYTES, size)) for middle in middles]
            sample = sum_sizes(_size(batch) for span in spans for batch in handler.batches(file, span, ()))
            if sample.stored_bytes:
                return sample.scaled(size / sample.stored_bytes, file.plain)
        sample = sum_sizes(map(_size, _first_batches(file, probes)))
        stored = _stream_size(file, probes * _PROBE_BYTES) if file.format.compression else size
        return sample.scaled(stored / max(1, sample.stored_bytes), file.plain)
    except Unreadable as error:
        return FileSize(error=error.problems[0])


def _first_batches(file: SourceFile, probes: int) -> Iterator[Batch]:
    stored = 0
    for batch in file.handler.batches(file, None, ()):
        yield batch
        stored += batch.stored_bytes
        if stored >= probes * _PROBE_BYTES and len(batch.data):
            return


def _size(batch: Batch) -> FileSize:
    return FileSize(len(batch.data), len(batch.rows), batch.empty, batch.stored_bytes)


def _stream_size(file: SourceFile, head_bytes: int) -> float:
    """Estimate the decompressed size. The declared one may be one member's, so the start must agree."""
    size = file.stamp.size
    with decoding(file), open(file.path, "rb") as stored:
        stated = declared_size(stored, file.format.compression)
        stored.seek(0)
        stream, produced = Decompressed(stored, file.format.compression), 0
        for limit in (head_bytes, 3 * head_bytes):
            while not (stream.wants_input and stored.tell() >= limit):
                if not (data := stream.next_bytes()):
                    return produced
                produced += len(data)
            guess = produced * size / stored.tell()
            if file.format.compression == "gz":
                stated += max(0, round((guess - stated) / 2**32)) << 32  # gzip keeps 32 bits of it
            if 1 / _AGREEMENT < stated / max(guess, 1) < _AGREEMENT:
                return stated
            if stated < size:
                break
    return guess
