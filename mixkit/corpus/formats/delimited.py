"""Read and write CSV and TSV files. Every cell is a string, and every row must fit the header."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import IO, Any

from mixkit.corpus.batch import Span
from mixkit.corpus.files import SourceFile
from mixkit.corpus.formats.compression import BUFFER_BYTES
from mixkit.corpus.formats.opening import open_stream
from mixkit.corpus.formats.problems import MAX_DOCUMENT_BYTES, not_utf8, too_long, unreadable
from mixkit.corpus.formats.tables import TableHandler, Tables
from mixkit.corpus.names import Record, is_usual
from mixkit.sheets import find_header

_NAME_WORDS = 4
_COLUMN_NAME = re.compile(r"(?:[^\W\d][\w.:/()#%-]*(?: [\w.:/()#%-]+){0,3})?")


class Csv(TableHandler):
    """Quoted cells under a header, below any title lines."""

    name = "csv"
    endings = ("csv",)
    read_cost = 15
    has_types = False
    datasets_builder: str | None = "csv"
    delimiters = ",;\t|"
    """The first is the one that is written."""

    def tables(self, file: SourceFile, on_disk: Span | None = None) -> Tables:
        import pyarrow as pa

        source = self._rows(file)
        names = next(source, [])
        while rows := _take_buffer(source):
            columns = [pa.array(column, pa.large_string()) for column in zip(*rows, strict=True)]
            yield pa.record_batch(columns, names), sum(each.buffers()[2].size + len(each) for each in columns)

    def table_writer(self, out: IO[bytes], schema: Any) -> Any:
        return _CsvSink(out, self.delimiters[0], schema.names)

    def records(self, file: SourceFile) -> Iterator[Record]:
        """Read each row that has a filled cell. The file may lack a header, as many eval sets do."""
        rows = self._rows(file, may_lack_header=True)
        names = next(rows, [])
        return (dict(zip(names, row, strict=True)) for row in rows if any(row))

    def _rows(self, file: SourceFile, may_lack_header: bool = False) -> Iterator[list[str]]:
        """Yield the names of the columns, then each row.

        With `may_lack_header`, first cells that do not look like names are a row, and columns are numbered.
        """
        cells = self._cells(file)
        first = next(cells, None)
        if first is None:
            return
        names = [cell.strip() for cell in first[1]]
        if may_lack_header and not all(map(_COLUMN_NAME.fullmatch, names)):
            names, cells = [""] * len(names), chain([first], cells)
        elif not any(map(is_usual, names)) and any(len(name.split()) > _NAME_WORDS for name in names):
            cause = f"line {first[0]} looks like a row of text, not like a header."
            raise unreadable(
                file, "field", cause, "Add a first line that names the columns, one of them `text`."
            )
        width = max((i + 1 for i, name in enumerate(names) if name), default=len(names))
        names = [name or str(i) for i, name in enumerate(names, 1)]
        if twice := [name for name, times in Counter(names).items() if times > 1]:
            cause = f"line {first[0]} names the column {twice[0]!r} twice."
            raise unreadable(file, "field", cause, "Give each column a name of its own.")
        yield names
        for line, row in cells:
            if len(row) < width or any(row[len(names) :]):
                cause = (
                    f"the row that ends on line {line} has {len(row)} cells, but the header has {len(names)}."
                )
                raise unreadable(
                    file, "damage", cause, "Quote cells that hold the delimiter, or fix the row."
                )
            yield row if len(row) == len(names) else (row + [""] * len(names))[: len(names)]

    def _cells(self, file: SourceFile) -> Iterator[tuple[int, list[str]]]:
        """Yield each row that is not blank, from the header on, with its last line."""
        csv.field_size_limit(max(csv.field_size_limit(), MAX_DOCUMENT_BYTES))
        row_size = 0

        def checked_lines(text: io.TextIOWrapper) -> Iterator[str]:
            nonlocal row_size
            for number, line in enumerate(iter(lambda: text.readline(MAX_DOCUMENT_BYTES), ""), 1):
                if (row_size := row_size + len(line)) >= MAX_DOCUMENT_BYTES:
                    raise too_long(file, f"the row that reaches line {number}")
                try:
                    line.encode()
                except UnicodeEncodeError:
                    raise not_utf8(file, f"line {number}") from None
                yield line

        with open_stream(file) as stream:
            lines = checked_lines(io.TextIOWrapper(stream, "utf-8-sig", "surrogateescape", newline=""))
            head = []
            while row_size < BUFFER_BYTES and (line := next(lines, "")):
                head.append(line)
            delimiter, titles = find_header(head, self.delimiters, is_usual)
            del head[:titles]
            reader = csv.reader(
                chain(head, lines),
                delimiter=delimiter,
                quoting=csv.QUOTE_MINIMAL if self._is_quoted(head) else csv.QUOTE_NONE,
                skipinitialspace=bool(head)
                and 0 < head[0].count(f"{delimiter} ") == head[0].count(delimiter),
                strict=True,
            )
            try:
                for row in reader:
                    row_size = 0
                    if len(row) > 1 or "".join(row).strip():
                        yield titles + reader.line_num, row
            except csv.Error as error:
                cause = f"the row that ends on line {titles + reader.line_num} is badly quoted or cut short"
                remedy = "Close each quoted cell, and double the quotes inside it."
                raise unreadable(file, "damage", f"{cause} ({error}).", remedy) from error

    def _is_quoted(self, head: list[str]) -> bool:
        return True


class Tsv(Csv):
    """Cells between tabs, quoted or not."""

    name = "tsv"
    endings = ("tsv",)
    datasets_builder = None
    delimiters = "\t"

    def _is_quoted(self, head: list[str]) -> bool:
        """Say no where a cell starts with a quote but goes on after it, as in a file that quotes nothing."""
        lines = iter([*head, ""])
        try:
            list(csv.reader(lines, delimiter="\t", strict=True))
        except csv.Error:
            return next(lines, None) is None  # the head merely ends inside a quoted cell
        return True


def _take_buffer(rows: Iterator[list[str]]) -> list[list[str]]:
    taken, size = [], 0
    while size < BUFFER_BYTES and (row := next(rows, None)):
        taken.append(row)
        size += sum(map(len, row)) + len(row)
    return taken


class _CsvSink:
    """Writes tables as Python does, quoting only the cells that need it."""

    def __init__(self, out: IO[bytes], delimiter: str, names: list[str]) -> None:
        self.rows = csv.writer(codecs.getwriter("utf-8")(out), delimiter=delimiter)
        self.rows.writerow(names)

    def write_table(self, table: Any) -> None:
        self.rows.writerows(zip(*(column.to_pylist() for column in table.columns), strict=True))

    def close(self) -> None:
        """Do nothing, since a CSV file has no footer."""
