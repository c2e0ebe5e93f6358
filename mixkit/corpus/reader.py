"""Read a file's text in batches, or its whole records."""

import dataclasses
import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import numpy as np
import xxhash

from mixkit.corpus.batch import Batch, Span
from mixkit.corpus.files import Problem, ReadOptions, SourceFile, Unreadable
from mixkit.corpus.formats.problems import no_access, require_unchanged
from mixkit.corpus.formats.registry import format_of
from mixkit.corpus.names import Record, leaves
from mixkit.runtime import Stamp

PARTITION_BYTES = 1 << 26
"""Large files are read in partitions of this many bytes on disk. It is fixed, since digests depend on it."""

_SAMPLED_ROWS = 1000


class Partition(NamedTuple):
    """A range of a file's bytes on disk (None for all of them), and the text offset at which it starts."""

    on_disk: Span | None = None
    start: int = 0


def partition_spans(file: SourceFile) -> list[Span]:
    """Divide a file's bytes on disk into partitions."""
    size = file.stamp.size
    return [Span(start, min(start + PARTITION_BYTES, size)) for start in range(0, size, PARTITION_BYTES)]


def split_on_disk(file: SourceFile) -> Sequence[Span | None]:
    """List the partitions of a large file in which reading can start anywhere, or else None for all of it."""
    with suppress(Unreadable):  # the read itself reports it
        if file.stamp.size > PARTITION_BYTES and (
            file.verbatim if file.plain else file.handler.can_seek(file)
        ):
            return partition_spans(file)
    return [None]


def partitions_of(file: SourceFile, starts: Sequence[int]) -> list[Partition]:
    """List a file's partitions, given `FileScan.partitions`."""
    return list(map(Partition, partition_spans(file), starts)) if starts else [Partition()]


def source_file(
    path: str, reading: ReadOptions, name: str | None = None, status: os.stat_result | None = None
) -> SourceFile | Problem:
    """Describe the file at `path`, without reading it. Its format comes from the path's own last part."""
    path = path if path.startswith("/") else os.path.abspath(path)
    try:
        status = status or os.stat(path)
    except OSError as error:
        return no_access(path, error)
    if not stat.S_ISREG(status.st_mode):
        cause = "it is a folder, a pipe or a device, not a regular file."
        return Problem(path, "access", cause, "Save its data to a file, which can be read more than once.")
    return SourceFile(path, name or path.rpartition("/")[2], format_of(path), Stamp.of(status), reading)


def read(
    file: SourceFile, id_fields: Sequence[str] = (), partition: Partition | None = None
) -> Iterator[Batch]:
    """Read a file's text, about a megabyte at a time. Raises `Unreadable` where it finds a fault."""
    on_disk, start = partition or Partition()
    return with_offsets(file, file.handler.batches(file, on_disk, id_fields), start)


def with_offsets(file: SourceFile, batches: Iterable[Batch], start: int) -> Iterator[Batch]:
    """Give a handler's batches their text offsets, counted on from `start`, and drop those without text.

    No batch is handed on unless the file still has its stamp.
    """
    for batch in batches:
        if len(batch.data):
            require_unchanged(file)
            yield dataclasses.replace(batch, start=start, continues=file.plain and start > 0)
            start += len(batch.data)
    require_unchanged(file)


def text_digest(file: SourceFile) -> str:
    """Hash a file's text in one pass. Unlike a scan's digest, this does not depend on its partitions."""
    digest = xxhash.xxh3_128()
    for batch in read(file):
        digest.update(batch.data.data)
    return digest.hexdigest()


def read_records(path: str) -> Iterator[Record]:
    """Read each row of a file in any format, whole. A plain file is one record with the key `text`."""
    file = source_file(os.fspath(path), ReadOptions())
    if isinstance(file, Problem):
        raise Unreadable(file)
    yield from file.handler.records(file)


def options_for_everything(path: str) -> ReadOptions:
    """Return options that read every field, or the raw bytes where a sample cannot show all the fields."""
    raw, handler = ReadOptions(raw=True), format_of(path).handler
    try:
        sample = [] if handler.is_plain else list(islice(read_records(path), _SAMPLED_ROWS))
    except Unreadable:
        return raw
    fields = tuple(dict.fromkeys(name for record in sample for name, _ in leaves(record)))
    return ReadOptions(fields) if fields and (handler.has_schema or len(sample) < _SAMPLED_ROWS) else raw


def rows_on_lines(file: SourceFile, raw_spans: Sequence[Span]) -> list[Span] | None:
    """Find the text of the rows on some spans of the file's raw bytes. None where rows are not lines."""
    if not file.handler.rows_are_lines(file):
        return None
    ends = np.array([(span.start, span.stop - 1) for span in raw_spans])
    lines = np.ones_like(ends)
    for batch in read(dataclasses.replace(file, reading=ReadOptions(raw=True))):
        lines += (batch.start + np.flatnonzero(batch.data == ord("\n"))).searchsorted(ends)
    spans: list[Span] = []
    for batch in read(file):
        bounds = batch.rows.searchsorted(lines + np.array([0, 1]))
        spans += map(Span._make, (batch.start + batch.offsets[bounds]).tolist())
    return spans
