"""Give each row of a file its label, in one cached pass that serves every domain over that file.

Files are read in full, never sampled, so that no rare label is missed and every size is exact. The result
takes under two bytes a row.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from mixkit.config.labels import MOST_LABELS, NUMBER
from mixkit.corpus.batch import Positions, Strings
from mixkit.corpus.files import Problem, Unreadable
from mixkit.corpus.labels import naming
from mixkit.corpus.labels.jobs import Filtered, Job, Labeller, filtered_batches, run_jobs, with_fields
from mixkit.corpus.labels.selection import pack_codes
from mixkit.corpus.labels.values import as_numbers, first_items
from mixkit.corpus.names import Fields
from mixkit.errors import Message, MixkitError, Setting
from mixkit.runtime import Runtime

RowLabel = tuple[str, ...]
"""One value for the topic and for each split. Empty for a row that lacks any of them."""

_FIRST_WAVE = 4


class LabelSize(NamedTuple):
    """The text that one label has in one partition."""

    label: RowLabel
    text_bytes: int
    documents: int


@dataclass(frozen=True)
class LabelledPartition:
    """The labels of one partition's rows."""

    rows: int
    packed: bytes
    """Each row's place in `labels`, from 1, or 0."""
    labels: tuple[LabelSize, ...]
    text_bytes: int
    empty: int
    filtered_out: int


@dataclass(frozen=True)
class Labelled:
    """The result of one job."""

    partitions: tuple[LabelledPartition, ...] = ()
    seen: Fields = ()
    """The fields that some row has a value in."""
    error: Problem | None = None


def _axes(labeller: Labeller, filtered: Filtered) -> Iterator[tuple[Positions, Sequence[str | None]]]:
    """For the topic and each split, yield each kept document's place in a list of names."""
    batch, kept = filtered.rows.batch, filtered.kept
    if model := labeller.topics:
        yield model.label(Strings(batch.data, batch.offsets))[kept].astype(np.int64), model.names
    for number, split in enumerate(labeller.splits, 1):
        values = first_items(filtered.values[split.field], kept, split.field)
        if ranges := split.ranges:
            numbers = as_numbers(values, split.field, filtered.rows.file)
            places = np.searchsorted(split.edges, numbers, "right")
            yield np.where(np.isnan(numbers), len(ranges), places), [*ranges, None]
        else:
            if bool in set(map(type, values)):  # as keys, True and 1 are equal
                values = list(map(naming.label_text, values))
            distinct = {value: place for place, value in enumerate(dict.fromkeys(values))}
            texts, is_last = map(naming.label_text, distinct), number == len(labeller.splits)
            names = [text and naming.escaped(text, is_last) for text in texts]
            yield np.fromiter(map(distinct.__getitem__, values), np.int64, len(values)), names


@dataclass
class _Tally:
    """Collects one partition's labels."""

    codes: dict[RowLabel, int] = field(default_factory=dict)
    found: list[tuple[Positions, Positions]] = field(default_factory=list)
    sizes: NDArray[np.int64] = field(default_factory=lambda: np.zeros((2, MOST_LABELS + 2), np.int64))
    rows: int = 0
    text_bytes: int = 0
    documents: int = 0
    empty: int = 0

    def add(self, labeller: Labeller, filtered: Filtered) -> None:
        batch, kept = filtered.rows.batch, filtered.kept
        self.rows = max(self.rows, batch.rows_read, int(batch.rows.max(initial=0)))
        self.text_bytes, self.empty = self.text_bytes + len(batch.data), self.empty + batch.empty
        if filtered.rows.file.plain and self.documents:  # more of the same document
            self.sizes[0, 1] += len(batch.data)
            return
        self.documents += len(batch.rows)
        if not len(kept):
            return
        axes, combined = list(_axes(labeller, filtered)), np.zeros(len(kept), np.int64)
        for places, names in axes:
            combined = combined * len(names) + places
        _, firsts, inverse = np.unique(combined, return_index=True, return_inverse=True)
        labels = [[names[places[first]] for places, names in axes] for first in firsts.tolist()]
        own = [() if None in label else tuple(map(str, label)) for label in labels]
        codes = np.array([self.codes.setdefault(label, len(self.codes) + 1) for label in own])[inverse]
        _require_few(labeller, self.codes)
        self.found.append((batch.rows[kept], codes))
        np.add.at(self.sizes[0], codes, np.diff(batch.offsets)[kept])
        np.add.at(self.sizes[1], codes, 1)

    def partition(self) -> LabelledPartition:
        codes = np.zeros(self.rows + 1, np.uint16)
        for rows, own in self.found:
            codes[rows] = own
        labels = tuple(LabelSize(label, *self.sizes[:, code].tolist()) for label, code in self.codes.items())
        left = self.documents - int(self.sizes[1].sum())
        return LabelledPartition(self.rows, pack_codes(codes[1:]), labels, self.text_bytes, self.empty, left)


def _require_few(labeller: Labeller, labels: Collection[RowLabel]) -> None:
    """Refuse a split that gives more domains than anyone can mix."""
    if len(labels) - (() in labels) <= MOST_LABELS:
        return
    fields = [split.field for split in labeller.splits]
    some = sorted(filter(None, labels))[:3]
    examples = ", ".join(repr(unquote(".".join(label))[:40]) for label in some)
    remedy = Message("Name a coarser field, or keep some values with ", Setting("where"), ".")
    for place, name in enumerate(fields, bool(labeller.topics)):
        if all(re.fullmatch(NUMBER, unquote(label[place])) for label in some):
            ranges = Setting("split_by", {labeller.domain: f"{name}:q4"})
            remedy = Message("Split its numbers into ranges, as with ", ranges, f", or at edges: {name}:2:3.")
    raise MixkitError(
        f"{' with '.join(map(repr, fields)) or 'it'} has more than {MOST_LABELS:,} values in "
        f"{labeller.domain}, such as {examples}, and each would be a domain.",
        remedy,
        setting="split_by",
    )


def _label(job: Job, labellers: Sequence[Labeller]) -> Labelled:
    labeller, tallies, seen = labellers[job.labeller], [_Tally() for _ in job.partitions], set[str]()
    try:
        for filtered in filtered_batches(job, labeller):
            tallies[filtered.partition].add(labeller, filtered)
            seen.update(
                name for name, own in filtered.values.items() if any(value not in (None, "") for value in own)
            )
    except Unreadable as error:
        return Labelled(error=error.problems[0])
    return Labelled(tuple(tally.partition() for tally in tallies), tuple(sorted(seen)))


def label_jobs(jobs: Sequence[Job], labellers: Sequence[Labeller], runtime: Runtime) -> list[Labelled]:
    """Label each job's rows. The files go in ever larger waves, so that too many values are refused early."""
    jobs = with_fields(jobs, labellers)
    order = sorted(range(len(jobs)), key=lambda index: (jobs[index].file.path, jobs[index].partitions[0]))
    results: dict[int, Labelled] = {}
    found: list[set[RowLabel]] = [set() for _ in labellers]
    size = _FIRST_WAVE * runtime.workers.slots * len(labellers)
    while wave := order[len(results) : len(results) + size]:
        done = run_jobs(_label, Labelled, [jobs[index] for index in wave], labellers, runtime)
        for index, result in zip(wave, done, strict=True):
            results[index], number = result, jobs[index].labeller
            found[number].update(each.label for partition in result.partitions for each in partition.labels)
            _require_few(labellers[number], found[number])
        size *= _FIRST_WAVE
    return [results[index] for index in range(len(jobs))]
