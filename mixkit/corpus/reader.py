"""The one reader: a file's text in batches, a range of it, or its whole records."""

import dataclasses
import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from mixkit.corpus.batch import Batch, Block, Span
from mixkit.corpus.files import Problem, ReadOptions, SourceFile, Unreadable
from mixkit.corpus.formats import plain
from mixkit.corpus.formats.detection import format_of
from mixkit.corpus.formats.streams import no_access
from mixkit.corpus.names import Record, is_text, leaves
from mixkit.runtime import Stamp

PART_BYTES = 1 << 26
"""Large files are read in parts of this many bytes on disk. It is fixed, since digests depend on it."""

_SAMPLED_ROWS = 1000
_JSON = ("jsonl", "json")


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


def enterable(file: SourceFile) -> bool:
    """Whether reading can start in the middle of the file."""
    if file.format.compression:
        return False
    if not file.plain and file.format.container == "json":
        from mixkit.corpus.formats import json_rows

        return json_rows.is_lines(file)
    return file.plain or file.format.container in ("jsonl", "parquet")


def tables(
    file: SourceFile, part: Span | None = None, id_fields: Sequence[str] | None = None
) -> Iterator[tuple[Any, int]]:
    """A Parquet, Arrow or CSV file's record batches: all columns, or at least its text and `id_fields`."""
    from mixkit.corpus.formats import columnar, columns, delimited

    if file.format.container != "parquet":
        return columnar.arrow_tables(file) if file.format.container == "arrow" else delimited.tables(file)
    if id_fields is None:
        return columnar.parquet_tables(file, part, lambda name, kind: True)
    wanted = columns.wanted_names(file, id_fields)
    rivals = (lambda name, kind: is_text(name)) if file.reading.guessed else None
    return columnar.parquet_tables(file, part, lambda name, kind: name in wanted, rivals)


def blocks(file: SourceFile, part: Span | None = None, id_fields: Sequence[str] = ()) -> Iterator[Block]:
    """A file, or a `part` of an `enterable` one's bytes on disk. Parts that tile it share out its rows."""
    if file.plain:
        yield from plain.blocks(file, part)
    elif file.format.container in _JSON:
        from mixkit.corpus.formats import json_rows

        yield from json_rows.blocks(file, part, id_fields)
    else:
        from mixkit.corpus.formats import columns

        yield from columns.to_blocks(file, tables(file, part, id_fields), id_fields)


def whole_blocks(file: SourceFile, part: Span | None) -> Iterator[Block]:
    """Like `blocks`, but rows come with all of their columns, and a plain file comes in whole lines."""
    if file.plain:
        return plain.whole_lines(plain.blocks(file, part))
    if file.format.container in _JSON:
        return blocks(file, part)
    from mixkit.corpus.formats import columns

    return columns.to_blocks(file, tables(file, part), ())


def placed(source: Iterable[Block], start: int, is_plain: bool) -> Iterator[Block]:
    """The blocks that hold text, with their batches' text offsets counted on from `start`."""
    for block in source:
        batch = block.batch
        if len(batch.data):
            batch = Batch(batch.data, batch.offsets, batch.rows, start, is_plain and start > 0, batch.ids)
            yield dataclasses.replace(block, batch=batch)
            start = batch.stop


class Partition(NamedTuple):
    """A range of a file's bytes on disk (None for all of them), and the text offset at which it starts."""

    on_disk: Span | None = None
    start: int = 0


def partitions_of(file: SourceFile, starts: Sequence[int]) -> list[Partition]:
    """List a file's partitions, given `FileScan.partitions`."""
    return [
        Partition(Span(i * PART_BYTES, min((i + 1) * PART_BYTES, file.stamp.size)), start)
        for i, start in enumerate(starts)
    ] or [Partition()]


def read(
    file: SourceFile, id_fields: Sequence[str] = (), partition: Partition | None = None
) -> Iterator[Batch]:
    """All of a file's text, about a megabyte at a time. Raises `Unreadable` where it finds a fault."""
    on_disk, start = partition or Partition()
    return (block.batch for block in placed(blocks(file, on_disk, id_fields), start, file.plain))


def read_records(path: str) -> Iterator[Record]:
    """Each row of a file in any format, whole, for eval sets and tasks.

    A plain file is one record with the key `text`. A CSV or TSV file may lack a header.
    """
    file = source_file(os.fspath(path), ReadOptions())
    if isinstance(file, Problem):
        raise Unreadable(file)
    if file.plain:
        yield {"text": b"".join(batch.data.data for batch in read(file)).decode(errors="replace")}
    elif file.format.container in _JSON:
        from mixkit.corpus.formats import json_rows

        yield from (
            json_rows.decode(rows[i]) for rows in json_rows.stored_rows(file) for i in range(len(rows))
        )
    elif file.format.container in ("csv", "tsv"):
        from mixkit.corpus.formats import delimited

        cells = delimited.rows(file, may_lack_header=True)
        names = next(cells, [])
        yield from (dict(zip(names, row, strict=True)) for row in cells if any(row))
    else:
        yield from (record for table, _ in tables(file) for record in table.to_pylist())


def options_for_everything(path: str) -> ReadOptions:
    """Return options that read every field, or the raw bytes where a sample cannot show all the fields."""
    raw, container = ReadOptions(raw=True), format_of(path).container
    try:
        sample = [] if container == "text" else list(islice(read_records(path), _SAMPLED_ROWS))
    except Unreadable:
        return raw
    fields = tuple(dict.fromkeys(name for record in sample for name, _ in leaves(record)))
    incomplete = container in _JSON and len(sample) == _SAMPLED_ROWS
    return ReadOptions(fields) if fields and not incomplete else raw


def rows_on_lines(file: SourceFile, raw_spans: Sequence[Span]) -> list[Span] | None:
    """Find the text of the rows on some spans of the file's raw bytes. None where rows are not lines."""
    from mixkit.corpus.formats.json_rows import is_lines

    if file.format.container not in _JSON or not is_lines(file):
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
