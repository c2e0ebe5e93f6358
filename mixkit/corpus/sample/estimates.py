"""The size of one file's text, and the places of its offsets, from a few small reads."""

from collections.abc import Iterator
from dataclasses import dataclass

from mixkit.corpus.batch import Block, Span
from mixkit.corpus.files import Problem, SourceFile, Unreadable
from mixkit.corpus.formats.streams import Decompressed, declared_size, decoding
from mixkit.corpus.reader import blocks, enterable

_PROBE_BYTES = 1 << 17
_AGREEMENT = 1.4


@dataclass(frozen=True, slots=True)
class FileSize:
    text_bytes: int = 0
    documents: int = 0
    empty: int = 0
    """Rows without text."""
    stored_bytes: int = 0
    exact: bool = True
    partitions: tuple[int, ...] = ()
    """As in `FileScan`."""
    error: Problem | None = None

    def scaled(self, factor: float, plain: bool) -> "FileSize":
        text, documents, empty, stored = (
            round(each * factor) for each in (self.text_bytes, self.documents, self.empty, self.stored_bytes)
        )
        return FileSize(text, min(text, 1) if plain else documents, empty, stored, exact=False)


def estimate(file: SourceFile, probes: int) -> FileSize:
    """`probes` says how many places of the file may be read, and how far into a compressed one."""
    try:
        if file.format.container == "parquet":
            return _parquet_size(file)
        size = file.stamp.size
        if enterable(file):
            step = max(_PROBE_BYTES, -(-size // (1 if file.verbatim else probes)))
            middles = (
                start + (min(step, size - start) - _PROBE_BYTES) // 2 for start in range(0, size, step)
            )
            spans = [Span(max(0, middle), min(middle + _PROBE_BYTES, size)) for middle in middles]
            sample = _sum(block for span in spans for block in blocks(file, span))
            if sample.stored_bytes:
                return sample.scaled(size / sample.stored_bytes, file.plain)
        sample = _sum(_first_rows(file, probes))
        stored = _stream_size(file, probes * _PROBE_BYTES) if file.format.compression else size
        return sample.scaled(stored / max(1, sample.stored_bytes), file.plain)
    except Unreadable as error:
        return FileSize(error=error.problems[0])


def _first_rows(file: SourceFile, probes: int) -> Iterator[Block]:
    stored = 0
    for block in blocks(file):
        yield block
        stored += block.stored_bytes
        if stored >= probes * _PROBE_BYTES and len(block.batch.data):
            return


def _sum(source: Iterator[Block]) -> FileSize:
    counts = [(len(b.batch.data), len(b.batch.rows), b.empty, b.stored_bytes) for b in source]
    return FileSize(*map(sum, zip(*counts, strict=True)))  # type: ignore[arg-type]


def _stream_size(file: SourceFile, head_bytes: int) -> float:
    """A file of several members declares only one of them, so the start of the file must agree."""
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


def _parquet_size(file: SourceFile) -> FileSize:
    from mixkit.corpus.sample.row_groups import row_groups

    groups = row_groups(file)
    rows, stored = sum(group.rows for group in groups), sum(group.stored_bytes for group in groups)
    return FileSize(sum(group.text_bytes for group in groups), rows, 0, stored, exact=False)
