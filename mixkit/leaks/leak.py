"""Describe a leak, apply waivers to it, and find the text to drop for it."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal

from mixkit.config import Waiver
from mixkit.corpus import FileScan, Match, SourceFile, Span, boundaries, merged

Kind = Literal["text", "field", "id", "reworded"]
"""How an item was found: copied into a document or another field of its row, by its id, or in other words."""

_LARGE_PLAIN_FILE = 1_000_000
_LARGE_SHARE = 0.02


@dataclass(frozen=True)
class Leak:
    """One eval item in one file."""

    item: str
    """`SET:ROW`, with rows counted from 0."""
    own_id: str
    """The id that the eval row gives itself, if any."""
    kind: Kind
    matches: tuple[Match, ...]

    @property
    def row(self) -> int:
        """The first row that holds it, from 1; 0 in a plain file."""
        return self.matches[0].row

    @property
    def excerpt(self) -> str:
        return self.matches[0].excerpt


def waives(waiver: Waiver, item: str, own_id: str, *file_names: str) -> bool:
    """Say whether all that the waiver names fits. Each name is tried as it is written, then as a glob."""
    return _fits(waiver.item, (item, own_id)) and _fits(waiver.file, file_names)


def _fits(pattern: str | None, names: Iterable[str]) -> bool:
    if pattern is None:
        return True
    return any(name and (name == os.path.normpath(pattern) or fnmatchcase(name, pattern)) for name in names)


def spans_to_drop(file: SourceFile, scan: FileScan, leaks: Iterable[Leak], domain_bytes: int) -> list[Span]:
    """List the documents that leak, or only the lines of a plain file that is large or much of its domain."""
    matches = [match for leak in leaks for match in leak.matches]
    small = scan.text_bytes < min(_LARGE_PLAIN_FILE, _LARGE_SHARE * domain_bytes)
    if not file.plain or (small and not file.reading.raw):
        return merged(match.document for match in matches)
    spans = merged(match.span for match in matches)
    around = boundaries(
        file, [offset for span in spans for offset in (span.start, span.stop - 1)], scan.partitions
    )
    return merged(
        Span(first.line.start, last.line.stop) for first, last in zip(around[::2], around[1::2], strict=True)
    )
