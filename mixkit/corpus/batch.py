"""Define the batch, in which the reader hands out many documents as one array, and spans of text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixkit.corpus.formats.strict_json import LooseRows

Bytes = NDArray[np.uint8]
Positions = NDArray[np.int64]


class Span(NamedTuple):
    """Text offsets in one file, from `start` up to but not including `stop`."""

    start: int
    stop: int

    @property
    def size(self) -> int:
        return self.stop - self.start

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.stop and other.start < self.stop

    def shifted(self, by: int) -> "Span":
        return Span(self.start + by, self.stop + by)


def total_size(spans: Iterable[Span]) -> int:
    """Add up the spans' sizes. Where they overlap, each one counts."""
    return sum(stop - start for start, stop in spans)


def merged(spans: Iterable[Span]) -> list[Span]:
    """Return the same offsets as sorted spans that neither touch nor are empty."""
    joined: list[Span] = []
    for start, stop in sorted(spans):
        if joined and start <= joined[-1].stop:
            joined[-1] = Span(joined[-1].start, max(joined[-1].stop, stop))
        elif start < stop:
            joined.append(Span(start, stop))
    return joined


class Strings(NamedTuple):
    """Many strings in one array. String `i` is `data[offsets[i] : offsets[i + 1]]`."""

    data: Bytes
    offsets: Positions

    def texts(self) -> list[str]:
        """Decode strings that each end in a newline, and drop it."""
        data = self.data.data
        return [str(data[a : b - 1], "utf-8") if a < b else "" for a, b in pairwise(self.offsets.tolist())]


def joined(strings: Sequence[bytes]) -> Strings:
    """Lay byte strings end to end in one array."""
    return Strings(np.frombuffer(bytearray().join(strings), np.uint8), np.cumsum([0, *map(len, strings)]))


@dataclass(frozen=True, slots=True)
class Batch:
    """Whole rows, or some of a plain file. Document `i` is `data[offsets[i] : offsets[i + 1]]`."""

    data: Bytes
    """Contiguous and writable, so that a kernel needs one signature."""
    offsets: Positions
    """Rises from 0 to `len(data)`. Rows without text are left out."""
    rows: Positions
    """Each document's row in its file, from 1; in JSON Lines, its line. 0 for a plain file."""
    start: int = 0
    """The text offset of `data[0]`."""
    continues: bool = False
    """Whether the first document began before this batch, as only a plain file's can."""
    ids: Strings | None = None
    """For each document, one line for each id field that was asked for, empty where the row lacks it."""
    stored_bytes: int = 0
    """Decompressed bytes read since the last batch."""
    rows_read: int = 0
    """Rows or lines up to the end of this batch."""
    empty: int = 0
    """Rows without text."""
    stored_rows: Any = None
    """The documents' whole rows, in the form that the format's own writer takes."""
    loose: LooseRows | None = None
    hashes: NDArray[np.uint64] | None = None
    """Of the documents, in a batch that a scan has hashed before its matcher sees it."""

    @property
    def stop(self) -> int:
        return self.start + len(self.data)

    def rows_in(self, span: Span) -> Iterator[tuple[range, bytes | None]]:
        """Split a span of `data` into a run of whole rows, with None, and the cut rows at its ends.

        A cut row comes with its text, less the last byte, which the row's newline replaces.
        """
        first = int(self.offsets.searchsorted(span.start))
        last = int(self.offsets.searchsorted(span.stop, "right")) - 1

        def cut(row: int) -> tuple[range, bytes]:
            start, stop = max(span.start, self.offsets[row]), min(span.stop, self.offsets[row + 1])
            if stop - start < 2 or self.data[stop - 1] >= 128:
                raise ValueError(f"text offsets {self.start + start} to {self.start + stop} cannot be a row")
            return range(row, row + 1), self.data[start : stop - 1].tobytes()

        if span.start < self.offsets[first]:
            yield cut(first - 1)
        if first < last:
            yield range(first, last), None
        if first <= last and self.offsets[last] < span.stop:
            yield cut(last)


def plain_batch(text: Bytes, offsets: Positions | None = None, id_fields: int = 0, stored: int = 0) -> Batch:
    """Make a batch of plain documents, by default one, each with so many empty ids."""
    offsets = np.array([0, len(text)]) if offsets is None else offsets
    count = len(offsets) - 1
    return Batch(text, offsets, np.zeros(count, np.int64), ids=no_ids(count, id_fields), stored_bytes=stored)


def no_ids(documents: int, id_fields: int) -> Strings | None:
    """Make `Batch.ids` for documents that have no fields."""
    if not id_fields:
        return None
    return Strings(np.full(documents * id_fields, ord("\n"), np.uint8), np.arange(documents + 1) * id_fields)


def without_empty(bounds: Positions, kept: NDArray[np.bool_]) -> Positions:
    """Return offsets for the rows that are `kept`, where the others take up no room."""
    return np.append(bounds[:-1][kept], bounds[-1])
