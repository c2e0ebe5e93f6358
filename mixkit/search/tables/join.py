"""Pair the rows of a table of shares with those of a table of metrics."""

import re

import numpy as np
import polars as pl

from mixkit.errors import MixkitError
from mixkit.search.tables.table import Column, Rows, Table
from mixkit.sheets import plain_name
from mixkit.units import count, listed


def join(left: Table, right: Table, notes: list[str]) -> tuple[Rows, Rows]:
    """Find each run's row in both tables. Shared columns join the key, best first, until it is unique."""
    shared, both = _shared_keys(left, right), f"{left.path} and {right.path}"
    only_numbered = len(left.lines) == len(right.lines) and _is_numbered(left) and _is_numbered(right)
    if not shared:
        if not only_numbered:
            raise MixkitError(f"{both} share no column that names each run.", "Give both a column named run.")
        notes.append("The tables share no column that names each run, so their rows were paired in order.")
        return np.arange(len(left.lines)), np.arange(len(left.lines))
    for used in range(1, len(shared) + 1):
        ours, theirs = (_keys(*columns) for columns in zip(*shared[:used], strict=True))
        if ours["key"].is_unique().all() and theirs["key"].is_unique().all():
            break
    for table, keys in ((left, ours), (right, theirs)):
        for row, key in keys.filter(~pl.col("key").is_first_distinct()).iter_rows():
            cause = f": the run {key!r} is also on line {table.lines[keys['key'].to_list().index(key)]}."
            raise table.error(row, cause, "Keep one row for each run, and give a repeat a name of its own.")
    pairs, firsts = ours.join(theirs, "key", maintain_order="left"), (ours["key"][0], theirs["key"][0])
    if pairs.is_empty():
        cause = f"{both} have no run in common in the column {shared[0][0].name!r}: "
        cause += "one starts with {!r} and the other with {!r}.".format(*firsts)
        raise MixkitError(cause, "Give tables of the same runs.")
    if len(pairs) < len(ours) and only_numbered:
        cause = f"{left.path} numbers its rows from {firsts[0]}, and {right.path} from {firsts[1]}."
        raise MixkitError(cause, "Number them alike, or give both a column named run.")
    for table, keys in ((left, ours), (right, theirs)):
        if lone := sorted(table.lines[keys.join(pairs, "key", "anti")["row"].to_numpy()]):
            lacking = f"{count(len(lone), 'row')} that the other table lacks"
            notes.append(f"{table.path}: left out {lacking}: line {listed(lone)}.")
    return pairs["row"].to_numpy(), pairs["row_right"].to_numpy()


def _shared_keys(left: Table, right: Table) -> list[tuple[Column, Column]]:
    """Pair the columns that could be a key: run names first, then other labels, then row numbers."""

    def role(column: Column) -> str:
        return re.sub(r"(?<=.)_?id$|^unnamed:.*", "", plain_name(column.name))

    def could_be_key(column: Column) -> bool:
        is_distinct = len(set(column.text)) == len(column.text) > 2
        return column.is_key or (is_distinct and (column.is_whole or not column.is_numeric))

    ours, theirs = (list(filter(could_be_key, table.columns.values())) for table in (left, right))
    ours.sort(key=lambda each: (each.is_row_number, not each.is_key, role(each) not in ("run", "index")))
    return [(a, b) for a in ours for b in theirs if role(a) == role(b)]


def _is_numbered(table: Table) -> bool:
    """Whether the table's keys, if it has any, only count its rows."""
    counts = [[str(row + start) for row in range(len(table.lines))] for start in (0, 1)]
    return all(_keys(each)["key"].to_list() in counts for each in table.columns.values() if each.is_key)


def _keys(*columns: Column) -> pl.DataFrame:
    """Give each `row` a `key` made of these columns. A spreadsheet may write the run 007 as 7 or as 7.0."""
    parts = [pl.Series(column.text).str.replace(r"^0*(\d+)([.,]0*)?$", "${1}") for column in columns]
    return pl.select(key=pl.concat_str(parts, separator=" ")).with_row_index("row")
