"""Define a slice of a source file, and the set operations on slices that selection needs."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple, Self

from mixkit.corpus import FileScan, SourceFile, Span, merged, read_slice
from mixkit.seeds import name_hasher


class FileSlice(NamedTuple):
    """Some spans of one source file."""

    file: SourceFile
    scan: FileScan
    spans: tuple[Span, ...]
    """Sorted and disjoint."""
    size: int

    @classmethod
    def whole(cls, file: SourceFile, scan: FileScan) -> Self:
        return cls(file, scan, (Span(0, scan.text_bytes),), scan.text_bytes)

    @property
    def linkable(self) -> bool:
        """Whether a link to the source gives a trainer this text and no more, in rows that it can parse."""
        scan = self.scan
        if scan.loose or self.file.rows or not self.file.format.is_linkable:
            return False
        return self.spans == ((0, scan.text_bytes),) and (
            self.file.reading.fasta_headers or not self.file.plain or scan.stored_bytes == scan.text_bytes
        )

    def only(self, spans: Iterable[Span]) -> "FileSlice":
        """These spans of the same file, with those that touch joined."""
        joined = merged(spans)
        return FileSlice(self.file, self.scan, tuple(joined), sum(span.size for span in joined))

    def without(self, holes: Iterable[Span]) -> "FileSlice":
        kept = tuple(_outside(self.spans, merged(holes)))
        return FileSlice(self.file, self.scan, kept, sum(stop - start for start, stop in kept))

    def read(self) -> bytes:
        return read_slice(self.file, self.spans, self.scan.partitions)


def _outside(spans: Iterable[Span], holes: Sequence[Span]) -> Iterator[Span]:
    """Yield what sorted spans have outside sorted holes, in one pass over both."""
    at = 0
    for span in spans:
        start, stop = span
        while at < len(holes) and (hole := holes[at]).start < stop:
            if start < hole.start:
                yield Span(start, hole.start)
            start = max(start, hole.stop)
            if hole.stop > stop:
                break
            at += 1
        if start < stop:
            yield span if start == span.start else Span(start, stop)


def total(slices: Iterable[FileSlice]) -> int:
    """Add up the slices' text bytes."""
    return sum(each.size for each in slices)


def count_holding(slices: Sequence[FileSlice], size: float) -> int:
    """Count the slices from the front that hold `size` bytes, or all of them."""
    ends = accumulate(each.size for each in slices)
    return next((count for count, end in enumerate(ends, 1) if end >= size), len(slices))


def by_file(slices: Iterable[FileSlice]) -> list[FileSlice]:
    """Join the slices of each source file into one."""
    groups: dict[str, list[FileSlice]] = {}
    for each in slices:
        groups.setdefault(each.file.id, []).append(each)
    return [
        group[0].only(span for each in group for span in each.spans) if group[1:] else group[0]
        for group in groups.values()
    ]


def same_text(files: Iterable[FileSlice], slices: Iterable[FileSlice]) -> list[FileSlice]:
    """Find the spans of `slices` in each of `files` that is identical to one of their sources."""
    spans: dict[str, list[Span]] = {}
    for each in slices:
        spans.setdefault(each.scan.digest, []).extend(each.spans)
    return [file.only(spans[file.scan.digest]) for file in files if file.scan.digest in spans]


def shuffled(slices: Iterable[FileSlice], seed: int, purpose: str) -> list[FileSlice]:
    """Order slices by a seeded hash of their files' names, so that adding a file never moves the others."""
    hash_name = name_hasher(seed, purpose)
    return sorted(slices, key=lambda each: hash_name(each.file.name))
