"""Divide the files of each domain that has labels or a filter into one set of rows for each label."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import accumulate, islice
from typing import TYPE_CHECKING, NamedTuple

from mixkit.config import Domain
from mixkit.config.labels import Split
from mixkit.corpus.discovery.cautions import Caution
from mixkit.corpus.files import SourceFile, Unreadable, refuse
from mixkit.corpus.labels import naming
from mixkit.corpus.labels.attributes import AttributeFile, match_attributes, read_entries
from mixkit.corpus.labels.jobs import Job, Labeller
from mixkit.corpus.labels.labelling import Labelled, LabelledPartition, RowLabel, label_jobs
from mixkit.corpus.labels.quantiles import with_edges
from mixkit.corpus.labels.selection import RowSelection, SelectedPartition
from mixkit.corpus.names import values
from mixkit.corpus.reader import split_on_disk
from mixkit.corpus.sample.estimates import FileSize
from mixkit.errors import Message, MixkitError, Setting, suggest
from mixkit.runtime import Runtime
from mixkit.units import count, listed

if TYPE_CHECKING:
    from mixkit.corpus.topics import Topic

_TOPIC_SEED = 0  # not the project's, so that arms drawn with different seeds have the same domains
_SAMPLED_ROWS = 100


class Parent(NamedTuple):
    """A domain before its rows are divided: its settings without a `label`, and its whole files."""

    name: str
    domain: Domain
    files: Sequence[SourceFile]
    attributes: Mapping[str, tuple[AttributeFile, ...]] | None = None
    """Each file's attribute files, where they are matched already."""


class NoRows(MixkitError):
    """The files hold no row that a domain asks for."""

    def __init__(self, domain: str, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.domain, self.args = domain, (domain, cause, remedy)


@dataclass
class LabelFiles:
    """The files that hold one label's rows, each read as only those."""

    files: list[SourceFile] = field(default_factory=list)
    sizes: list[FileSize] = field(default_factory=list)
    topic: "Topic | None" = None


class Division(NamedTuple):
    """One parent's rows, by label. Without a split, the one label is empty."""

    by_label: dict[str, LabelFiles]
    split_by: tuple[str, ...]
    """With the edges of its quantiles."""
    topics_digest: str | None
    filtered_out: int
    cautions: tuple[Caution, ...]


def divide(parents: Sequence[Parent], runtime: Runtime) -> list[Division]:
    """Label the rows of all the parents. A file that several of them have is read once."""
    jobs = [list(_jobs(parent, number)) for number, parent in enumerate(parents)]
    labellers = [_labeller(parent, own, runtime) for parent, own in zip(parents, jobs, strict=True)]
    results = label_jobs([job for own in jobs for job in own], labellers, runtime)
    refuse(dict.fromkeys(result.error for result in results))
    remaining = iter(results)
    return [
        _division(labeller, own, list(islice(remaining, len(own))))
        for labeller, own in zip(labellers, jobs, strict=True)
    ]


def _jobs(parent: Parent, number: int) -> Iterator[Job]:
    name, domain, files, matched = parent
    for file in files:
        if file.reading.raw:
            cause = f"the trainer takes it as raw bytes, so it has no rows to choose for {name!r}."
            raise MixkitError(cause, Message("Build arms with ", Setting("format"), "."), path=file.path)
        if file.plain and (domain.where or domain.attributes):
            cause = f"it is plain text, which has no rows or fields for {name!r} to be chosen by."
            raise MixkitError(cause, "Exclude it, or give it a domain of its own.", path=file.path)
    attributes = matched or (match_attributes(domain.attributes, files) if domain.attributes else {})
    for file in files:
        partitions = (None,) if file.plain else tuple(split_on_disk(file))
        if domain.attributes:
            yield Job(file, partitions, attributes[file.path], number, ())
        else:
            yield from (Job(file, (partition,), (), number, ()) for partition in partitions)


def _labeller(parent: Parent, jobs: Sequence[Job], runtime: Runtime) -> Labeller:
    """Find the edges of quantiles and fit the topics, both on the rows that pass `where`."""
    name, domain, files, _ = parent
    labeller, topics = Labeller(name, domain.where), None
    splits = tuple(
        with_edges(split, labeller, jobs, runtime) if split.quantiles and not split.edges else split
        for split in map(Split.parse, domain.split_by)
    )
    if domain.topics:
        from mixkit.corpus.topics import topic_model

        if domain.where:
            (filtered,) = divide([parent._replace(domain=replace(domain, split_by=(), topics=None))], runtime)
            files = filtered.by_label[""].files
        topics = topic_model(name, files, domain.topics, _TOPIC_SEED, runtime)
        if domain.topics_digest not in (None, topics.digest):
            cause = f"it has other topics for {name} than those that the arm was built with."
            raise MixkitError(
                cause, "Restore the file from where that was built, or build anew.", path=topics.path
            )
    return Labeller(name, domain.where, splits, topics)


def _division(labeller: Labeller, jobs: Sequence[Job], results: Sequence[Labelled]) -> Division:
    if any(partition.text_bytes for result in results for partition in result.partitions):
        _require_fields(labeller, jobs, {name for result in results for name in result.seen})
    by_file: dict[str, list[tuple[Job, Labelled]]] = {}
    for job, result in zip(jobs, results, strict=True):
        by_file.setdefault(job.file.path, []).append((job, result))
    by_label: dict[RowLabel, LabelFiles] = {}
    model = labeller.topics
    topics: dict[RowLabel, Topic] = {(each.name,): each for each in model.topics} if model else {}
    for own in by_file.values():
        for label, file, size in _selections(own):
            labelled = by_label.setdefault(label, LabelFiles(topic=topics.get(label[:1])))
            labelled.files.append(file)
            labelled.sizes.append(size)
    filtered_out = sum(partition.filtered_out for result in results for partition in result.partitions)
    if not by_label:
        why = (
            f"none of its {filtered_out:,} rows passes {labeller.where!r}"
            if filtered_out
            else "it has no text"
        )
        raise NoRows(
            labeller.domain, f"Domain {labeller.domain} is empty: {why}.", "Correct it, or leave it out."
        )
    ranked = [name for split in labeller.splits for name in split.ranges]
    ranks = {
        name: rank for rank, name in enumerate([*(labeller.topics.names if labeller.topics else ()), *ranked])
    }
    order = sorted(
        by_label,
        key=lambda label: (
            not label,
            [(ranks.get(value, 0), value.casefold().zfill(20 * value.isdecimal()), value) for value in label],
        ),
    )
    lacking = naming.UNLABELLED if labeller.splits or labeller.topics else ""
    named = {naming.shortened(".".join(label)) or lacking: by_label[label] for label in order}
    return Division(
        named,
        tuple(map(str, labeller.splits)),
        model.digest if model else None,
        filtered_out,
        (*_lacking(labeller, by_file.values()), *_alike(list(named))),
    )


def _lacking(labeller: Labeller, files: Collection[Sequence[tuple[Job, Labelled]]]) -> Iterator[Caution]:
    """Caution about the files in which no row has a field, as when some shards spell it otherwise."""
    with_text = [
        own
        for own in files
        if any(partition.text_bytes for _, result in own for partition in result.partitions)
    ]
    for name in labeller.fields:
        if names := [
            own[0][0].file.name for own in with_text if not any(name in result.seen for _, result in own)
        ]:
            message = f"No row of {count(len(names), 'file')} has a value in {name!r}: {listed(names)}."
            yield Caution("field-missing", message, "Check the field's name there, or exclude them.")


def _alike(labels: Sequence[str]) -> Iterator[Caution]:
    """Caution about labels that are most likely one, spelled in several ways."""
    spellings: dict[str, list[str]] = {}
    for label in labels:
        spellings.setdefault(naming.folded(label), []).append(label)
    if alike := [" and ".join(map(repr, own)) for own in spellings.values() if len(own) > 1]:
        message = f"Some labels differ only in case, spaces or Unicode form: {listed(alike)}."
        yield Caution("labels-alike", message, "Each is a domain. To join them, correct the rows.")


def _selections(own: Sequence[tuple[Job, Labelled]]) -> Iterator[tuple[RowLabel, SourceFile, FileSize]]:
    """Yield each label of one file. One that has all of its text gets the file as it is."""
    file, places = own[0][0].file, [place for job, _ in own for place in job.partitions]
    partitions: list[LabelledPartition] = [partition for _, result in own for partition in result.partitions]
    codes = [{each.label: code for code, each in enumerate(partition.labels, 1)} for partition in partitions]
    text_bytes, empty = (
        sum(partition.text_bytes for partition in partitions),
        sum(partition.empty for partition in partitions),
    )
    for label in dict.fromkeys(label for each in codes for label in each):
        chosen = [each.get(label, -1) for each in codes]
        found = [
            partition.labels[code - 1] if code > 0 else None
            for partition, code in zip(partitions, chosen, strict=True)
        ]
        *starts, size = accumulate((each.text_bytes if each else 0 for each in found), initial=0)
        documents = sum(each.documents for each in found if each)
        selected = tuple(
            SelectedPartition(place, partition.rows, partition.packed, code)
            for place, partition, code in zip(places, partitions, chosen, strict=True)
        )
        rows = None if size == text_bytes else RowSelection(selected, size / text_bytes)
        offsets = tuple(starts) if len(starts) > 1 else ()
        yield label, replace(file, rows=rows), FileSize(size, documents, empty, size, True, offsets)
        empty = 0  # such rows have no label, and are counted once


def _require_fields(labeller: Labeller, jobs: Sequence[Job], seen: set[str]) -> None:
    """Refuse a field that no row has, which is most likely misspelt."""
    if not (lacking := [name for name in labeller.fields if name not in seen]):
        return
    job = next((job for job in jobs if not job.file.plain), jobs[0])
    readers = [*map(read_entries, job.attributes), job.file.handler.records(job.file)]
    known: dict[str, None] = {}
    for reader in readers:
        with suppress(Unreadable):
            for record in islice(reader, _SAMPLED_ROWS):
                known.update((name, None) for name, value in values(record) if value is not None)
    is_split = any(split.field == lacking[0] for split in labeller.splits)
    remedy = suggest(lacking[0], islice(known, 40)) + ("" if is_split else " Text goes in single quotes.")
    cause = f"no row of {labeller.domain} has a value in {lacking[0]!r}."
    raise MixkitError(cause, remedy, setting="split_by" if is_split else "where")


def parents_of(
    domains: Mapping[str, Domain], files: Mapping[str, Sequence[SourceFile]]
) -> dict[Domain, Parent]:
    """Find the distinct parents of the domains that choose rows. The labels of a split have one."""
    parents: dict[Domain, Parent] = {}
    for name, domain in domains.items():
        if domain.chooses_rows and (whole := domain.undivided) not in parents:
            parents[whole] = Parent(domain.split_from(name), whole, files[name])
    return parents
