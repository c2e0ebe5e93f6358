"""Writing stretches of blocks to a file, in the source's own format or as bare text in another."""

import csv
import io
import json
from collections.abc import Iterator
from typing import IO, Any, Protocol

import msgspec
import numpy as np

from mixkit.corpus.batch import Batch, Block, Span
from mixkit.corpus.files import SourceFile
from mixkit.corpus.formats.detection import Container
from mixkit.corpus.formats.plain import LINE_BYTES
from mixkit.corpus.formats.streams import unreadable
from mixkit.corpus.names import with_text

CONVERTED_FIELD = "text"
_ROW_GROUP_BYTES = 1 << 24


class Writer(Protocol):
    def write(self, block: Block, span: Span) -> None:
        """`span` lies in the block's data."""

    def finish(self) -> None: ...


def writer(file: SourceFile, out: IO[bytes], convert_to: Container | None) -> Writer:
    if convert_to == "text" or (file.plain and not convert_to):
        return _Text(out)
    if convert_to:
        return _Converted(file, out, convert_to)
    container = file.format.container
    return (
        _JsonRows(file, out) if container in ("jsonl", "json") else _TableRows(file, _Tables(out, container))
    )


def _rows(batch: Batch, span: Span) -> Iterator[range | tuple[int, bytes]]:
    """Runs of whole rows, and each row that is cut, with its text less the byte that its newline replaces."""
    first = int(np.searchsorted(batch.offsets, span.start))
    last = int(np.searchsorted(batch.offsets, span.stop, "right")) - 1

    def part(row: int, start: int, stop: int) -> tuple[int, bytes]:
        if stop - start < 2 or batch.data[stop - 1] >= 128:
            raise ValueError(f"text offsets {batch.start + start} to {batch.start + stop} cannot be a row")
        return row, batch.data[start : stop - 1].tobytes()

    if first > last:
        yield part(last, *span)
        return
    if span.start < batch.offsets[first]:
        yield part(first - 1, span.start, batch.offsets[first])
    if first < last:
        yield range(first, last)
    if batch.offsets[last] < span.stop:
        yield part(last, batch.offsets[last], span.stop)


class _Text:
    def __init__(self, out: IO[bytes]) -> None:
        self.out = out

    def write(self, block: Block, span: Span) -> None:
        self.out.write(block.batch.data.data[span.start : span.stop])

    def finish(self) -> None:
        """Nothing is held back."""


class _JsonRows:
    """Whole rows are copied byte for byte."""

    def __init__(self, file: SourceFile, out: IO[bytes]) -> None:
        self.fields, self.out = file.reading.fields, out
        self.closing = b""

    def write(self, block: Block, span: Span) -> None:
        from mixkit.corpus.formats.json_kernels import ARRAY, VALUES
        from mixkit.corpus.formats.json_rows import decode

        stored = block.source
        for rows in _rows(block.batch, span):
            if not isinstance(rows, range):
                record = with_text(decode(stored[rows[0]]), self.fields, rows[1].decode())
                written = json.dumps(record, ensure_ascii=False).encode(errors="backslashreplace")
            elif stored.layout == VALUES:
                written = b"\n".join(bytes(stored[row]).replace(b"\n", b" ") for row in rows)
            else:
                written = stored.buffer.data[stored.starts[rows[0]] : stored.stops[rows[-1]]]
            if stored.layout == ARRAY:
                self.out.write(b"," if self.closing else b"[\n")
                self.closing = b"]\n"
            self.out.write(written)
            self.out.write(b"\n")

    def finish(self) -> None:
        self.out.write(self.closing)


class _Tables:
    """Record batches to a Parquet, Arrow, CSV or TSV file."""

    def __init__(self, out: IO[bytes], container: Container) -> None:
        self.out, self.container = out, container
        self.waiting: list[Any] = []
        self.size = 0
        self.sink: Any = None

    def add(self, table: Any) -> None:
        self.waiting.append(table)
        self.size += table.get_total_buffer_size()
        if self.size >= _ROW_GROUP_BYTES:
            self._flush()

    def _flush(self) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        table = pa.Table.from_batches(self.waiting)
        self.waiting, self.size = [], 0
        if self.container in ("csv", "tsv"):
            text = io.StringIO()
            rows = csv.writer(text, delimiter="," if self.container == "csv" else "\t")
            rows.writerows([] if self.out.tell() else [table.column_names])
            rows.writerows(zip(*(column.to_pylist() for column in table.columns), strict=True))
            self.out.write(text.getvalue().encode())
            return
        opener = pq.ParquetWriter if self.container == "parquet" else pa.ipc.new_stream
        self.sink = self.sink or opener(self.out, table.schema)
        self.sink.write_table(table)

    def finish(self) -> None:
        if self.waiting:
            self._flush()
        if self.sink:
            self.sink.close()


class _TableRows:
    def __init__(self, file: SourceFile, tables: _Tables) -> None:
        self.fields, self.tables, self.finish = file.reading.fields, tables, tables.finish

    def write(self, block: Block, span: Span) -> None:
        for rows in _rows(block.batch, span):
            if isinstance(rows, range):
                self.tables.add(block.source.slice(rows.start, len(rows)))
            else:
                self.tables.add(self._rewritten(block.source.slice(rows[0], 1), rows[1]))

    def _rewritten(self, row: Any, text: bytes) -> Any:
        import pyarrow as pa

        touched = [
            name for name in row.column_names if any(f"{f}.".startswith(f"{name}.") for f in self.fields)
        ]
        record = with_text(row.select(touched).to_pylist()[0], self.fields, text)
        columns = [
            pa.array([record[name]], column.type) if name in touched else column
            for name, column in zip(row.column_names, row.columns, strict=True)
        ]
        return pa.RecordBatch.from_arrays(columns, schema=row.schema)


class _Converted:
    """Each document as a row with one field. A long plain document becomes several rows, cut at lines."""

    def __init__(self, file: SourceFile, out: IO[bytes], container: Container) -> None:
        self.file, self.out = file, out
        self.tables = None if container in ("jsonl", "json") else _Tables(out, container)
        self.held = bytearray()

    def write(self, block: Block, span: Span) -> None:
        data, offsets = block.batch.data.data, block.batch.offsets
        if self.file.plain:
            if len(self.held) >= LINE_BYTES:
                self._release()
            self.held += data[span.start : span.stop]
            return
        texts: list[bytes | memoryview] = []
        for rows in _rows(block.batch, span):
            texts += (
                (data[offsets[i] : offsets[i + 1] - 1] for i in rows) if isinstance(rows, range) else rows[1:]
            )
        self._add(texts)

    def _release(self) -> None:
        self._add([bytes(self.held).removesuffix(b"\n")])
        self.held.clear()

    def _add(self, texts: list[bytes | memoryview]) -> None:
        try:
            records = [{CONVERTED_FIELD: str(text, "utf-8")} for text in texts]
        except UnicodeDecodeError as error:
            near = bytes(error.object[max(0, error.start - 20) : error.end + 20])
            cause = f"it is not UTF-8 near {near!r}, so its text cannot be written as rows."
            raise unreadable(
                self.file, "format", cause, "Convert it to UTF-8, or use --format text."
            ) from None
        if self.tables:
            import pyarrow as pa

            self.tables.add(pa.RecordBatch.from_pylist(records))
        else:
            self.out.write(msgspec.json.Encoder().encode_lines(records))

    def finish(self) -> None:
        if self.held:
            self._release()
        if self.tables:
            self.tables.finish()
