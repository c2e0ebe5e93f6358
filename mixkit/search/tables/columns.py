"""Which columns of a table of runs are shares, which are metrics, and which only name the run."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

import numpy as np

from mixkit.errors import MixkitError, suggest
from mixkit.search.space import Array
from mixkit.sheets import Sheet, is_missing, plain_name
from mixkit.units import listed

_RUN_KEY = re.compile(r"(?:(?:run|trial|job|exp|experiment|mix|mixture)_?)?(?:id|name)|run|trial|experiment")
_ROW_NUMBER = re.compile(r"|unnamed:_\d+|index|idx|row|#")
_BOOKKEEPING = re.compile(r"_?(?:seed|steps?|epochs?|tokens|lr|learning_rate|runtime|timestamp|total|sum)")
_WITH_UNIT = re.compile(r"\D{0,3}\d*[.,]\d+\s*[^\d.,]*")
_EXACT, _ROUNDED, _TOO_FAR = 1e-9, 0.015, 0.06  # how far a row's shares lie from 1


def is_row_number(name: str) -> bool:
    return bool(_ROW_NUMBER.fullmatch(plain_name(name)))


def is_key(sheet: Sheet, name: str) -> bool:
    """A column of fractions is no key, whatever its name: `id` is also the code of Indonesian."""
    is_named_so = is_row_number(name) or _RUN_KEY.fullmatch(plain_name(name))
    values = map(sheet.parse, sheet.columns[name])
    return bool(is_named_so) and not (
        name and is_numeric(sheet, name) and any(0 < (v or 0) < 1 for v in values)
    )


def is_numeric(sheet: Sheet, name: str) -> bool:
    """Numbers with units count, so that they are refused later and not passed over."""
    cells = [cell for cell in sheet.columns[name] if not is_missing(cell)]
    numbers = sum(sheet.parse(cell) is not None or bool(_WITH_UNIT.fullmatch(cell)) for cell in cells[:64])
    return 2 * numbers >= len(cells[:64]) > 0


def matching(patterns: Sequence[str], names: Sequence[str], place: str) -> list[str]:
    """The names that the patterns give exactly, in another letter case, or with `*` and `?`."""
    found: set[str] = set()
    for pattern in patterns:
        loose = [name for name in names if fnmatchcase(plain_name(name), plain_name(pattern))]
        if pattern not in names and not loose:
            raise MixkitError(f"{place}: has no metric {pattern!r}. {suggest(pattern, names)}")
        found.update([pattern] if pattern in names else loose)
    return [name for name in names if name in found]


def read_shares(sheet: Sheet, notes: list[str]) -> tuple[list[str], Array]:
    """The domains, and each row's mix. The domains are the columns that add up to 1, or to 100."""
    numeric = [name for name in sheet.columns if name and is_numeric(sheet, name)]
    names = [
        name for name in numeric if not is_key(sheet, name) and not _BOOKKEEPING.fullmatch(plain_name(name))
    ]
    if len(names) < 2:
        raise MixkitError(f"{sheet.path}: has fewer than two columns of shares. Give each domain a column.")
    rows = range(len(sheet.lines))
    values = np.array([[sheet.number(n, row) if sheet.columns[n][row] else 0 for n in names] for row in rows])
    kept, whole = min(
        ((_adding_up(values, w), w) for w in (1, 100)), key=lambda of: _miss(values[:, of[0]], of[1])
    )
    if _miss(values[:, kept], whole) > _TOO_FAR:
        kept, whole = list(range(len(names))), 1
    domains, shares = [names[index] for index in kept], values[:, kept] / whole
    sums = shares.sum(1)
    for row in np.flatnonzero((abs(sums - 1) > _TOO_FAR) | (shares < 0).any(1))[:1]:
        problem = "a share is negative" if shares[row].min() < 0 else f"the shares add up to {sums[row]:.4g}"
        raise MixkitError(
            f"{sheet.place(row)}: {problem}, over the columns {listed(domains)}. Each row needs a share for "
            "every domain, adding up to 1 or to 100. The file of shares comes before the file of metrics."
        )
    if others := [name for name in sheet.columns if name not in domains and not is_key(sheet, name)]:
        notes.append(f"{sheet.path}: not taken for domains: {listed(others)}.")
    if blank := [sheet.lines[row] for row in rows if not all(sheet.columns[name][row] for name in domains)]:
        notes.append(f"{sheet.path}: empty shares were read as 0, on line {listed(blank)}.")
    if rescaled := [sheet.lines[row] for row in np.flatnonzero(abs(sums - 1) > _ROUNDED)]:
        notes.append(f"{sheet.path}: shares were rescaled to add up to 1, on line {listed(rescaled)}.")
    return domains, shares / sums[:, None]


def _miss(values: Array, whole: int) -> float:
    return float(np.median(abs(values.sum(1) / whole - 1)))


def _adding_up(values: Array, whole: int) -> list[int]:
    """The columns that are left once those too large to be shares, and those that spoil the sum, are gone."""
    kept = [index for index, column in enumerate(values.T) if np.median(column) <= whole]
    while len(kept) > 2:
        sums = values[:, kept].sum(1, keepdims=True)
        now, without = abs(sums / whole - 1), abs((sums - values[:, kept]) / whole - 1)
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


def metric_names(sheet: Sheet, notes: list[str], shares: Sequence[str] = ()) -> list[str]:
    """Every column that could be a loss: not a key, a count, text, one of `shares`, or mostly empty."""

    def is_metric(name: str) -> bool:
        values = [value for cell in sheet.columns[name] if (value := sheet.parse(cell)) is not None]
        present = sum(not is_missing(cell) for cell in sheet.columns[name])
        is_count = bool(values) and all(value.is_integer() for value in values)
        is_named_so = _BOOKKEEPING.fullmatch(plain_name(name))
        return is_numeric(sheet, name) and 2 * present > len(sheet.lines) and not is_count and not is_named_so

    columns = [name for name in sheet.columns if not is_key(sheet, name) and name not in shares]
    metrics = list(filter(is_metric, columns))
    if not metrics:
        raise MixkitError(f"{sheet.path}: no column looks like a loss. Name the metrics with --metric.")
    if others := [name for name in columns if name not in metrics]:
        notes.append(f"{sheet.path}: not taken for metrics unless --metric names them: {listed(others)}.")
    return metrics
