"""Find the size of each run in tables that hold runs of several sizes."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress

import numpy as np

from mixkit.errors import MixkitError, suggest
from mixkit.search.tables.table import Rows, Table
from mixkit.sheets import plain_name
from mixkit.space import Array
from mixkit.units import listed, parse_count

_SIZE = re.compile(
    r"(?:(?:n|num|model|train|training|total|max)_?)?(?:size|params|parameters|tokens|steps|flops)"
    r"(?:_?\(?(?:[kmbt]|millions|billions|seen)\)?)?"
)
_THOUSANDS = re.compile(r"\d{1,3}(?:(?:\.\d{3}){2,}|(?:[\s']\d{3})+)")
_APART = 1.3  # sizes that are closer than this factor are one


def read_sizes(
    tables: Sequence[tuple[Table, Rows]], named: str | None, domains: Collection[str]
) -> tuple[str, Array] | None:
    """Give the name of the column of sizes, and each run's. Unless it is `named`, it must hold several.

    Two such columns, as of parameters and of tokens, must tell the same runs apart.
    """
    found: dict[str, Array] = {}
    for table, rows in tables:
        for name in table.columns:
            if name == named or (not named and name not in domains and _SIZE.fullmatch(plain_name(name))):
                sizes = np.array([_size(table, name, row) for row in rows])
                is_size = (sizes > 0) & np.isfinite(sizes)
                words = {table.columns[name].text[row] for row in rows[~is_size]} - {"", None}
                if not named and len(np.unique(_joined(sizes[is_size]))) < 2 and len(words) < 2:
                    continue
                for row in rows[~is_size]:
                    cause = f", column {name!r}: {table.columns[name].text[row]!r} is no size."
                    raise table.error(row, cause, "Write it like 60M or 1e9.")
                found.setdefault(name, _joined(sizes))
    if found:
        name, sizes = next(iter(found.items()))
        if len(np.unique(np.column_stack(list(found.values())), axis=0)) > len(np.unique(sizes)):
            cause = f"the columns {listed(list(found))} each give a size, and group the runs in other ways."
            raise MixkitError(cause, "Name the one to use, or add one such as flops.", setting="size_column")
        return name, sizes
    if named:
        columns = [name for table, _ in tables for name in table.columns]
        raise MixkitError(
            f"no table has the column {named!r}.", suggest(named, columns), setting="size_column"
        )
    return None


def _size(table: Table, name: str, row: int) -> float:
    column = table.columns[name]
    return column.numbers[row] or typed_size(column.text[row] or "")


def typed_size(typed: str) -> float:
    """Read a size such as `60M`, `1e9` or `0.5`. Anything else is NaN."""
    typed = re.sub(r"\D", "", typed) if _THOUSANDS.fullmatch(typed.strip()) else typed
    with suppress(MixkitError):
        return float(parse_count(typed))
    with suppress(ValueError):
        return size if np.isfinite(size := float(typed)) else np.nan
    return np.nan


def _joined(sizes: Array) -> Array:
    """Give each size the least of those that it is not `_APART` from."""
    kept: list[float] = []
    for size in np.unique(sizes).tolist():
        if not kept or size >= _APART * kept[-1]:
            kept.append(size)
    return np.array(kept)[np.searchsorted(kept, sizes, "right") - 1]
