"""Give each row of a file its label, in one cached pass that serves every domain over that file."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from mixkit.config.labels import MOST_LABELS, NUMBER, Split
from mixkit.corpus.batch import Positions, Span, Strings
from mixkit.corpus.files import Problem, SourceFile, Unreadable
from mixkit.corpus.formats.streams import require_unchanged
from mixkit.corpus.labels import naming, where
from mixkit.corpus.labels.attributes import ID_FIELD, AttributeFile, Attributes
from mixkit.corpus.labels.selection import pack
from mixkit.corpus.labels.values import Rows, Values, read_rows
from mixkit.corpus.names import Fields
from mixkit.errors import Message, MixkitError, Setting
from mixkit.runtime import Memo, Runtime
from mixkit.seeds import fingerprint

if TYPE_CHECKING:
    from mixkit.corpus.topics import TopicModel

R = TypeVar("R")
Label = tuple[str, ...]
"""One part for the topic and for each split. Empty for a row that lacks any of them."""

_FIRST_WAVE = 4
_KEPT_VALUES = 4096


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
    parts: tuple[Span | None, ...]
    attributes: tuple[AttributeFile, ...]
    labeller: int
    fields: Fields
    """Those that any domain needs of this file."""


class LabelSize(NamedTuple):
    label: Label
    text_bytes: int
    documents: int


@dataclass(frozen=True)
class LabelledPart:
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

    parts: tuple[LabelledPart, ...] = ()
    seen: Fields = ()
    """The fields that some row has a value in."""
    error: Problem | None = None


@dataclass(frozen=True)
class Numbers:
    """A bounded summary of one job's values in a field: each of `values` stands for so many rows."""

    values: tuple[float, ...] = ()
    counts: tuple[float, ...] = ()
    error: Problem | None = None


class _Judged(NamedTuple):
    """One batch, with its documents that pass `where`."""

    part: int
    rows: Rows
    values: dict[str, Values]
    kept: Positions


def _judged(job: Job, labeller: Labeller) -> Iterator[_Judged]:
    file = job.file
    attributes = Attributes(file, job.attributes, labeller.fields) if job.attributes else None
    for number, on_disk in enumerate(job.parts):
        for rows in read_rows(file, on_disk, job.fields):
            values = (
                attributes.values(rows) if attributes else {it: rows.values(it) for it in labeller.fields}
            )
            kept = np.arange(len(rows.batch.rows))
            if labeller.where and len(kept):
                kept = np.flatnonzero(where.passing(labeller.where, values, not file.handler.has_types))
            yield _Judged(number, rows, values, kept)
    if attributes:
        attributes.finish()
    require_unchanged(file)


def _single(values: Values, kept: Positions, name: str) -> Values:
    """Take the kept values, and of a list its first item."""
    if len(kept) < len(values):
        values = [values[index] for index in kept.tolist()]
    if {list, dict}.isdisjoint(map(type, values)):
        return values
    values = [(each[0] if each else None) if type(each) is list else each for each in values]
    if nested := [each for each in values if isinstance(each, list | dict | tuple) and each]:
        inside = f"{name}.{next(iter(nested[0]))}" if isinstance(nested[0], dict) else ""
        remedy = f"Name a field inside it, such as {inside}." if inside else "Name a field of single values."
        raise MixkitError(
            f"{name!r} holds {repr(nested[0])[:60]}, which is no label.", remedy, setting="split_by"
        )
    return [None if isinstance(each, list | dict) else each for each in values]


def _numbers(values: Values, name: str) -> NDArray[np.float64]:
    """Read values as numbers, with NaN for a missing one."""

    def number(value: Any) -> float:
        try:
            return float(value) if naming.as_text(value) else math.nan
        except (TypeError, ValueError, OverflowError):
            cause = f"{name!r} holds {repr(value)[:60]}, which is no number."
            raise MixkitError(cause, "Split it by its values, without edges.", setting="split_by") from None

    try:
        return np.array(values, np.float64)
    except (TypeError, ValueError, OverflowError):
        return np.array(list(map(number, values)), np.float64)


def _axes(labeller: Labeller, judged: _Judged) -> Iterator[tuple[Positions, Sequence[str | None]]]:
    """For the topic and each split, yield each kept document's place in a list of names."""
    batch, kept = judged.rows.batch, judged.kept
    if model := labeller.topics:
        yield model.label(Strings(batch.data, batch.offsets))[kept].astype(np.int64), model.names
    for number, split in enumerate(labeller.splits, 1):
        values = _single(judged.values[split.field], kept, split.field)
        if ranges := split.ranges:
            numbers = _numbers(values, split.field)
            places = np.searchsorted(split.edges, numbers, "right")
            yield np.where(np.isnan(numbers), len(ranges), places), [*ranges, None]
        else:
            if bool in set(map(type, values)):  # as keys, True and 1 are equal
                values = list(map(naming.as_text, values))
            distinct = {value: place for place, value in enumerate(dict.fromkeys(values))}
            texts, is_last = map(naming.as_text, distinct), number == len(labeller.splits)
            names = [text and naming.escaped(text, is_last) for text in texts]
            yield np.fromiter(map(distinct.__getitem__, values), np.int64, len(values)), names


@dataclass
class _Tally:
    """Collects one partition's labels."""

    codes: dict[Label, int] = field(default_factory=dict)
    found: list[tuple[Positions, Positions]] = field(default_factory=list)
    sizes: NDArray[np.int64] = field(default_factory=lambda: np.zeros((2, MOST_LABELS + 2), np.int64))
    rows: int = 0
    text_bytes: int = 0
    documents: int = 0
    empty: int = 0

    def add(self, labeller: Labeller, judged: _Judged) -> None:
        batch, kept = judged.rows.batch, judged.kept
        self.rows = max(self.rows, batch.rows_read, int(batch.rows.max(initial=0)))
        self.text_bytes, self.empty = self.text_bytes + len(batch.data), self.empty + batch.empty
        if judged.rows.file.plain and self.documents:  # more of the same document
            self.sizes[0, 1] += len(batch.data)
            return
        self.documents += len(batch.rows)
        if not len(kept):
            return
        axes, combined = list(_axes(labeller, judged)), np.zeros(len(kept), np.int64)
        for places, names in axes:
            combined = combined * len(names) + places
        _, firsts, inverse = np.unique(combined, return_index=True, return_inverse=True)
        labels = [[names[places[first]] for places, names in axes] for first in firsts.tolist()]
        own = [() if None in parts else tuple(map(str, parts)) for parts in labels]
        codes = np.array([self.codes.setdefault(label, len(self.codes) + 1) for label in own])[inverse]
        require_few(labeller, self.codes)
        self.found.append((batch.rows[kept], codes))
        np.add.at(self.sizes[0], codes, np.diff(batch.offsets)[kept])
        np.add.at(self.sizes[1], codes, 1)

    def part(self) -> LabelledPart:
        codes = np.zeros(self.rows + 1, np.uint16)
        for rows, own in self.found:
            codes[rows] = own
        labels = tuple(LabelSize(label, *self.sizes[:, code].tolist()) for label, code in self.codes.items())
        left = self.documents - int(self.sizes[1].sum())
        return LabelledPart(self.rows, pack(codes[1:]), labels, self.text_bytes, self.empty, left)


def require_few(labeller: Labeller, labels: "dict[Label, Any] | set[Label]") -> None:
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
    labeller, tallies, seen = labellers[job.labeller], [_Tally() for _ in job.parts], set[str]()
    try:
        for judged in _judged(job, labeller):
            tallies[judged.part].add(labeller, judged)
            seen.update(
                name for name, own in judged.values.items() if name in seen or own.count(None) < len(own)
            )
    except Unreadable as error:
        return Labelled(error=error.problems[0])
    return Labelled(tuple(tally.part() for tally in tallies), tuple(sorted(seen)))


def _summarize(job: Job, labellers: Sequence[Labeller]) -> Numbers:
    labeller = labellers[job.labeller]
    name = labeller.splits[0].field
    try:
        found = [_numbers(_single(it.values[name], it.kept, name), name) for it in _judged(job, labeller)]
    except Unreadable as error:
        return Numbers(error=error.problems[0])
    numbers = np.concatenate([np.zeros(0), *found])
    numbers = np.sort(numbers[np.isfinite(numbers)])
    step = max(len(numbers) / _KEPT_VALUES, 1)
    values, counts = np.unique(
        numbers[np.arange(step / 2, len(numbers), step).astype(int)], return_counts=True
    )
    return Numbers(tuple(values.tolist()), tuple((counts * step).tolist()))


def _run(
    function: Callable[..., R],
    shape: type[R],
    jobs: Sequence[Job],
    labellers: Sequence[Labeller],
    runtime: Runtime,
) -> list[R]:
    def key(job: Job) -> str | None:
        keys = [job.file.key, *(each.file.key for each in job.attributes)]
        names = [each.field for each in job.attributes]
        return f"{keys} {names} {job.parts} {labellers[job.labeller].key}" if all(keys) else None

    return runtime.map(
        function,
        jobs,
        tuple(labellers),
        label="Reading labels",
        cost=lambda job: sum((part or job.file.stamp).size for part in job.parts),
        memo=Memo(function.__name__, shape, lambda result: not getattr(result, "error", None)),
        key=key,
        group=lambda job: (job.file.path, job.parts[0]) if len(labellers) > 1 else None,
    )


def with_fields(jobs: Sequence[Job], labellers: Sequence[Labeller]) -> list[Job]:
    """Let all the jobs of a file ask for the same fields, so that they can share one read."""
    fields: dict[str, set[str]] = {}
    for job in jobs:
        own = (*labellers[job.labeller].fields, *[ID_FIELD] * bool(job.attributes))
        fields.setdefault(job.file.path, set()).update(own)
    return [job._replace(fields=tuple(sorted(fields[job.file.path]))) for job in jobs]


def label_jobs(jobs: Sequence[Job], labellers: Sequence[Labeller], runtime: Runtime) -> list[Labelled]:
    """Label each job's rows. The files go in ever larger waves, so that too many values are refused early."""
    jobs = with_fields(jobs, labellers)
    order = sorted(range(len(jobs)), key=lambda index: (jobs[index].file.path, jobs[index].parts[0]))
    results: dict[int, Labelled] = {}
    found: list[set[Label]] = [set() for _ in labellers]
    size = _FIRST_WAVE * runtime.workers.slots * len(labellers)
    while wave := order[len(results) : len(results) + size]:
        done = _run(_label, Labelled, [jobs[index] for index in wave], labellers, runtime)
        for index, result in zip(wave, done, strict=True):
            results[index], number = result, jobs[index].labeller
            found[number].update(each.label for part in result.parts for each in part.labels)
            require_few(labellers[number], found[number])
        size *= _FIRST_WAVE
    return [results[index] for index in range(len(jobs))]


def with_edges(split: Split, labeller: Labeller, jobs: Sequence[Job], runtime: Runtime) -> Split:
    """Find the edges that divide the rows which pass `where` into equal numbers, as far as ties allow."""
    alone = [Labeller(labeller.domain, labeller.where, (Split(split.field),))]
    found = _run(
        _summarize, Numbers, with_fields([it._replace(labeller=0) for it in jobs], alone), alone, runtime
    )
    values, counts = (np.array([x for it in found for x in getattr(it, key)]) for key in ("values", "counts"))
    if not len(values):  # the labelling reports why
        return replace(split, edges=(0.0,) * (split.quantiles - 1))
    order = np.argsort(values, kind="stable")
    reached = counts[order].cumsum()
    places = reached.searchsorted(reached[-1] * np.arange(1, split.quantiles) / split.quantiles, "right")
    return replace(split, edges=tuple(values[order][places].tolist()))
