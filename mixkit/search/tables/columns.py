"""Decide which columns of a table of runs are shares."""

import numpy as np

from mixkit.errors import MixkitError
from mixkit.search.tables.table import Table
from mixkit.space import Array
from mixkit.units import listed

_EXACT, _ROUNDED, _TOO_FAR = 1e-9, 0.015, 0.06  # how far the sum of a row's shares lies from 1


def read_shares(table: Table, notes: list[str]) -> tuple[list[str], Array]:
    """Find the domains, and each row's mix. The domains are the columns that add up to 1, or to 100."""
    path, names = table.path, [name for name, column in table.columns.items() if column.is_quantity]
    if len(names) < 2:
        raise MixkitError("has fewer than two columns of shares.", "Give each domain a column.", path=path)
    cells = table.numbers(names, np.arange(len(table.lines)))
    values = np.nan_to_num(cells)
    choices = [(_adding_up(values, total), total) for total in (1, 100)]
    kept, total = min(choices, key=lambda choice: _miss(values[:, choice[0]], choice[1]))
    if _miss(values[:, kept], total) > _TOO_FAR:
        kept, total = list(range(len(names))), 1
    domains, shares = [names[index] for index in kept], values[:, kept] / total
    sums = shares.sum(1)
    for row in np.flatnonzero((abs(sums - 1) > _TOO_FAR) | (shares < 0).any(1)).tolist():
        problem = "a share is negative" if shares[row].min() < 0 else f"the shares add up to {sums[row]:.4g}"
        remedy = (
            "Each row needs shares that add up to 1 or to 100. Give the shares' file before the metrics'."
        )
        raise table.error(row, f": {problem}, over the columns {listed(domains)}.", remedy)
    if others := [
        name for name, column in table.columns.items() if name not in domains and not column.is_key
    ]:
        notes.append(f"{path}: not taken for domains: {listed(others)}.")
    if blank := list(table.lines[np.isnan(cells[:, kept]).any(1)]):
        notes.append(f"{path}: empty shares were read as 0, on line {listed(blank)}.")
    if rescaled := list(table.lines[abs(sums - 1) > _ROUNDED]):
        notes.append(f"{path}: shares were rescaled to add up to 1, on line {listed(rescaled)}.")
    return domains, shares / sums[:, None]


def _miss(values: Array, total: int) -> float:
    return float(np.median(abs(values.sum(1) / total - 1)))


def _adding_up(values: Array, total: int) -> list[int]:
    """Keep the columns that add up to `total`: drop those too large for shares, then those that spoil it."""
    kept = [index for index, column in enumerate(values.T) if np.median(column) <= total]
    while len(kept) > 2:
        sums = values[:, kept].sum(1, keepdims=True)
        now, without = abs(sums / total - 1), abs((sums - values[:, kept]) / total - 1)
        if np.median(now) > _ROUNDED:
            misses = np.median(without, 0)
            spoils = misses.min() < np.median(now) / (1 if np.median(now) > _TOO_FAR else 4)
        else:  # rounding could explain it, unless every row is off by just this column
            misses = without.max(0)
            spoils = misses.min() < _EXACT < now.min() and len(values) > 2
        if not spoils:
            break
        del kept[misses.argmin()]
    return kept
