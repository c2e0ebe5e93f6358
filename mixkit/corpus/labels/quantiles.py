"""Find the edges at which a numeric field divides a domain's rows into equal numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mixkit.config.labels import Split
from mixkit.corpus.files import Problem, Unreadable
from mixkit.corpus.labels.jobs import Job, Labeller, filtered_batches, run_jobs, with_fields
from mixkit.corpus.labels.values import as_numbers, first_items
from mixkit.runtime import Runtime

_KEPT_VALUES = 4096


@dataclass(frozen=True)
class _Summary:
    """A bounded summary of one job's values in a field: each of `values` stands for so many rows."""

    values: tuple[float, ...] = ()
    counts: tuple[float, ...] = ()
    error: Problem | None = None


def with_edges(split: Split, labeller: Labeller, jobs: Sequence[Job], runtime: Runtime) -> Split:
    """Find the edges that divide the rows which pass `where` into equal numbers, as far as ties allow."""
    alone = [Labeller(labeller.domain, labeller.where, (Split(split.field),))]
    found = run_jobs(
        _summarize, _Summary, with_fields([job._replace(labeller=0) for job in jobs], alone), alone, runtime
    )
    values, counts = (
        np.array([x for summary in found for x in getattr(summary, key)]) for key in ("values", "counts")
    )
    if not len(values):  # the labelling reports why
        return replace(split, edges=(0.0,) * (split.quantiles - 1))
    order = np.argsort(values, kind="stable")
    reached = counts[order].cumsum()
    places = reached.searchsorted(reached[-1] * np.arange(1, split.quantiles) / split.quantiles, "right")
    return replace(split, edges=tuple(values[order][places].tolist()))


def _summarize(job: Job, labellers: Sequence[Labeller]) -> _Summary:
    labeller = labellers[job.labeller]
    name = labeller.splits[0].field
    try:
        values = (
            first_items(batch.values[name], batch.kept, name) for batch in filtered_batches(job, labeller)
        )
        found = [as_numbers(each, name, job.file) for each in values]
    except Unreadable as error:
        return _Summary(error=error.problems[0])
    numbers = np.concatenate([np.zeros(0), *found])
    numbers = np.sort(numbers[np.isfinite(numbers)])
    step = max(len(numbers) / _KEPT_VALUES, 1)
    kept, counts = np.unique(numbers[np.arange(step / 2, len(numbers), step).astype(int)], return_counts=True)
    return _Summary(tuple(kept.tolist()), tuple((counts * step).tolist()))
