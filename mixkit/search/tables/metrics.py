"""Decide which columns of a table of runs are scored, and in which direction."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

import numpy as np

from mixkit.benchmarks.metrics import is_bookkeeping, is_known_loss, is_training_loss, sounds_like_a_reward
from mixkit.config import Task
from mixkit.errors import Message, MixkitError, Setting, suggest
from mixkit.search.tables.table import Column, Table
from mixkit.sheets import plain_name
from mixkit.units import listed

CHOOSE, MAXIMIZE, MINIMIZE = Setting("choose"), Setting("maximize"), Setting("minimize")
_OLMIX_KEYS = {"run", "name", "index"}
_MOST_BITS = 12  # above what an untrained model scores, in bits a byte or in nats a token


def matching(patterns: Sequence[str], names: Sequence[str], path: str) -> list[str]:
    """Keep the metrics that the patterns name exactly, in another letter case, or with `*` and `?`."""
    found: set[str] = set()
    for pattern in patterns:
        loose = [name for name in names if fnmatchcase(plain_name(name), plain_name(pattern))]
        if pattern not in names and not loose:
            raise MixkitError(f"has no metric {pattern!r}.", suggest(pattern, names), path=path)
        found.update([pattern] if pattern in names else loose)
    return [name for name in names if name in found]


def stated_directions(
    table: Table, maximize: Sequence[str], minimize: Sequence[str], tasks: Mapping[str, Task]
) -> dict[str, bool]:
    """Say whether higher is better for each column that the patterns or a task give a direction."""
    names = [name for name, column in table.columns.items() if column.is_numeric and not column.is_key]
    higher, lower = (matching(patterns, names, table.path) for patterns in (maximize, minimize))
    if both := [name for name in higher if name in lower]:
        cause = Message(MAXIMIZE, " and ", MINIMIZE, f" both name {listed(both)}.")
        raise MixkitError(cause, "Give each metric one direction.", path=table.path)
    configured = {
        task.metric or name: task.higher_is_better
        for name, task in tasks.items()
        if task.higher_is_better is not None and (task.metric or name) in names
    }
    return configured | dict.fromkeys(higher, True) | dict.fromkeys(lower, False)


def choose_metrics(
    table: Table,
    candidates: Sequence[Column],
    domains: Sequence[str],
    choose: Sequence[str],
    stated: Mapping[str, bool],
    notes: list[str],
) -> dict[str, bool]:
    """Give the metrics to score, each with whether higher is better.

    Unless `choose` names them, they are the known losses and those with a `stated` direction.
    """
    measured = [column for column in candidates if _is_measured(column)]
    losses = [column.name for column in measured if is_known_loss(column.name, domains)]
    losses += _olmix_losses(table, [column for column in measured if column.name not in losses])
    if choose:
        names = matching(choose, list(table.columns), table.path)
    else:
        held_out = {name for name in losses if not is_training_loss(name)}
        names = [column.name for column in candidates if column.name in held_out or column.name in stated]
        others = listed([column.name for column in candidates if column.name not in names])
        if not names:
            if not candidates:
                raise MixkitError("holds no metric.", "Give the table of metrics after it.", path=table.path)
            remedy = Message(
                "Name the metrics with ", MINIMIZE, " or ", MAXIMIZE, ", or end each loss's name in _loss."
            )
            raise MixkitError(f"no column is clearly a held-out loss: {others}.", remedy, path=table.path)
        if others:
            unless = Message(" unless ", MINIMIZE, " or ", MAXIMIZE, f" names them: {others}.")
            notes.append(Message(f"{table.path}: not clearly held-out losses, so left out", unless))
    unknown = [
        name for name in names if not (name in stated or name in losses or is_known_loss(name, domains))
    ]
    if unknown:
        remedy = Message(
            "Give ", Setting("maximize", unknown[0]), " or ", Setting("minimize", unknown[0]), "."
        )
        cause = f"nothing says whether higher or lower is better for {listed(unknown)}."
        raise MixkitError(cause, remedy, path=table.path)
    return {name: stated.get(name, False) for name in names}


def _is_measured(column: Column) -> bool:
    """Whether it holds a result for most runs: not a count, a setting or text."""
    is_count = column.is_whole and any(number is not None for number in column.numbers)
    return column.is_quantity and not is_count and 2 * sum(column.missing) < len(column.missing)


def _typical(column: Column) -> float:
    return float(np.median([number for number in column.numbers if number is not None] or [0]))


def _olmix_losses(table: Table, columns: Sequence[Column]) -> list[str]:
    """List the metrics of one of Olmix's tables, which hold bits per byte under the benchmarks' bare names.

    Such a table has Olmix's keys or OLMES's task names (`piqa:rc::olmes`), and values that no accuracy has.
    """
    benchmarks = [
        each for each in columns if not (sounds_like_a_reward(each.name) or is_bookkeeping(each.name))
    ]
    is_olmix = table.columns.keys() >= _OLMIX_KEYS or any("::" in column.name for column in benchmarks)
    typical = [_typical(column) for column in benchmarks] or [0]
    is_bits = np.median(typical) > 1 and 0 < min(typical) <= max(typical) < _MOST_BITS
    return [column.name for column in benchmarks] if is_olmix and is_bits else []
