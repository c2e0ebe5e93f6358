"""Parts of source files: what is held out, what is dropped, and what an arm is put together from."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

import xxhash

from mixkit.corpus import FileScan, SourceFile, Span, merged
from mixkit.corpus.ranges import entrances_of, read_spans
from mixkit.seeds import fingerprint


class FileSlice(NamedTuple):
    file: SourceFile
    scan: FileScan
    spans: tuple[Span, ...]
    """Sorted and disjoint."""
    size: int

    @classmethod
    def of(cls, file: SourceFile, scan: FileScan) -> "FileSlice":
        return cls(file, scan, (Span(0, scan.text_bytes),), scan.text_bytes)

    @property
    def linkable(self) -> bool:
        """Whether a link to the source gives a trainer this text and no more."""
        scan = self.scan
        return self.spans == ((0, scan.text_bytes),) and (
            self.file.reading.fasta_headers or not self.file.plain or scan.stored_bytes == scan.text_bytes
        )

    def only(self, spans: Iterable[Span]) -> "FileSlice":
        """These spans of the same file, with those that touch joined."""
        joined = merged(spans)
        return FileSlice(self.file, self.scan, tuple(joined), sum(span.size for span in joined))

    def without(self, holes: Iterable[Span]) -> "FileSlice":
        end = self.scan.text_bytes
        return self.only(_gaps(merged([*_gaps(self.spans, end), *holes]), end))

    def read(self) -> bytes:
        return b"".join(read_spans(self.file, self.spans, entrances_of(self.scan.parts)))


def _gaps(spans: Sequence[Span], end: int) -> list[Span]:
    edges = [0, *(min(edge, end) for span in spans for edge in span), end]
    return [Span(*pair) for pair in zip(edges[::2], edges[1::2], strict=True)]


def total(parts: Iterable[FileSlice]) -> int:
    return sum(part.size for part in parts)


def count_holding(parts: Sequence[FileSlice], size: float) -> int:
    """How many parts from the front hold `size` bytes, or all of them."""
    ends = accumulate(part.size for part in parts)
    return next((count for count, end in enumerate(ends, 1) if end >= size), len(parts))


def by_file(parts: Iterable[FileSlice]) -> list[FileSlice]:
    """One part for each source file."""
    grouped: dict[str, list[FileSlice]] = {}
    for part in parts:
        grouped.setdefault(part.file.path, []).append(part)
    return [
        of[0] if len(of) == 1 else of[0].only(span for part in of for span in part.spans)
        for of in grouped.values()
    ]


def same_text(files: Iterable[FileSlice], parts: Iterable[FileSlice]) -> list[FileSlice]:
    """The spans of `parts`, in each of `files` that is identical to one of theirs."""
    spans: dict[str, list[Span]] = {}
    for part in parts:
        spans.setdefault(part.scan.digest, []).extend(part.spans)
    return [file.only(spans[file.scan.digest]) for file in files if file.scan.digest in spans]


def shuffled(parts: Iterable[FileSlice], seed: int, *purpose: str) -> list[FileSlice]:
    """Ordered by a seeded hash of each file's name, so that adding a file never moves the others."""
    salt = int(fingerprint(seed, *purpose)[:16], 16)
    return sorted(
        parts, key=lambda part: xxhash.xxh3_64_intdigest(part.file.name.encode(errors="surrogatepass"), salt)
    )
