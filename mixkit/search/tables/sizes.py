"""Find the size of each run in tables that hold runs of several sizes."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from mixkit.errors import MixkitError, suggest
from mixkit.search.tables.table import Rows, Table
from mixkit.sheets import plain_name
from mixkit.space import Array
from mixkit.units import parse_count

_SIZE = re.compile(
    r"(?:(?:n|num|model|train|training|total)_?)?(?:size|params|parameters|tokens|steps|flops)"
)
_APART = 1.3  # sizes that are closer than this factor are one


def read_sizes(
    tables: Sequence[tuple[Table, Rows]], named: str | None, domains: Collection[str]
) -> tuple[str, Array] | None:
    """Give the name of the column of sizes, and each run's. Unless it is `named`, it must hold several."""
    for table, rows in tables:
        for name in table.columns:
            if name == named or (not named and name not in domains and _SIZE.fullmatch(plain_name(name))):
                sizes = np.array([_size(table, name, row) for row in rows])
                for row in rows[~(sizes > 0)] if named else ():
                    cause = f", column {name!r}: {table.columns[name].text[row]!r} is no size."
                    raise table.error(row, cause, "Write it like 60M or 1e9.")
                if (sizes > 0).all() and (np.ptp(sizes := _joined(sizes)) or named):
                    return name, sizes
    if named:
        columns = [name for table, _ in tables for name in table.columns]
        raise MixkitError(
            f"no table has the column {named!r}.", suggest(named, columns), setting="size_column"
        )
    return None


def _size(table: Table, name: str, row: int) -> float:
    column = table.columns[name]
    try:
        return column.numbers[row] or parse_count(column.text[row])
    except MixkitError:
        return np.nan


def _joined(sizes: Array) -> Array:
    """Give each size the least of those that it is not `_APART` from."""
    kept: list[float] = []
    for size in np.unique(sizes).tolist():
        if not kept or size >= _APART * kept[-1]:
            kept.append(size)
    return np.array(kept)[np.searchsorted(kept, sizes, "right") - 1]
