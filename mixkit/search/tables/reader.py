"""Runs that a user already has: a table of shares and a table of metrics, or a search's report."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mixkit.errors import MixkitError, suggest
from mixkit.search.journal import RunRecord, read_report
from mixkit.search.outliers import trusted
from mixkit.search.space import Array
from mixkit.search.surrogates import Runs
from mixkit.search.tables.columns import (
    is_key,
    is_numeric,
    is_row_number,
    matching,
    metric_names,
    read_shares,
)
from mixkit.sheets import Sheet, is_missing, plain_name, read_sheet
from mixkit.units import count, listed

Source = str | os.PathLike[str]

_ACCURACY = re.compile(r"(?<![a-z])(acc|accuracy|exact_match|f1|pass@\d+|win_?rate)(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class RunTable:
    """`weights` are those of a report's tasks. `notes` say what was left out or assumed."""

    runs: Runs
    weights: dict[str, float]
    notes: tuple[str, ...]


def read_runs(
    ratios: Source, metrics: Source | None = None, choose: Sequence[str] = (), maximize: Sequence[str] = ()
) -> RunTable:
    """Read two tables, or from `ratios` alone a report or a table that holds both shares and metrics.

    `choose` names the metrics to keep. Those in `maximize` are negated, so that lower is always better.
    """
    if metrics is None and not os.fspath(ratios).lower().endswith((".csv", ".tsv")):
        if maximize:
            raise MixkitError(f"{ratios}: a report records each metric's direction. Leave out --maximize.")
        return _from_report(ratios, choose)
    notes: list[str] = []
    left = read_sheet(ratios)
    right = left if metrics is None or os.fspath(metrics) == left.path else read_sheet(metrics)
    domains, mixes = read_shares(left, [] if right is left else notes)
    pairs = [(row, row) for row in range(len(mixes))] if right is left else _join(left, right, notes)
    shares = [
        name
        for name in domains
        if name in right.columns
        and all(left.parse(left.columns[name][a]) == right.parse(right.columns[name][b]) for a, b in pairs)
    ]
    tasks = (
        matching(choose, list(right.columns), right.path) if choose else metric_names(right, notes, shares)
    )
    negated = matching(maximize, tasks, right.path)
    if accuracies := [name for name in tasks if _ACCURACY.search(name) and name not in negated]:
        notes.append(f"Lower counts as better for {listed(accuracies)}. If higher is, give --maximize.")
    losses = np.array([[_measured(right, name, row) for name in tasks] for _, row in pairs])
    whole = ~np.isnan(losses).any(1)
    if not whole.any():
        raise MixkitError(f"{right.path}: no run has a value for every metric. Choose fewer with --metric.")
    if lines := [right.lines[pairs[index][1]] for index in np.flatnonzero(~whole)]:
        notes.append(
            f"{right.path}: left out {count(len(lines), 'run')} lacking a metric: line {listed(lines)}."
        )
    losses[:, [name in negated for name in tasks]] *= -1
    runs = Runs(tuple(domains), tuple(tasks), mixes[[row for row, _ in pairs]], losses)
    return RunTable(runs.take(whole), {}, tuple(notes))


def read_mixes(path: Source, domains: Sequence[str], notes: list[str]) -> Array:
    """A table of shares, with its columns matched to `domains` by name."""
    names, shares = read_shares(read_sheet(path), notes)
    known = {plain_name(name): name for name in domains} | {name: name for name in domains}
    mixes = np.zeros((len(shares), len(domains)))
    absent = list(domains)
    for name, column in zip(names, shares.T, strict=True):
        domain = known.get(name, known.get(plain_name(name)))
        if domain is None or domain not in absent:
            problem = (
                "repeats another" if domain else f"is no domain of the runs. {suggest(name, domains)[:-1]}"
            )
            raise MixkitError(f"{path}: the column {name!r} {problem}. Rename or remove it.")
        mixes[:, domains.index(domain)] = column
        absent.remove(domain)
    if absent:
        notes.append(f"{path}: has no column for {listed(absent)}, which get no share.")
    return mixes


def runs_of(rows: Sequence[RunRecord], domains: Sequence[str]) -> Runs:
    """The rows that succeeded, with each metric turned so that lower is better."""
    scored = [row for row in rows if row.ok]
    losses = [{name: np.sign(w) * row.metrics[name] for name, w in row.weights.items()} for row in scored]
    return Runs.of(domains, list(losses[0]) if losses else [], [row.ratio for row in scored], losses)


def _from_report(path: Source, choose: Sequence[str]) -> RunTable:
    rows = read_report(path)
    scored = trusted(rows)
    if not scored:
        raise MixkitError(f"{path}: holds no run that succeeded. Run `mixkit search` first.")
    first = scored[0]
    for row in scored:
        if (row.setup, row.weights, row.ratio.keys()) != (first.setup, first.weights, first.ratio.keys()):
            raise MixkitError(
                f"{path}: runs {first.run} and {row.run} come from different searches. Keep them apart."
            )
    runs = runs_of(scored, list(first.ratio))
    tasks = matching(choose or ["*"], runs.tasks, os.fspath(path))
    runs = replace(runs, tasks=tuple(tasks), losses=runs.losses[:, [name in tasks for name in runs.tasks]])
    failed = len(rows) - len(scored)
    notes = (f"{path}: left out {count(failed, 'failed run')}.",) if failed else ()
    return RunTable(runs, {name: abs(first.weights[name]) for name in tasks}, notes)


def _measured(sheet: Sheet, name: str, row: int) -> float:
    return np.nan if is_missing(sheet.columns[name][row]) else sheet.number(name, row)


def _join(left: Sheet, right: Sheet, notes: list[str]) -> list[tuple[int, int]]:
    """The rows that are one run. Shared columns join the key, best first, until it tells the runs apart."""
    shared = _shared_keys(left, right)
    if not shared:
        if len(left.lines) != len(right.lines) or not all(map(_is_anonymous, (left, right))):
            raise MixkitError(
                f"{left.path} and {right.path} share no column that names each run. "
                "Give both a column named run."
            )
        notes.append("The tables share no column that names each run, so their rows were paired in order.")
        return [(row, row) for row in range(len(left.lines))]
    for used in range(1, len(shared) + 1):
        keys = [
            _keys(sheet, [pair[side] for pair in shared[:used]]) for side, sheet in enumerate((left, right))
        ]
        if all(len(set(side)) == len(side) for side in keys):
            break
    places = [_places(sheet, side) for sheet, side in zip((left, right), keys, strict=True)]
    pairs = [(row, places[1][key]) for key, row in places[0].items() if key in places[1]]
    if not pairs:
        raise MixkitError(
            f"{left.path} and {right.path} have no run in common in the column {shared[0][0]!r}: "
            f"one starts with {keys[0][0]!r} and the other with {keys[1][0]!r}. Give tables of the same runs."
        )
    if len(pairs) < len(keys[0]) == len(keys[1]) and _is_anonymous(left) and _is_anonymous(right):
        raise MixkitError(
            f"{left.path} numbers its rows from {keys[0][0]}, and {right.path} from {keys[1][0]}. "
            "Number them alike, or give both a column named run."
        )
    for sheet, own, other in zip((left, right), places, places[::-1], strict=True):
        if lone := [sheet.lines[row] for key, row in own.items() if key not in other]:
            lacking = f"{count(len(lone), 'row')} that the other table lacks"
            notes.append(f"{sheet.path}: left out {lacking}: line {listed(lone)}.")
    return pairs


def _shared_keys(left: Sheet, right: Sheet) -> list[tuple[str, str]]:
    """Columns of names, then other text that both tables have, then row numbers."""

    def role(name: str) -> str:
        return re.sub(r"(?<=.)_?id$|^unnamed:.*", "", plain_name(name))

    def rank(pair: tuple[str, str]) -> tuple[bool, bool, bool]:
        return is_row_number(pair[0]), not is_key(left, pair[0]), role(pair[0]) not in ("run", "index")

    ours, theirs = (
        [
            name
            for name, cells in sheet.columns.items()
            if is_key(sheet, name) or _is_label(sheet, name, cells)
        ]
        for sheet in (left, right)
    )
    return sorted(((a, b) for a in ours for b in theirs if role(a) == role(b)), key=rank)


def _is_label(sheet: Sheet, name: str, cells: list[str]) -> bool:
    """Whether the column tells the rows apart, with text or whole numbers."""
    is_whole = not is_numeric(sheet, name) or all((sheet.parse(cell) or 0) % 1 == 0 for cell in cells)
    return is_whole and len(set(cells)) == len(cells) > 2


def _is_anonymous(sheet: Sheet) -> bool:
    """Whether its keys, if it has any, only count the rows."""
    counts = [[str(row + start) for row in range(len(sheet.lines))] for start in (0, 1)]
    return all(_keys(sheet, [name]) in counts for name in sheet.columns if is_key(sheet, name))


def _keys(sheet: Sheet, names: Sequence[str]) -> list[str]:
    """A spreadsheet may write the run 007 as 7 or as 7.0."""
    columns = [[re.sub(r"^0*(\d+)([.,]0*)?$", r"\1", cell) for cell in sheet.columns[name]] for name in names]
    return [" ".join(cells) for cells in zip(*columns, strict=True)]


def _places(sheet: Sheet, keys: Sequence[str]) -> dict[str, int]:
    places: dict[str, int] = {}
    for row, key in enumerate(keys):
        if places.setdefault(key, row) != row:
            raise MixkitError(
                f"{sheet.place(row)}: the run {key!r} is also on line {sheet.lines[places[key]]}. "
                "Keep one row for each run, and give a repeat a name of its own in both tables."
            )
    return places
