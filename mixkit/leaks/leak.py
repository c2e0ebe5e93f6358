"""A leak, whether the user has accepted it, and what must go for a file to be clean."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal

from mixkit.config import Waiver
from mixkit.corpus import FileScan, Match, SourceFile, Span, boundaries, merged

Kind = Literal["text", "id"]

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
    marks: tuple[Match, ...]
    """Every place where it is."""

    @property
    def row(self) -> int:
        """The first row that holds it, from 1; 0 in a plain file."""
        return self.marks[0].row

    @property
    def excerpt(self) -> str:
        return self.marks[0].excerpt


def waives(waiver: Waiver, item: str, own_id: str, *file_names: str) -> bool:
    """Whether all that the waiver names fits. Each name is tried as it is written, then as a glob."""
    return _fits(waiver.item, (item, own_id)) and _fits(waiver.file, file_names)


def _fits(pattern: str | None, names: Iterable[str]) -> bool:
    if pattern is None:
        return True
    return any(name and (name == os.path.normpath(pattern) or fnmatchcase(name, pattern)) for name in names)


def spans_to_drop(file: SourceFile, scan: FileScan, leaks: Iterable[Leak], domain_bytes: int) -> list[Span]:
    """The documents that leak, in order. Of a plain file that is large, or much of its domain, the lines."""
    marks = [mark for leak in leaks for mark in leak.marks]
    small = scan.text_bytes < min(_LARGE_PLAIN_FILE, _LARGE_SHARE * domain_bytes)
    if not file.plain or (small and not file.reading.raw):
        return merged(mark.document for mark in marks)
    spans = merged(mark.span for mark in marks)
    around = boundaries(
        file, [offset for span in spans for offset in (span.start, span.stop - 1)], scan.parts
    )
    return merged(
        Span(first.line.start, last.line.stop) for first, last in zip(around[::2], around[1::2], strict=True)
    )
