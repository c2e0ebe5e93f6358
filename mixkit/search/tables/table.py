"""Read a table of runs into typed columns."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mixkit.errors import MixkitError
from mixkit.sheets import FRACTION, MISSING, plain_name, read_sheet
from mixkit.space import Array

Rows = NDArray[np.integer]

_RUN_KEY = re.compile(r"(?:(?:run|trial|job|exp|experiment|mix|mixture)_?)?(?:id|name)|run|trial|experiment")
_ROW_NUMBER = re.compile(r"|unnamed:_\d+|index|idx|row|#")
_SETTING = re.compile(r"_?(?:seed|steps?|epochs?|tokens|lr|learning_rate|runtime|timestamp|total|sum)")
_WITH_UNIT = r"^\D{0,3}\d*[.,]\d+\s*[^\d.,]*$"


@dataclass(frozen=True)
class Column:
    """A column's cells as text and as numbers, and what kind of values it holds."""

    name: str
    text: list[str]
    numbers: list[float | None]
    missing: list[bool]
    is_numeric: bool
    """Numbers with units count, so that they are refused later and not passed over."""
    is_whole: bool
    has_fractions: bool

    @property
    def is_row_number(self) -> bool:
        return bool(_ROW_NUMBER.fullmatch(plain_name(self.name)))

    @property
    def is_key(self) -> bool:
        """Whether it names the runs. Fractions never do: `id` is also the code of Indonesian."""
        is_named_so = self.is_row_number or _RUN_KEY.fullmatch(plain_name(self.name))
        return bool(is_named_so) and not (self.name and self.is_numeric and self.has_fractions)

    @property
    def is_quantity(self) -> bool:
        """Whether it could hold shares or a metric: numbers, and no key or setting such as `seed`."""
        return self.is_numeric and not self.is_key and not _SETTING.fullmatch(plain_name(self.name))


@dataclass(frozen=True)
class Table:
    """The columns of one file, by name. `lines` has each row's line in the file."""

    path: str
    columns: dict[str, Column]
    lines: Rows

    def error(self, row: int, cause: str, remedy: str) -> MixkitError:
        return MixkitError(f"line {self.lines[row]}{cause}", remedy, path=self.path)

    def numbers(self, names: Sequence[str], rows: Rows, allow_missing: bool = False) -> Array:
        """Give these cells as numbers, with NaN for an empty or, if allowed, missing one. Refuses text."""
        for column in map(self.columns.__getitem__, names):
            for row in rows:
                is_gap = column.missing[row] if allow_missing else not column.text[row]
                if column.numbers[row] is None and not is_gap:
                    cause = f", column {column.name!r}: {column.text[row]!r} is not a number."
                    remedy = "Write a bare number such as 0.25, with the column names on one line above."
                    raise self.error(row, cause, remedy)
        return np.ascontiguousarray(np.array([self.columns[name].numbers for name in names], float).T[rows])


def read_table(path: str | os.PathLike[str]) -> Table:
    """Read a CSV file. `12%` is 0.12, and a comma is a decimal mark where no cell has a decimal point."""
    sheet, text, number = read_sheet(path), pl.col("text"), pl.col("numbers")
    has_points = text.str.contains(f"(?i)^(?:{FRACTION.pattern})$").any()
    digits = pl.when(has_points).then(text).otherwise(text.str.replace(",", "."))
    digits = digits.str.replace(r"\s*%$", "").str.normalize("NFKC")  # full-width digits
    value = digits.cast(pl.Float64, strict=False) / pl.when(text.str.ends_with("%")).then(100).otherwise(1)
    looks_numeric = (number.is_not_null() | text.str.contains(_WITH_UNIT)).filter(~pl.col("missing"))
    columns = (
        pl.DataFrame({"name": list(sheet.columns), "text": list(sheet.columns.values())})
        .explode("text")
        .with_columns(
            numbers=pl.when(value.abs() < 1e100).then(value),
            missing=text.str.contains(f"(?i)^(?:{MISSING.pattern})$"),
        )
        .group_by("name", maintain_order=True)
        .agg(
            pl.all(),
            is_numeric=(looks_numeric.head(64).mean() >= 0.5).fill_null(False),
            is_whole=(number % 1 == 0).all(),
            has_fractions=number.is_between(0, 1, closed="none").any(),
        )
    )
    return Table(sheet.path, {row[0]: Column(*row) for row in columns.iter_rows()}, np.array(sheet.lines))
