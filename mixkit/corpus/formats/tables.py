"""Provide what the formats that are read as Arrow record batches share: Parquet, Arrow, CSV and TSV."""

import os
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any

from mixkit.corpus.batch import Batch, Positions, Span
from mixkit.corpus.files import SourceFile
from mixkit.corpus.formats.compression import HEAD_BYTES
from mixkit.corpus.formats.handler import FormatHandler, RowSample, Writer
from mixkit.corpus.formats.problems import damaged, decoding, unreadable
from mixkit.corpus.formats.signatures import check_head
from mixkit.corpus.names import Fields, Record, splits_of, with_text

Tables = Iterator[tuple[Any, int]]
"""Record batches, each with the stored bytes that it stands for."""

_SAMPLED_ROWS = 256
_ROW_GROUP_BYTES = 1 << 24


class TableHandler(FormatHandler):
    """A format that only has to turn a file into record batches and back."""

    has_schema = True

    @abstractmethod
    def tables(self, file: SourceFile, on_disk: Span | None = None) -> Tables:
        """Read all the columns."""

    @abstractmethod
    def table_writer(self, out: IO[bytes], schema: Any) -> Any:
        """Return an object with `write_table` and `close`, as pyarrow's writers have."""

    def batches(self, file: SourceFile, on_disk: Span | None, id_fields: Sequence[str]) -> Iterator[Batch]:
        from mixkit.corpus.formats import columns

        return columns.to_batches(file, self.tables(file, on_disk), id_fields)

    def batches_with(self, file: SourceFile, on_disk: Span | None, names: Fields) -> Iterator[Batch]:
        """Ask for each start of a name too, which may be a string of JSON or a map."""
        keys = [key for name in names for key, _ in splits_of(name)]
        leaves = [f"{key}{inner}" for key in keys for inner in ("", ".key", ".value")]
        return self.batches(file, on_disk, tuple(dict.fromkeys(leaves)))

    def columns(self, file: SourceFile, batch: Batch, names: Fields) -> dict[str, list[Any]]:
        import pyarrow as pa

        table, wanted = batch.stored_rows, {key for name in names for key, _ in splits_of(name)}
        found, waiting = {}, list(zip(table.schema.names, table.columns, strict=True))
        while waiting:
            name, column = waiting.pop()
            if isinstance(column, pa.StructArray) and name not in names:
                waiting += zip(
                    (f"{name}.{child.name}" for child in column.type), column.flatten(), strict=True
                )
            elif name in wanted:
                if column.type == pa.float32():  # so that a stored 3.1 is not under 3.1
                    column = column.cast(pa.string()).cast(pa.float64())
                found[name] = column.to_pylist()
        return found

    def join_rows(self, stored: Sequence[Any]) -> Any:
        import pyarrow as pa

        return pa.concat_batches(stored) if len(stored) > 1 else stored[0]

    def take_rows(self, stored: Any, chosen: Positions) -> Any:
        import pyarrow as pa

        return stored.take(pa.Array.from_buffers(pa.int64(), len(chosen), [None, pa.py_buffer(chosen)]))

    def records(self, file: SourceFile) -> Iterator[Record]:
        return (record for table, _ in self.tables(file) for record in table.to_pylist())

    def sample_rows(self, file: SourceFile, named: Fields) -> Iterator[RowSample]:
        from mixkit.corpus.formats import columns

        for table, _ in islice(self.tables(file), 1):
            yield columns.row_sample(table.slice(0, _SAMPLED_ROWS), table.schema)

    def writer(self, out: IO[bytes]) -> Writer:
        return _TableWriter(out, self.table_writer)


@contextmanager
def open_binary(file: SourceFile, end_marker: str, ends: Callable[[bytes], bytes]) -> Iterator[Any]:
    """Open a file for pyarrow, whose errors become `Unreadable`. `ends` gives its last bytes by its first."""
    import pyarrow as pa

    with decoding(file), pa.OSFile(os.fsencode(file.path)) as source:
        head = source.read_at(HEAD_BYTES, 0)
        check_head(file, head, file.format.handler.signature)
        if not source.read_at(8, max(0, source.size() - 8)).endswith(ends(head)):
            cause = f"it is cut short at byte {file.stamp.size:,}: {end_marker} is missing."
            raise unreadable(file, "damage", cause)
        source.seek(0)
        try:
            yield source
        except MemoryError:
            raise
        except (pa.ArrowException, UnicodeDecodeError) as error:
            raise damaged(file, error) from error


class _TableWriter(Writer):
    """Gathers record batches into row groups."""

    def __init__(self, out: IO[bytes], open_sink: Callable[[IO[bytes], Any], Any]) -> None:
        super().__init__(out)
        self.open_sink, self.sink, self.waiting, self.size = open_sink, None, list[Any](), 0

    def copy(self, batch: Batch, span: Span, fields: Fields) -> None:
        for rows, cut_text in batch.rows_in(span):
            table = batch.stored_rows.slice(rows.start, len(rows))
            self._add(table if cut_text is None else _row_with_text(table, fields, cut_text))

    def add_texts(self, texts: Sequence[str], field: str) -> None:
        import pyarrow as pa

        self._add(pa.record_batch({field: pa.array(texts, pa.string())}))

    def add_rows(self, rows: Any) -> None:
        self.waiting.append(rows)
        self._flush()

    def finish(self) -> None:
        if self.waiting:
            self._flush()
        if self.sink:
            self.sink.close()

    def _add(self, table: Any) -> None:
        self.waiting.append(table)
        self.size += table.get_total_buffer_size()
        if self.size >= _ROW_GROUP_BYTES:
            self._flush()

    def _flush(self) -> None:
        import pyarrow as pa

        table, self.waiting, self.size = pa.Table.from_batches(self.waiting), [], 0
        sink = self.sink = self.sink or self.open_sink(self.out, table.schema)
        sink.write_table(table)


def _row_with_text(row: Any, fields: Fields, text: bytes) -> Any:
    import pyarrow as pa

    touched = [name for name in row.column_names if any(f"{f}.".startswith(f"{name}.") for f in fields)]
    record = with_text(row.select(touched).to_pylist()[0], fields, text)
    columns = [
        pa.array([record[name]], column.type) if name in touched else column
        for name, column in zip(row.column_names, row.columns, strict=True)
    ]
    return pa.RecordBatch.from_arrays(columns, schema=row.schema)
