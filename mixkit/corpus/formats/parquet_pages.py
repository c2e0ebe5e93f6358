"""Entering a huge Parquet row group at one of its pages, which pyarrow cannot do by itself.

pandas and pyarrow write up to a million rows as one row group, so a file of gigabytes often has only one.
Its pages are found by their headers, and pyarrow is then shown the file with the earlier pages cut out.
"""

import io
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from mixkit.corpus.files import SourceFile
from mixkit.corpus.formats.columnar import group_start, open_parquet, text_columns
from mixkit.corpus.formats.streams import unreadable

HUGE_BYTES = 1 << 25

_BATCH_BYTES = 1 << 16
_UNCOMPRESSED_SIZE, _COMPRESSED_SIZE, _DATA_PAGE, _DATA_PAGE_V2, _VALUES = 2, 3, 5, 8, 1
_INTEGERS, _BINARY, _STRUCT = (4, 5, 6), 8, 12


class Page(NamedTuple):
    start: int
    rows: int
    """0 for the dictionary."""
    stored_bytes: int


def _varint(stream: IO[bytes]) -> int:
    value = shift = 0
    while (byte := stream.read(1)[0]) >= 0x80:
        value, shift = value | (byte & 0x7F) << shift, shift + 7
    return value | byte << shift


def _struct(stream: IO[bytes]) -> dict[int, Any]:
    """The integers and structs of a page header, in Thrift's compact protocol, by field number."""
    fields: dict[int, Any] = {}
    number = 0
    while byte := stream.read(1)[0]:
        number, kind = number + (byte >> 4) if byte >> 4 else _varint(stream) >> 1, byte & 0xF
        if kind in _INTEGERS:
            fields[number] = _varint(stream) >> 1
        elif kind == _STRUCT:
            fields[number] = _struct(stream)
        elif kind == _BINARY:
            stream.seek(_varint(stream), io.SEEK_CUR)
    return fields


def pages(file: SourceFile, parquet: Any, index: int) -> list[Page]:
    """The pages of a row group's text. None unless it is huge, and is one column with one value a row."""
    columns = text_columns(file, parquet)
    if len(columns) != 1 or parquet.metadata.schema.column(columns[0]).max_repetition_level:
        return []
    chunk = parquet.metadata.row_group(index).column(columns[0])
    if chunk.total_uncompressed_size < HUGE_BYTES:
        return []
    found, first = [], chunk.dictionary_page_offset or chunk.data_page_offset
    with open(file.path, "rb", 1024) as stream:
        position = stream.seek(first)
        try:
            while position < first + chunk.total_compressed_size:
                header = _struct(stream)
                rows = header.get(_DATA_PAGE, header.get(_DATA_PAGE_V2, {})).get(_VALUES, 0)
                found.append(Page(position, rows, header[_UNCOMPRESSED_SIZE]))
                position = stream.seek(header[_COMPRESSED_SIZE], io.SEEK_CUR)
        except (LookupError, AttributeError, TypeError, ValueError, RecursionError) as error:
            raise unreadable(file, "damage", f"the page header at byte {position:,} is damaged.") from error
    return found


class _WithoutPages(io.FileIO):
    """The file as if the bytes from `start` to `stop` were not there, padded to its length."""

    def __init__(self, path: str, start: int, stop: int) -> None:
        super().__init__(path)
        self.start, self.stop = start, stop

    def read(self, size: int | None = -1, /) -> bytes:
        position, size = self.tell(), size or 0
        data = super().read(max(0, min(size, self.start - position)))
        self.seek(max(position, self.start) + self.stop - self.start)
        data += super().read(size - len(data))
        self.seek(position + size)
        return data.ljust(size, b"\0")


def rest_of_group(file: SourceFile, position: int) -> Iterator[tuple[Any, int]]:
    """If one of `pages` starts at `position`, the text from there to nearly the end of its row group."""
    with open_parquet(file) as parquet:
        groups = (i for i in range(parquet.num_row_groups) if parquet.metadata.row_group(i).num_rows)
        index = max((i for i in groups if group_start(parquet.metadata.row_group(i)) <= position), default=0)
        data_pages = [page for page in pages(file, parquet, index) if page.rows]
        later = [page for page in data_pages[1:] if page.start >= position]
        if not later or later[0].start != position:
            return
        rows = sum(page.rows for page in later)
        step = min(1024, rows * _BATCH_BYTES // sum(page.stored_bytes for page in later) + 1)
        with _WithoutPages(file.path, data_pages[0].start, position) as source:
            shown = pq.ParquetFile(
                pa.PythonFile(source, "r"),
                metadata=parquet.metadata,
                buffer_size=_BATCH_BYTES,
                pre_buffer=False,
            )
            batches = shown.reader.iter_batches(step, [index], text_columns(file, parquet), use_threads=False)
            for _ in range((rows - 1) // step):  # the footer promises more rows than are left
                yield next(batches), 0
