"""Describe what each domain and each task holds, and how it is read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from mixkit.benchmarks.downloads import BENCHMARKS
from mixkit.benchmarks.remote_sets import refresh
from mixkit.benchmarks.task_files import read_task
from mixkit.config import Project, Task
from mixkit.corpus import DomainSummary, FileSize, Listing, list_domains, size_domains, summarize
from mixkit.corpus.labels.suggestions import LabelField, label_fields
from mixkit.corpus.remote.view import EVERYTHING, FOR_A_LOOK, RemoteView
from mixkit.corpus.topics import Topic
from mixkit.errors import Message, MixkitError, Setting, suggest
from mixkit.overlap import DomainOverlap, SizedFiles, measure_overlap, seconds_to_measure
from mixkit.runtime import Memo, Runtime, using
from mixkit.units import listed

_UNASKED_S = 45
"""Duplicates are looked for by default where that takes one core no longer than this."""
_LAST_OVERLAP = Memo("last overlap", dict[str, DomainOverlap])


@dataclass(frozen=True)
class InspectedDomain(DomainSummary):
    """A domain's summary, with what only an inspection looks for."""

    label_fields: tuple[LabelField, ...]
    """The fields by which it could be split, unless it chooses rows already."""
    duplicate_share: float | None
    """The share of its text bytes in documents that copy an earlier one in it. None if not measured."""
    overlap: dict[str, float] | None
    """The share of its text that each other domain holds too. None if not measured."""
    topic: Topic | None
    """Its words and example documents, if it is a topic."""


@dataclass(frozen=True)
class Example:
    """One item as it is scored: the answer, after the prompt."""

    prompt: str
    answer: str


@dataclass(frozen=True)
class TaskSummary:
    """What a search scores of a task, and what the leak check looks for."""

    items: int
    """Those that have an answer."""
    scored: int
    """Fewer than `items` where the task is thinned."""
    unanswered: int
    skipped_files: list[str]
    """The files of a folder that hold no answers."""
    examples: list[Example]
    looked_for: list[list[list[str]]]
    """For each example, the passages that show a leak. Each is a list of parts that must stand together."""


def inspect_domains(
    project: Project, *, exact: bool = False, duplicates: bool | None = None, runtime: Runtime | None = None
) -> dict[str, InspectedDomain]:
    """Summarise each domain: its files, sizes and fields, its duplicates, and what it could be split by.

    Large domains get estimated sizes, unless `exact` asks for every file to be read.
    Duplicates are measured in a corpus of up to about 5 GB, or as `duplicates` says.
    """
    with using(runtime) as runtime:
        view = RemoteView(runtime, EVERYTHING if exact or duplicates else FOR_A_LOOK)
        listings = list_domains(project.domains, project.trainer, view)
        sizes = size_domains(listings, runtime, exact)
        whole = (name for name, domain in project.domains.items() if not domain.chooses_rows)
        suggested = label_fields(
            {
                domain_name: (project.domains[domain_name], listings[domain_name].files)
                for domain_name in whole
            },
            runtime,
        )
        if sampled := [
            name for name, listing in listings.items() if listing.is_partial and duplicates is None
        ]:
            skipped = f"Duplicates were not measured in {listed(sampled)}, which would fetch every file."
            runtime.reporter.note(Message(skipped, " Ask for that with ", Setting("duplicates", True), "."))
        at_hand = {
            name: (listing.files, sizes[name]) for name, listing in listings.items() if not listing.is_partial
        }
        overlaps = _overlap(at_hand, duplicates, runtime) if at_hand else {}
        overlaps = {
            name: replace(
                own,
                duplicate_share=_with_copied_files(own.duplicate_share, listings[name], sizes[name]),
            )
            for name, own in overlaps.items()
        }
        if overlaps:
            _keep_overlap(overlaps, runtime)
    return {
        name: InspectedDomain(
            **vars(summarize(listing, sizes[name])),
            label_fields=suggested.get(name, ()),
            duplicate_share=overlaps[name].duplicate_share if name in overlaps else None,
            overlap=overlaps[name].overlap if name in overlaps else None,
            topic=listing.topic,
        )
        for name, listing in listings.items()
    }


def _keep_overlap(overlaps: dict[str, DomainOverlap], runtime: Runtime) -> None:
    """Cache the overlap for the report, without the pairs that share nothing."""
    kept = {
        name: replace(own, overlap={other: share for other, share in own.overlap.items() if share})
        for name, own in overlaps.items()
    }
    runtime.cache.put(_LAST_OVERLAP, [(_LAST_OVERLAP.name, kept)])


def last_overlap(runtime: Runtime) -> dict[str, DomainOverlap]:
    """Give the duplicates and overlap that an inspection last found, while the cache has them."""
    return runtime.cache.get(_LAST_OVERLAP, [_LAST_OVERLAP.name])[0] or {}


def _with_copied_files(share: float, listing: Listing, sizes: Sequence[FileSize]) -> float:
    """Count in a duplicate share the whole files that the domain leaves out as copies."""
    by_name = {
        file.name: size.text_bytes for file, size in zip(listing.files, sizes, strict=True) if not file.rows
    }
    read, copied = sum(by_name.values()), sum(by_name.get(name, 0) for name in listing.copied)
    return round((share * read + copied) / (read + copied), 4) if copied else share


def _overlap(domains: SizedFiles, asked: bool | None, runtime: Runtime) -> dict[str, DomainOverlap]:
    seconds = seconds_to_measure(domains)
    if asked is None and seconds > _UNASKED_S:
        cost = f"Duplicates were not measured, which would take about {seconds / 60:,.0f} min of one core."
        runtime.reporter.note(Message(cost, " Ask for that with ", Setting("duplicates", True), "."))
        return {}
    return {} if asked is False else measure_overlap(domains, runtime)


def inspect_tasks(
    project: Project, tasks: Sequence[str] = (), *, runtime: Runtime | None = None
) -> dict[str, TaskSummary]:
    """Read the named tasks as a search does.

    By default they are the project's tasks that have a path, and one that cannot be scored is only noted.
    """
    summaries = {}
    with using(runtime) as runtime:
        for name in tasks or [name for name, task in project.tasks.items() if task.path]:
            task = project.tasks.get(name, Task())
            if not task.path and name.lower() not in BENCHMARKS:
                known = [*BENCHMARKS, *(name for name, each in project.tasks.items() if each.path)]
                remedy = Message(suggest(name, known), " Or give ", Setting("tasks", {name: "PATH"}), ".")
                raise MixkitError(f"Task {name!r} has no file.", remedy)
            try:
                refresh([task.path or ""], runtime.state, runtime.reporter)
                summaries[name] = _summarize(name, task, runtime)
            except MixkitError as error:
                if tasks:
                    raise
                runtime.reporter.note(Message(f"No built-in proxy can score task {name}. ", error.message))
    return summaries


def _summarize(name: str, task: Task, runtime: Runtime) -> TaskSummary:
    from mixkit.leaks.index.builder import sample_set
    from mixkit.leaks.index.passages import passages

    read = read_task(name, task, runtime.state)
    shown, boilerplate = read.first, sample_set(read.reader).boilerplate
    return TaskSummary(
        items=read.total,
        scored=len(read.pairs),
        unanswered=read.unanswered,
        skipped_files=read.skipped_files,
        examples=[Example(item.prompt, item.answer or "") for item in shown],
        looked_for=[[list(each.parts) for each in passages(item, boilerplate)[0]] for item in shown],
    )
