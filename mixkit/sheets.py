"""Read small CSV tables as scripts and spreadsheets save them, and find the header of any CSV file."""

import csv
import io
import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mixkit.errors import MixkitError
from mixkit.units import format_size

MAX_BYTES = 64_000_000
_HEAD_LINES = 200
_TITLE_ROWS = 20
_NUMBER = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)\s*(%?)", re.IGNORECASE)
FRACTION = re.compile(r"[+-]?\d*\.\d+(?:e[+-]?\d+)?", re.IGNORECASE)
MISSING = re.compile(r"|-+|[+-]?(?:nan|inf|infinity)|n/?a|none|null|#n/a", re.IGNORECASE)

_Row = tuple[int, list[str]]
"""The line on which a row starts, and its stripped cells."""


def plain_name(name: str) -> str:
    """Return a column's name without its letter case, and with spaces and underscores alike."""
    return re.sub(r"[\s_]+", "_", name.strip().casefold())


def is_missing(cell: str) -> bool:
    """Say whether a cell is empty, or spells a missing value such as `N/A` or `NaN`."""
    return bool(MISSING.fullmatch(cell))


@dataclass(frozen=True)
class Sheet:
    """A table as stripped cells by column. A nameless column is called "". `lines` has each row's line."""

    path: str
    columns: dict[str, list[str]]
    lines: list[int]


def read_sheet(path: str | os.PathLike[str]) -> Sheet:
    """Read a table, less the titles above its header, blank rows, and empty columns without a name."""
    rows = _read_rows(os.fspath(path))
    if len(rows) < 2:
        raise MixkitError(
            "holds no rows.", "It needs a line of column names, then a line for each row.", path=path
        )
    (first, names), *body = rows
    if all(map(_NUMBER.fullmatch, names[1:])) and any(map(FRACTION.fullmatch, names)):
        raise MixkitError(f"{path}, line {first}: these are numbers.", "Put the column names above them.")
    width = len(names)
    while not names[width - 1] and not all(any(cells[width - 1 : width]) for _, cells in body):
        width -= 1
    for line, cells in body:
        if len(cells) < width or any(cells[width:]):
            raise MixkitError(
                f"{path}, line {line}: has {len(cells)} cells, but line {first} names {width} columns.",
                "Fix or remove the row, name every column, and quote cells that hold the separator.",
            )
    columns: dict[str, list[str]] = {}
    for index, name in enumerate(names[:width]):
        cells = [row[index] for _, row in body]
        if name or any(cells):
            if name in columns:
                raise MixkitError(f"{path}, line {first}: two columns are named {name!r}.", "Rename one.")
            columns[name] = cells
    return Sheet(os.fspath(path), columns, [line for line, _ in body])


def _read_rows(path: str) -> list[_Row]:
    """Read the rows that are not blank, from the header on."""
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read(MAX_BYTES + 1)
        if len(text) > MAX_BYTES:
            cause = f"is larger than {format_size(MAX_BYTES)}."
            raise MixkitError(cause, "Give a table of results.", path=path)
        lines = io.StringIO(text).readlines()
        delimiter, titles = find_header(lines)
        return [row for row in _split(lines, delimiter) if row[0] > titles]
    except OSError as error:
        raise MixkitError(f"{error.strerror}.", "Give the path of a CSV file.", path=path) from error
    except (UnicodeDecodeError, csv.Error) as error:
        raise MixkitError(
            f"not a CSV file in UTF-8 ({error}).", "Save it as CSV UTF-8.", path=path
        ) from error


def find_header(
    lines: Sequence[str], delimiters: str = "\t;,", is_known: Callable[[str], bool] | None = None
) -> tuple[str, int]:
    """Find a CSV file's delimiter, and the number of title lines above its header.

    The delimiter is the one that splits the header and gives the most rows of one width. The header is the
    first row that fills half as many cells as the widest. Rows of text can look like anything, so with
    `is_known`, titles (one cell, or a comment) give way only to a row that names a known column.
    """

    def header(rows: list[_Row]) -> _Row:
        if is_known is None:
            filled = [sum(map(bool, cells)) for _, cells in rows]
            return next(row for row, cells in zip(rows, filled, strict=True) if 2 * cells >= max(filled))
        for line, cells in rows[:_TITLE_ROWS]:
            if any(map(is_known, cells)):
                return line, cells
            if any(cells[1:]) and not cells[0].startswith(("#", "sep=")):
                break
        return rows[0]

    def fit(delimiter: str) -> tuple[int, int]:
        rows = _split(lines[:_HEAD_LINES], delimiter)
        first, names = header(rows) if rows else (1, [])
        widths = Counter(len(cells) for line, cells in rows if line >= first and len(cells) > 1)
        return max(widths.values()) if names[1:] else 0, first - 1

    fits = {delimiter: fit(delimiter) for delimiter in delimiters}
    best = max(fits, key=lambda delimiter: fits[delimiter][0])
    return best, fits[best][1]


def _split(lines: Sequence[str], delimiter: str) -> list[_Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows, line = [], 1
    for row in reader:
        if any(cells := [cell.strip() for cell in row]) and not cells[0].startswith("```"):
            rows.append((line, cells))
        line = reader.line_num + 1
    return rows


def match_names(columns: Sequence[str], domains: Sequence[str]) -> dict[str, str]:
    """Find the domain that each column names: as it is, in another case, or after a prefix that all have."""
    known = {plain_name(name): name for name in domains} | {name: name for name in domains}
    prefix = re.sub(r"[^\W_]*$", "", os.path.commonprefix(list(columns)))  # noqa: RUF071
    spellings = {name: (name, plain_name(name), plain_name(name.removeprefix(prefix))) for name in columns}
    found = {name: next(filter(None, map(known.get, each)), None) for name, each in spellings.items()}
    return {name: domain for name, domain in found.items() if domain}
