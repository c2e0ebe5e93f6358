"""Read the runs that a user made earlier, and match them with today's domains and tasks."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from mixkit.arms.paths import PathLike
from mixkit.config import Project
from mixkit.errors import MixkitError
from mixkit.search.confirmation import runs_for_choosing
from mixkit.search.matching import DomainChanges, lay_out, match_domains
from mixkit.search.report import RunRecord, Setup
from mixkit.search.surrogates.earlier import EarlierRuns
from mixkit.units import count

_SCALE = ("proxy", "steps", "layout", "repeats")
"""The keys of a setup that must be equal for two searches' losses to be."""


@dataclass(frozen=True)
class CurrentRuns:
    """What is known of the runs that the earlier ones are to help."""

    sizes: Mapping[str, float]
    """Each domain's, in any unit."""
    digests: Mapping[str, str] = field(default_factory=dict)
    setup: Setup | None = None
    files: Sequence[PathLike] = ()
    """Where they are read from, or written."""


def changes_since(record: RunRecord, today: CurrentRuns) -> DomainChanges:
    """Work out what has become of the domains of a report's run."""
    return match_domains(_digests(record.ratio, record.digests), _digests(today.sizes, today.digests))


def read_earlier(
    project: Project,
    today: CurrentRuns,
    notes: list[str],
    choose: Sequence[str] = (),
    maximize: Sequence[str] = (),
    minimize: Sequence[str] = (),
    size_column: str | None = None,
) -> EarlierRuns | None:
    """Read the project's earlier runs, and note how they were matched. The rest is as in `read_runs`."""
    settings = project.search
    if not (paths := settings.earlier_runs):
        return None
    if list(map(os.path.realpath, paths)) == list(map(os.path.realpath, today.files)):
        notes.append(f"The earlier runs in {paths[0]} are these very runs, and count once.")
        return None
    if len(paths) > 2:
        remedy = "Give a search's log, or a table of ratios and one of metrics."
        raise MixkitError(f"{len(paths)} files are too many.", remedy, setting="earlier_runs")
    from mixkit.search.tables.reader import is_report, read_runs  # loads polars
    from mixkit.search.tables.table import read_table

    directions = ((), ()) if is_report(paths[-1]) else (maximize, minimize)
    if size_column and (
        is_report(paths[-1]) or all(size_column not in read_table(path).columns for path in paths)
    ):
        size_column = None
    ratios, metrics = paths[0], paths[1] if paths[1:] else None
    read = read_runs(ratios, metrics, choose, *directions, tasks=project.tasks, size_column=size_column)
    runs, digests, same_tasks = read.runs, dict[str, str](), read.runs.tasks
    if read.sizes is not None and read.sizes.min() < read.sizes.max():
        runs = runs.take(read.sizes == read.sizes.max())
        notes.append("Of the earlier runs, only those of the largest size are used.")
    if read.records:
        runs, first = runs_for_choosing(runs.domains, read.records).of_tasks(runs.tasks), read.records[0]
        digests = first.digests
        if today.setup and any(first.setup.get(key) != today.setup.get(key) for key in _SCALE):
            same_tasks = ()
    before, now = _digests(runs.domains, digests), _digests(today.sizes, today.digests)
    changes = match_domains(before, now, settings.was, settings.revised)
    earlier = lay_out(runs, changes, today.sizes, same_tasks)
    if runs.is_one_mix:
        notes.append(
            "The earlier runs are all of one mix, which teaches nothing of another: they are left out."
        )
        return None
    said = "; ".join(changes) or "their domains are today's"
    notes += (*read.notes, f"Learning from {count(len(runs), 'earlier run')}: {said}.")
    return earlier


def _digests(domains: Iterable[str], known: Mapping[str, str]) -> dict[str, str | None]:
    return {name: known.get(name) for name in domains}
