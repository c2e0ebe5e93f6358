"""Measure each domain's duplicate share and its overlap with the others, and say what that costs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mixkit.corpus import FileSize, SourceFile
from mixkit.errors import Message, Setting
from mixkit.runtime import Memo, Runtime
from mixkit.seeds import fingerprint

_POINTS, _LEAST_POINTS, _MOST_POINTS = 24_000, 500, 4000
_LABELS_POINTS = 8000
"""For all labels together, so that a split domain costs little more than a whole one."""
_BYTES_A_SECOND, _FILES_A_SECOND = 120e6, 2500
_NOTED_S = 10

SizedFiles = Mapping[str, tuple[Sequence[SourceFile], Sequence[FileSize]]]
"""Each domain's files, with their exact or estimated sizes."""


@dataclass(frozen=True)
class DomainOverlap:
    """How much of a domain's text is elsewhere too. Near copies and other markup count."""

    duplicate_share: float
    """The share of its text bytes in documents that are copies of an earlier one in it."""
    overlap: dict[str, float]
    """The share of its text that each other domain holds."""


_MEMO = Memo("overlap", dict[str, DomainOverlap])


def seconds_to_measure(domains: SizedFiles) -> float:
    """Estimate the time that `measure_overlap` takes on one core."""
    return sum(
        size.text_bytes / _BYTES_A_SECOND + 1 / _FILES_A_SECOND
        for _, sizes in domains.values()
        for size in sizes
    )


def measure_overlap(domains: SizedFiles, runtime: Runtime) -> dict[str, DomainOverlap]:
    """Read the domains twice, unless none of their files has changed since the last time."""
    keys = {
        name: [(file.key, size.text_bytes) for file, size in zip(*own, strict=True)]
        for name, own in domains.items()
    }
    key = fingerprint(keys) if all(key for own in keys.values() for key, _ in own) else None
    (found,) = runtime.cache.get(_MEMO, [key])
    if found is None:
        if (seconds := seconds_to_measure(domains)) > _NOTED_S:
            cost = f"Measuring duplicates takes about {seconds:,.0f} s of one core, once. Skip it with "
            runtime.reporter.note(Message(cost, Setting("duplicates", False), "."))
        found = _measured(domains, runtime)
        runtime.cache.put(_MEMO, [(key, found)])
    return found


def _measured(domains: SizedFiles, runtime: Runtime) -> dict[str, DomainOverlap]:
    from mixkit.overlap.sample import DomainPartition, domain_partitions
    from mixkit.overlap.search import overlap_shares

    is_label = [any(file.rows for file in files) for files, _ in domains.values()]
    partitions: list[DomainPartition] = []
    for number, own in enumerate(domains.values()):
        due = _LABELS_POINTS // sum(is_label) if is_label[number] else _POINTS // len(domains)
        partitions += domain_partitions(number, *own, min(max(due, _LEAST_POINTS), _MOST_POINTS))
    runtime.workers.require_visible([partition.file.path for partition in partitions])
    partitions.sort(
        key=lambda partition: partition.file.group or ""
    )  # the labels of one file then share a read
    found = {}
    for name, row in zip(
        domains, overlap_shares(partitions, len(domains), runtime).round(4).tolist(), strict=True
    ):
        shares = dict(zip(domains, row, strict=True))
        found[name] = DomainOverlap(shares.pop(name), shares)
    return found
