"""CSV and TSV files. Every cell is a string, and every row must fit the header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Any

from mixkit.corpus.files import SourceFile
from mixkit.corpus.formats.streams import (
    BLOCK_BYTES,
    MAX_DOCUMENT_BYTES,
    not_utf8,
    open_stream,
    too_long,
    unreadable,
)
from mixkit.corpus.names import is_usual
from mixkit.sheets import find_header

_DELIMITERS = {"csv": ",;\t|", "tsv": "\t"}
_NAME_WORDS = 4
_COLUMN_NAME = re.compile(r"(?:[^\W\d][\w.:/()#%-]*(?: [\w.:/()#%-]+){0,3})?")


def rows(file: SourceFile, may_lack_header: bool = False) -> Iterator[list[str]]:
    """The names of the columns, then each row.

    With `may_lack_header`, first cells that do not look like names are a row, and columns are numbered.
    """
    cells = _cells(file)
    first = next(cells, None)
    if first is None:
        return
    names = [cell.strip() for cell in first[1]]
    if may_lack_header and not all(map(_COLUMN_NAME.fullmatch, names)):
        names, cells = [""] * len(names), chain([first], cells)
    elif not any(map(is_usual, names)) and any(len(name.split()) > _NAME_WORDS for name in names):
        cause = f"line {first[0]} looks like a row of text, not like a header."
        raise unreadable(file, "field", cause, "Add a first line that names the columns, one of them `text`.")
    width = max((i + 1 for i, name in enumerate(names) if name), default=len(names))
    names = [name or str(i) for i, name in enumerate(names, 1)]
    if twice := [name for name, times in Counter(names).items() if times > 1]:
        cause = f"line {first[0]} names the column {twice[0]!r} twice."
        raise unreadable(file, "field", cause, "Give each column a name of its own.")
    yield names
    for line, row in cells:
        if len(row) != len(names):
            if len(row) < width or any(row[len(names) :]):
                cause = (
                    f"the row that ends on line {line} has {len(row)} cells, but the header has {len(names)}."
                )
                raise unreadable(
                    file, "damage", cause, "Quote cells that hold the delimiter, or mend the row."
                )
            row = (row + [""] * len(names))[: len(names)]
        yield row


def tables(file: SourceFile) -> Iterator[tuple[Any, int]]:
    import pyarrow as pa

    source = rows(file)
    names = next(source, [])
    while names:
        gathered, size = [], 0
        for row in source:
            gathered.append(row)
            size += sum(map(len, row)) + len(row)
            if size >= BLOCK_BYTES:
                break
        if not gathered:
            return
        columns = [pa.array(column, pa.large_string()) for column in zip(*gathered, strict=True)]
        yield (
            pa.record_batch(columns, names),
            sum(column.buffers()[2].size + len(column) for column in columns),
        )


def _cells(file: SourceFile) -> Iterator[tuple[int, list[str]]]:
    """Each row from the header on, with its last line. Titles above the header and blank lines are passed."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_DOCUMENT_BYTES))
    with open_stream(file) as stream:
        lines = _checked(file, io.TextIOWrapper(stream, "utf-8-sig", "surrogateescape", newline=""))
        head, size = [], 0
        while size < BLOCK_BYTES and (line := next(lines, "")):
            head.append(line)
            size += len(line)
        delimiter, titles = find_header(head, _DELIMITERS[file.format.container], is_usual)
        del head[:titles]
        reader = csv.reader(
            chain(head, lines),
            delimiter=delimiter,
            quoting=csv.QUOTE_MINIMAL if _is_quoted(file, head) else csv.QUOTE_NONE,
            skipinitialspace=bool(head) and 0 < head[0].count(f"{delimiter} ") == head[0].count(delimiter),
            strict=True,
        )
        try:
            yield from (
                (titles + reader.line_num, row) for row in reader if len(row) > 1 or "".join(row).strip()
            )
        except csv.Error as error:
            place = f"the row that ends on line {titles + reader.line_num}"
            if "limit" in str(error):
                raise too_long(file, place) from error
            remedy = "Close each quoted cell, and double the quotes inside it."
            raise unreadable(
                file, "damage", f"{place} is badly quoted or cut short ({error}).", remedy
            ) from error


def _checked(file: SourceFile, text: io.TextIOWrapper) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: text.readline(MAX_DOCUMENT_BYTES), ""), 1):
        if len(line) == MAX_DOCUMENT_BYTES:
            raise too_long(file, f"line {number}")
        try:
            line.encode()
        except UnicodeEncodeError:
            raise not_utf8(file, f"line {number}") from None
        yield line


def _is_quoted(file: SourceFile, head: list[str]) -> bool:
    """Many TSV files quote nothing, and show it by a cell that starts with a quote but goes on after it."""
    if file.format.container == "tsv":
        try:
            for _ in csv.reader(head, delimiter="\t", strict=True):
                pass
        except csv.Error as error:
            return "end of data" in str(error)
    return True
