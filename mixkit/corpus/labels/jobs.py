"""Read the fields of a file's rows that labels depend on, in cached jobs that domains share."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from mixkit.config.labels import Split
from mixkit.corpus.batch import Positions, Span
from mixkit.corpus.files import SourceFile
from mixkit.corpus.formats.problems import require_unchanged
from mixkit.corpus.labels import where
from mixkit.corpus.labels.attributes import ID_FIELD, AttributeFile, Attributes
from mixkit.corpus.labels.values import BatchValues, Values, read_values
from mixkit.corpus.names import Fields
from mixkit.runtime import Memo, Runtime
from mixkit.seeds import fingerprint

if TYPE_CHECKING:
    from mixkit.corpus.topics import TopicModel

R = TypeVar("R")


@dataclass(frozen=True)
class Labeller:
    """What decides the label of each row of one domain."""

    domain: str
    where: str | None = None
    splits: tuple[Split, ...] = ()
    topics: "TopicModel | None" = None

    @cached_property
    def fields(self) -> Fields:
        filtered = where.fields_in(self.where) if self.where else ()
        return tuple(dict.fromkeys([*filtered, *(split.field for split in self.splits)]))

    @cached_property
    def key(self) -> str:
        return fingerprint(self.where, self.splits, self.topics and self.topics.digest)


class Job(NamedTuple):
    """Some partitions of one file. With attribute files, which are read from their start, all of them."""

    file: SourceFile
    partitions: tuple[Span | None, ...]
    attributes: tuple[AttributeFile, ...]
    labeller: int
    fields: Fields
    """Those that any domain needs of this file."""


class Filtered(NamedTuple):
    """One batch, with its documents that pass `where`."""

    partition: int
    rows: BatchValues
    values: dict[str, Values]
    kept: Positions


def filtered_batches(job: Job, labeller: Labeller) -> Iterator[Filtered]:
    """Read a job's batches with the labeller's fields, and apply its `where`."""
    file = job.file
    attributes = Attributes(file, job.attributes, labeller.fields) if job.attributes else None
    for number, on_disk in enumerate(job.partitions):
        for rows in read_values(file, on_disk, job.fields):
            values = (
                attributes.values(rows)
                if attributes
                else {name: rows.values(name) for name in labeller.fields}
            )
            kept = np.arange(len(rows.batch.rows))
            if labeller.where and len(kept):
                kept = np.flatnonzero(where.passing(labeller.where, values, not file.handler.has_types))
            yield Filtered(number, rows, values, kept)
    if attributes:
        attributes.finish()
    require_unchanged(file)


def run_jobs(
    function: Callable[..., R],
    shape: type[R],
    jobs: Sequence[Job],
    labellers: Sequence[Labeller],
    runtime: Runtime,
) -> list[R]:
    """Call `function(job, labellers)` for each job, and cache each result that has no `error`."""

    def key(job: Job) -> str | None:
        keys = [job.file.key, *(each.file.key for each in job.attributes)]
        names = [each.field for each in job.attributes]
        return f"{keys} {names} {job.partitions} {labellers[job.labeller].key}" if all(keys) else None

    return runtime.map(
        function,
        jobs,
        tuple(labellers),
        label="Reading labels",
        cost=lambda job: sum((partition or job.file.stamp).size for partition in job.partitions),
        memo=Memo(function.__name__, shape, lambda result: not getattr(result, "error", None)),
        key=key,
        group=lambda job: (job.file.path, job.partitions[0]) if len(labellers) > 1 else None,
    )


def with_fields(jobs: Sequence[Job], labellers: Sequence[Labeller]) -> list[Job]:
    """Let all the jobs of a file ask for the same fields, so that they can share one read."""
    fields: dict[str, set[str]] = {}
    for job in jobs:
        own = (*labellers[job.labeller].fields, *[ID_FIELD] * bool(job.attributes))
        fields.setdefault(job.file.path, set()).update(own)
    return [job._replace(fields=tuple(sorted(fields[job.file.path]))) for job in jobs]
