"""Parquet and Arrow IPC files as streams of record batches."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from mixkit.corpus.batch import Span
from mixkit.corpus.files import SourceFile
from mixkit.corpus.formats.columns import is_view, leaf_types, wanted_names, without_views
from mixkit.corpus.formats.streams import BLOCK_BYTES, HEAD_BYTES, check_head, decoding, unreadable

Wanted = Callable[[str, Any], bool]
"""Whether to read a leaf, given its dotted name and its type."""

_MAX_ROWS = 1 << 12
_BUFFER_BYTES = 1 << 16
_SMALL_TABLES_BYTES = 1 << 25


@contextmanager
def _opened(file: SourceFile) -> Iterator[tuple[Any, bytes, bytes]]:
    """The file, its first bytes and its last eight."""
    with decoding(file), pa.OSFile(os.fsencode(file.path)) as source:
        head = source.read_at(HEAD_BYTES, 0)
        check_head(file, head, file.format.container)
        try:
            yield source, head, source.read_at(8, max(0, source.size() - 8))
        except (pa.ArrowException, UnicodeDecodeError) as error:
            if isinstance(error, MemoryError):
                raise
            raise unreadable(file, "damage", f"its data is damaged ({str(error).strip()}).") from error


@contextmanager
def open_parquet(file: SourceFile) -> Iterator[Any]:
    with _opened(file) as (source, _, tail):
        if not tail.endswith(b"PAR1"):
            cause = f"it is cut short at byte {file.stamp.size:,}: the Parquet footer is missing."
            raise unreadable(file, "damage", cause)
        yield _reader(source)


def _reader(source: Any) -> Any:
    """A page that is larger than the buffer is read without a second copy."""
    reader = pq.ParquetReader()
    reader.open(source, buffer_size=_BUFFER_BYTES, pre_buffer=False, page_checksum_verification=True)
    return reader


def leaf_columns(parquet: Any, wanted: Wanted) -> list[int]:
    return [i for i, (name, kind, _) in enumerate(leaf_types(parquet.schema_arrow)) if wanted(name, kind)]


def text_columns(file: SourceFile, parquet: Any) -> list[int]:
    wanted = wanted_names(file, ())
    return leaf_columns(parquet, lambda name, kind: name in wanted)


def group_start(group: Any) -> int:
    """Where a row group's first page lies in the file."""
    first = group.column(0)
    return int(first.dictionary_page_offset or first.data_page_offset)


def group_batches(parquet: Any, index: int, columns: list[int], most_rows: int = _MAX_ROWS) -> Iterator[Any]:
    """One row group, a few megabytes at a time."""
    group = parquet.metadata.row_group(index)
    stored = sum(group.column(column).total_uncompressed_size for column in columns)
    rows = min(most_rows, group.num_rows * 2 * BLOCK_BYTES // max(stored, 1) + 1)
    yield from parquet.iter_batches(rows, [index], columns, use_threads=False)


def parquet_tables(
    file: SourceFile, part: Span | None, wanted: Wanted, if_null: Wanted | None = None
) -> Iterator[tuple[Any, int]]:
    """The row groups that start in `part`. The leaves `if_null` are read too where a wanted one has nulls."""
    with open_parquet(file) as parquet:
        leaves = list(leaf_types(parquet.schema_arrow))
        columns = [i for i, (name, kind, _) in enumerate(leaves) if wanted(name, kind)] or [0]
        extra = [i for i, (name, kind, _) in enumerate(leaves) if if_null and if_null(name, kind)]
        has_views = any(is_view(kind) for _, kind, _ in leaves)
        for index in range(parquet.num_row_groups):
            group = parquet.metadata.row_group(index)
            if not group.num_rows or (part and not part.start <= group_start(group) < part.stop):
                continue
            with_extra = sorted({*columns, *extra})
            chosen = with_extra if with_extra != columns and _may_be_null(group, columns) else columns
            stored, rows = group.total_byte_size, 0
            for table in group_batches(parquet, index, chosen):
                yield without_views(table) if has_views else table, stored
                stored, rows = 0, rows + table.num_rows
            if rows != group.num_rows:
                cause = f"row group {index} has {rows:,} rows, not the {group.num_rows:,} in the footer."
                raise unreadable(file, "damage", cause)


def small_tables(contents: Iterable[bytes], wanted: Wanted) -> Iterator[tuple[Any, int]]:
    """Little Parquet files in memory, each as one table with its stored bytes.

    It ends at a file that is damaged, has another schema than the first, or could be large once decoded.
    """
    schema, columns, room = None, list[int](), _SMALL_TABLES_BYTES
    with suppress(pa.ArrowException, OSError, UnicodeDecodeError):
        for data in contents:
            parquet = _reader(pa.BufferReader(data))
            if schema is None:
                schema, columns = parquet.schema_arrow, leaf_columns(parquet, wanted)
            groups = [parquet.metadata.row_group(i) for i in range(parquet.num_row_groups)]
            most = sum(group.num_rows * group.total_byte_size for group in groups)
            if most > room or not columns or not schema.equals(parquet.schema_arrow):
                return
            table = parquet.read_all(columns, use_threads=False)
            if table.num_rows != sum(group.num_rows for group in groups):
                return
            room -= table.get_total_buffer_size()
            yield table, sum(group.total_byte_size for group in groups if group.num_rows)


def _may_be_null(group: Any, columns: list[int]) -> bool:
    known = (group.column(column).statistics for column in columns)
    return any(not stats or stats.null_count != 0 or stats.min_raw == b"" for stats in known)


def arrow_tables(file: SourceFile) -> Iterator[tuple[Any, int]]:
    """Both forms: the stream that `datasets` saves, and the file with a footer."""
    with _opened(file) as (source, head, tail):
        has_footer = head.startswith(b"ARROW1")
        if not tail.endswith(b"ARROW1" if has_footer else b"\xff\xff\xff\xff\0\0\0\0"):
            cause = f"it is cut short at byte {file.stamp.size:,}: Arrow's end marker is missing."
            raise unreadable(file, "damage", cause)
        source.seek(0)
        reader = (pa.ipc.open_file if has_footer else pa.ipc.open_stream)(source)
        batches = map(reader.get_batch, range(reader.num_record_batches)) if has_footer else reader
        passed = 0
        for number, table in enumerate(batches, 1):
            table.validate(full=True)
            reached = source.size() * number // reader.num_record_batches if has_footer else source.tell()
            yield without_views(table), reached - passed
            passed = reached
