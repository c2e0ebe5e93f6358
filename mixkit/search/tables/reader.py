"""Read runs that a user already has: a table of shares and a table of metrics, or a search's report."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from mixkit.arms.paths import PathLike
from mixkit.config import Task
from mixkit.errors import Message, MixkitError, suggest
from mixkit.search.outliers import usable
from mixkit.search.report import RunRecord, read_report
from mixkit.search.surrogates import Runs
from mixkit.search.tables.columns import read_shares
from mixkit.search.tables.join import join
from mixkit.search.tables.metrics import (
    CHOOSE,
    MAXIMIZE,
    MINIMIZE,
    choose_metrics,
    matching,
    stated_directions,
)
from mixkit.search.tables.sizes import read_sizes
from mixkit.search.tables.table import read_table
from mixkit.sheets import match_names
from mixkit.space import Array
from mixkit.units import count, listed


@dataclass(frozen=True, eq=False)
class ReadRuns:
    """Runs read from files, with a report's task `weights`, and `notes` on what was left out or assumed."""

    runs: Runs
    weights: dict[str, float]
    notes: tuple[str, ...]
    records: Sequence[RunRecord] = ()
    """The same runs, as a report has them."""
    sizes: Array | None = None
    """Each run's, where a table gives them."""


def read_runs(
    ratios: PathLike,
    metrics: PathLike | None = None,
    choose: Sequence[str] = (),
    maximize: Sequence[str] = (),
    minimize: Sequence[str] = (),
    *,
    tasks: Mapping[str, Task] | None = None,
    size_column: str | None = None,
) -> ReadRuns:
    """Read two tables, or from `ratios` alone a report or a table that holds both shares and metrics.

    `choose` names the metrics to keep. `maximize`, `minimize` and `tasks` give directions, and a metric where
    higher is better is negated.
    """
    if metrics is None and is_report(ratios):
        if maximize or minimize:
            remedy = Message("Leave out ", MAXIMIZE if maximize else MINIMIZE, ".")
            raise MixkitError("a search's log records each metric's direction.", remedy, path=ratios)
        return _from_report(os.fspath(ratios), choose)
    notes: list[str] = []
    left = read_table(ratios)
    right = left if metrics is None or os.fspath(metrics) == left.path else read_table(metrics)
    domains, mixes = read_shares(left, [] if right is left else notes)
    left_rows, rows = [np.arange(len(mixes))] * 2 if right is left else join(left, right, notes)
    shares = [
        name
        for name in right.columns.keys() & domains
        if [left.columns[name].numbers[row] for row in left_rows]
        == [right.columns[name].numbers[row] for row in rows]
    ]
    path = right.path
    sized = read_sizes([(left, left_rows), (right, rows)], size_column, domains)
    shares += sized[:1] if sized else ()
    candidates = [each for name, each in right.columns.items() if not each.is_key and name not in shares]
    stated = stated_directions(right, maximize, minimize, tasks or {})
    is_higher = choose_metrics(right, candidates, domains, choose, stated, notes)
    signs = [-1 if each else 1 for each in is_higher.values()]
    losses = right.numbers(list(is_higher), rows, allow_missing=True) * signs
    complete = np.asarray(~np.isnan(losses).any(1))
    if not complete.any():
        remedy = Message("Choose fewer with ", CHOOSE, ".")
        raise MixkitError("no run has a value for every metric.", remedy, path=path)
    if lines := list(right.lines[rows[~complete]]):
        notes.append(f"{path}: left out {count(len(lines), 'run')} lacking a metric: line {listed(lines)}.")
    runs = Runs(tuple(domains), tuple(is_higher), mixes[left_rows], losses)
    if sized:
        notes.append(f"The column {sized[0]!r} gives each run's size.")
    return ReadRuns(runs.take(complete), {}, tuple(notes), sizes=sized[1][complete] if sized else None)


def is_report(path: PathLike) -> bool:
    """Say whether a path is taken for a search's report, and not a table."""
    return not os.fspath(path).lower().endswith((".csv", ".tsv"))


def read_mixes(path: PathLike, domains: Sequence[str], notes: list[str]) -> Array:
    """Read a table of shares, with its columns matched to `domains` by name."""
    names, shares = read_shares(read_table(path), notes)
    matched = match_names(names, domains)
    columns: dict[str, Array] = {}
    for name, column in zip(names, shares.T, strict=True):
        if (domain := matched.get(name)) is None:
            raise MixkitError(f"the column {name!r} is no domain.", suggest(name, domains), path=path)
        if columns.setdefault(domain, column) is not column:
            raise MixkitError(f"the column {name!r} repeats another.", "Rename or remove it.", path=path)
    if absent := [name for name in domains if name not in columns]:
        notes.append(f"{path}: has no column for {listed(absent)}, which get no share.")
    return np.column_stack([columns.get(name, np.zeros(len(shares))) for name in domains])


def _from_report(path: str, choose: Sequence[str]) -> ReadRuns:
    records = read_report(path)
    if not (scored := usable(records)):
        raise MixkitError("holds no run that succeeded.", "Run `mixkit search` first.", path=path)
    first = scored[0]
    for each in scored:
        if (each.setup, each.weights, each.ratio.keys()) != (first.setup, first.weights, first.ratio.keys()):
            cause = f"runs {first.run} and {each.run} come from different searches."
            raise MixkitError(cause, "Keep them apart.", path=path)
    runs = Runs.from_records(list(first.ratio), scored)
    tasks = matching(choose or ["*"], runs.tasks, path)
    runs = runs.of_tasks(tasks)
    failed = len(records) - len(scored)
    notes = (f"{path}: left out {count(failed, 'failed run')}.",) if failed else ()
    return ReadRuns(runs, {name: abs(first.weights[name]) for name in tasks}, notes, scored)
