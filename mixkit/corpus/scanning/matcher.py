"""How another package looks at text during a scan, so that each file is read once for every purpose."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from mixkit.corpus.batch import Batch, Span

Detail = tuple[int | float | str, ...]


class Hit(NamedTuple):
    """Something found at `batch.data[start:stop]`, inside one document."""

    start: int
    stop: int
    detail: Detail


@dataclass(frozen=True)
class Match:
    """A hit, placed in its file. Hits of equal detail merge where they, or the rows that hold them, touch."""

    span: Span
    row: int
    """As in `Batch.rows`."""
    document: Span
    """The rows that hold it, or all of a plain file."""
    detail: Detail
    excerpt: str
    """The start of the text found, on the file's first mark with this detail."""


class Matcher(Protocol):
    @property
    def key(self) -> str:
        """Changes whenever the same text could give other hits."""

    @property
    def overlap(self) -> int:
        """How many bytes of a plain document are shown again at the front of its next batch."""

    @property
    def id_fields(self) -> tuple[str, ...]:
        """The dotted names of the fields to put in `Batch.ids`, where a row has them."""

    def inspect(self, batch: Batch) -> Iterable[Hit]:
        """Called from many threads. Use only `data`, `offsets` and `ids`, and judge each document by
        itself: one batch can hold many small files."""
