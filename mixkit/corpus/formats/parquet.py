"""Read and write Parquet files, decoding only the columns and row groups that are needed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import groupby, islice
from typing import IO, Any

import numpy as np

from mixkit.corpus.batch import Batch, Span
from mixkit.corpus.files import SourceFile, Unreadable
from mixkit.corpus.formats.compression import BUFFER_BYTES
from mixkit.corpus.formats.handler import JoinedFiles, RowGroup, RowSample
from mixkit.corpus.formats.problems import unreadable
from mixkit.corpus.formats.tables import TableHandler, Tables, open_binary
from mixkit.corpus.names import OTHER_FIELDS, Fields, is_metadata, is_text, selected

_MAX_ROWS = 1 << 12
_SAMPLED_ROWS_OF_A_GROUP = 32
_READ_BYTES = 1 << 16
"""A page that is larger than this is read without a second copy."""
_JOINED_BYTES = 1 << 25
_DECODED_BYTES = 3 * BUFFER_BYTES


class Parquet(TableHandler):
    """Row groups of columns, with a footer that lists them."""

    name = signature = datasets_builder = "parquet"
    endings = ("parquet", "parq", "pq")
    has_index = True
    read_cost = 5
    sampled_files = 16  # a sample costs whole pages, and the other files' footers show where their text is
    datatrove_reader = "ParquetReader"

    def __init__(self, compression: str = "lz4", page_checksums: bool = True) -> None:
        """LZ4 packs text about as well as the usual Snappy, and is read four times as fast."""
        self.compression, self.page_checksums = compression, page_checksums

    def tables(self, file: SourceFile, on_disk: Span | None = None) -> Tables:
        return _read(file, on_disk, lambda name: True)

    def table_writer(self, out: IO[bytes], schema: Any) -> Any:
        return _Sink(out, schema, self)

    def batches(self, file: SourceFile, on_disk: Span | None, id_fields: Sequence[str]) -> Iterator[Batch]:
        from mixkit.corpus.formats import columns

        wanted = selected((*file.reading.fields, *id_fields))
        return columns.to_batches(
            file, _read(file, on_disk, wanted.__contains__, OTHER_FIELDS in id_fields), id_fields
        )

    def batches_to_copy(self, file: SourceFile, on_disk: Span | None) -> Iterator[Batch]:
        return super().batches(file, on_disk, ())

    def sample_rows(self, file: SourceFile, named: Fields) -> Iterator[RowSample]:
        """Sample the first, the middle and the last row group."""
        from mixkit.corpus.formats import columns

        with _open(file) as parquet:
            strings = [i for i, leaf in enumerate(parquet.leaves) if leaf.holds_strings] or [0]
            numbers = list(parquet.groups())
            for number in sorted({numbers[0], numbers[len(numbers) // 2], numbers[-1]} if numbers else ()):
                for table in islice(parquet.read_groups([number], strings, _SAMPLED_ROWS_OF_A_GROUP), 1):
                    yield columns.row_sample(table, parquet.schema)

    def row_groups(self, file: SourceFile) -> list[RowGroup]:
        """Estimate text from the size of its pages, in which four bytes of length stand for each newline.

        Pages that only point into a dictionary hide how often they repeat it, so their rows are sampled.
        """
        groups, pointing = list[RowGroup](), list[int]()
        with _open(file) as parquet:
            chosen = parquet.columns(selected(file.reading.fields).__contains__)
            for group in parquet.groups().values():
                chunks = [group.column(column) for column in chosen]
                pointing += [len(groups)] if any(map(_only_points, chunks)) else []
                text = max(0, sum(chunk.total_uncompressed_size - 3 * chunk.num_values for chunk in chunks))
                groups.append(RowGroup(_start(group), group.num_rows, text, group.total_byte_size))
        if pointing:
            middle = groups[pointing[len(pointing) // 2]]
            sample = list(islice(self.batches(file, Span(middle.on_disk, middle.on_disk + 1), ()), 2))
            row_bytes = sum(len(batch.data) for batch in sample) / sample[-1].rows_read
            for i in pointing if row_bytes * middle.rows > 1.5 * middle.text_bytes else ():
                groups[i] = groups[i]._replace(text_bytes=round(row_bytes * groups[i].rows))
        return groups

    def seems_to_hold(self, file: SourceFile, fields: Fields) -> bool:
        sizes = {}
        with suppress(Unreadable), _open(file) as parquet:
            for group in islice(parquet.groups().values(), 1):
                sizes = {
                    leaf.name: group.column(i).total_uncompressed_size
                    for i, leaf in enumerate(parquet.leaves)
                    if leaf.name in fields or (leaf.holds_strings and not is_metadata(leaf.name))
                }
        return sizes.keys() >= set(fields) and 2 * sum(map(sizes.__getitem__, fields)) >= sum(sizes.values())

    def can_join(self, file: SourceFile) -> bool:
        return True

    def join(self, like: SourceFile, contents: list[bytes], id_fields: Sequence[str]) -> JoinedFiles | None:
        """Stop at a file that is damaged, has another schema than the first, or could be large in memory."""
        import pyarrow as pa

        from mixkit.corpus.formats import columns

        wanted = selected((*like.reading.fields, *id_fields))
        tables, stored, chosen, schema, room = [], [], list[int](), None, _JOINED_BYTES
        with suppress(pa.ArrowException, OSError, UnicodeDecodeError):
            for data in contents:
                parquet = _File(pa.BufferReader(data))
                if schema is None:
                    more = columns.other_strings(like, parquet.leaves) if OTHER_FIELDS in id_fields else []
                    texts = filter(is_text, (leaf.name for leaf in parquet.leaves))
                    schema, chosen = parquet.schema, parquet.columns({*wanted, *more, *texts}.__contains__)
                groups = parquet.groups().values()
                most = sum(group.num_rows * group.total_byte_size for group in groups)
                if most > room or not chosen or not schema.equals(parquet.schema):
                    break
                table = parquet.reader.read_all(chosen, use_threads=False)
                if table.num_rows != sum(group.num_rows for group in groups):
                    break
                room -= table.get_total_buffer_size()
                tables.append(table)
                stored.append(sum(group.total_byte_size for group in groups))
        rows = np.cumsum([0, *map(len, tables)])
        if not rows[-1]:
            return None
        batch = columns.one_batch(like, tables, id_fields)
        bounds = batch.rows.searchsorted(rows, "right")
        return JoinedFiles(batch, bounds, np.diff(rows - bounds), stored)


class _Sink:
    """Writes each table as one row group. Statistics and a dictionary of `text` would only cost time."""

    def __init__(self, out: IO[bytes], schema: Any, settings: Parquet) -> None:
        import pyarrow.parquet as pq

        others = [name for name in schema.names if name != "text"]
        self.writer = pq.ParquetWriter(
            out,
            schema,
            compression=settings.compression,
            use_dictionary=[each.name for each in schema if each.name != "text" and each.type != "int64"],
            write_statistics=others,
            write_page_checksum=settings.page_checksums,
        )
        self.close = self.writer.close

    def write_table(self, table: Any) -> None:
        self.writer.write_table(table, row_group_size=max(1, table.num_rows))


class _File:
    """An open Parquet file."""

    def __init__(self, source: Any) -> None:
        import pyarrow.parquet as pq

        self.reader = pq.ParquetReader()
        self.reader.open(source, buffer_size=_READ_BYTES, pre_buffer=False, page_checksum_verification=True)
        self.schema = self.reader.schema_arrow

    @property
    def leaves(self) -> list[Any]:
        """The leaf of the schema that each stored column holds."""
        from mixkit.corpus.formats.columns import schema_leaves

        return list(schema_leaves(self.schema))

    def columns(self, wanted: Callable[[str], bool]) -> list[int]:
        return [i for i, leaf in enumerate(self.leaves) if wanted(leaf.name)]

    def groups(self) -> dict[int, Any]:
        """Return the footer's entry for each row group that has rows, by its number."""
        groups = map(self.reader.metadata.row_group, range(self.reader.num_row_groups))
        return {number: group for number, group in enumerate(groups) if group.num_rows}

    def stored_bytes(self, number: int, columns: list[int]) -> int:
        group = self.reader.metadata.row_group(number)
        return sum(group.column(column).total_uncompressed_size for column in columns)

    def read_groups(
        self, numbers: list[int], columns: list[int], most_rows: int = _MAX_ROWS
    ) -> Iterator[Any]:
        """Read some row groups, a few megabytes at a time."""
        stored = sum(self.stored_bytes(number, columns) for number in numbers)
        rows = sum(self.reader.metadata.row_group(number).num_rows for number in numbers)
        rows = min(most_rows, rows * _DECODED_BYTES // max(stored, 1) + 1)
        yield from self.reader.iter_batches(rows, numbers, columns, use_threads=False)

    def runs(self, numbers: Iterable[int], columns: list[int]) -> Iterator[list[int]]:
        """Join row groups that are small in these columns, since each batch has a fixed cost."""
        run, size = list[int](), 0
        for number in numbers:
            size += (own := self.stored_bytes(number, columns))
            if run and size > _DECODED_BYTES:
                yield run
                run, size = [], own
            run.append(number)
        yield run


@contextmanager
def _open(file: SourceFile) -> Iterator[_File]:
    with open_binary(file, "the Parquet footer", lambda head: b"PAR1") as source:
        yield _File(source)


def _read(
    file: SourceFile, on_disk: Span | None, wanted: Callable[[str], bool], others: bool = False
) -> Tables:
    """Read the row groups that start in `on_disk`.

    Where a guessed field may be empty, other columns of text are read too, to see whether they hold it.
    """
    from mixkit.corpus.formats.columns import other_strings, without_views

    with _open(file) as parquet:
        more = other_strings(file, parquet.leaves) if others else []
        columns = parquet.columns(lambda name: wanted(name) or name in more) or [0]
        with_others = sorted({*columns, *parquet.columns(is_text)}) if file.reading.guessed else columns
        has_views = any(leaf.is_view for leaf in parquet.leaves)
        groups = parquet.groups()
        numbers = (n for n in groups if not on_disk or on_disk.start <= _start(groups[n]) < on_disk.stop)
        for is_wider, alike in groupby(
            numbers, lambda n: with_others != columns and _may_be_empty(groups[n], columns)
        ):
            chosen = with_others if is_wider else columns
            for run in parquet.runs(alike, chosen):
                stored, rows = sum(groups[number].total_byte_size for number in run), 0
                for table in parquet.read_groups(run, chosen):
                    yield without_views(table) if has_views else table, stored
                    stored, rows = 0, rows + table.num_rows
                if rows != (stated := sum(groups[number].num_rows for number in run)):
                    held = f"groups {run[0]} to {run[-1]} have" if run[1:] else f"group {run[0]} has"
                    cause = f"row {held} {rows:,} rows, not the {stated:,} in the footer."
                    raise unreadable(file, "damage", cause)


def _start(group: Any) -> int:
    """Return where a row group's first page lies in the file."""
    first = group.column(0)
    return int(first.dictionary_page_offset or first.data_page_offset)


def _may_be_empty(group: Any, columns: list[int]) -> bool:
    known = (group.column(column).statistics for column in columns)
    return any(not stats or stats.null_count != 0 or stats.min_raw == b"" for stats in known)


def _only_points(chunk: Any) -> bool:
    dictionary = chunk.data_page_offset - chunk.dictionary_page_offset if chunk.has_dictionary_page else 0
    return bool(dictionary and chunk.total_compressed_size - dictionary < 3 * chunk.num_values + 4096)
