"""The protocol by which another package searches text during a scan, so that each file is read once."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Protocol

from mixkit.corpus.batch import Batch, Span

Detail = tuple[int | float | str, ...]


class Match(NamedTuple):
    """A span of text that a matcher found, inside one document.

    A matcher gives `span`, as offsets into `batch.data`, and `detail`. The scan turns the span into text
    offsets, fills in the rest, and merges matches of equal detail where they or their rows touch.
    """

    span: Span
    detail: Detail
    """What was matched, in the matcher's own terms."""
    row: int = 0
    """As in `Batch.rows`."""
    document: Span = Span(0, 0)
    """The rows that hold it, or all of a plain file."""
    excerpt: str = ""
    """The start of the text found, on the file's first match with this detail."""


Hit: Any = lambda start, stop, detail: Match(Span(start, stop), detail)  # noqa: E731


class Matcher(Protocol):
    """Finds matches in the batches of a scan."""

    @property
    def key(self) -> str:
        """A cache key, which changes whenever the same text could give other matches."""

    @property
    def overlap(self) -> int:
        """How many bytes of a plain document are shown again at the front of its next batch."""

    @property
    def id_fields(self) -> tuple[str, ...]:
        """The dotted names of the fields to put in `Batch.ids`, where a row has them."""

    def inspect(self, batch: Batch) -> Iterable[Match]:
        """Find the matches in a batch. It is called from many threads.

        Use only `data`, `offsets` and `ids`, and judge each document alone: a batch can hold many files.
        """
