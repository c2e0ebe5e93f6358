"""Define how another package searches text during a scan, and place what it finds in the file."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

import numpy as np

from mixkit.corpus.batch import Batch, Span, plain_batch

EXCERPT_BYTES = 200

Detail = tuple[int | float | str, ...]


class Match(NamedTuple):
    """A span of text that a matcher found, inside one document.

    A matcher gives `span`, as offsets into `batch.data`, and `detail`. The scan turns the span into text
    offsets, fills in the rest, and merges matches of equal detail where they or their rows touch. It keeps
    an `excerpt` that the matcher gives.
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


class FileMatches:
    """Collects one file's matches. In a plain file, `document` is its span until the size is known."""

    def __init__(self) -> None:
        self.found: list[Match] = []
        self._latest: dict[Detail, int] = {}

    def search(self, matcher: Matcher, batch: Batch, start: int) -> None:
        """Add the matches in a batch that lies at this text offset."""
        for (first, last), detail, _, _, excerpt in sorted(
            matcher.inspect(batch), key=lambda match: match.span
        ):
            index = int(np.searchsorted(batch.offsets, first, "right")) - 1
            row, span = int(batch.rows[index]), Span(start + int(first), start + int(last))
            document = Span(*(batch.offsets[index : index + 2] + start).tolist()) if row else span
            excerpt = excerpt or batch.data[first:last][:EXCERPT_BYTES].tobytes().decode(errors="replace")
            self.add(Match(span, detail, row, document, excerpt))

    def search_plain(self, matcher: Matcher, before: bytes, batch: Batch, start: int) -> bytes:
        """Search a plain file's batch with the text `before` in front, and return the next `before`."""
        text = np.frombuffer(bytearray().join((before, batch.data.data)), np.uint8)
        shown = plain_batch(text, id_fields=len(matcher.id_fields))
        self.search(matcher, shown, start - len(before))
        return text[max(0, len(text) - matcher.overlap) :].tobytes()

    def add(self, match: Match) -> None:
        """Add a match, or merge it with the last one of its detail."""
        index = self._latest.get(match.detail)
        if index is not None:
            last = self.found[index]
            if match.document.start <= last.document.stop:
                span, document = _hull(last.span, match.span), _hull(last.document, match.document)
                self.found[index] = last._replace(span=span, document=document)
                return
            match = match._replace(excerpt="")
        self._latest[match.detail] = len(self.found)
        self.found.append(match)


def _hull(first: Span, second: Span) -> Span:
    return Span(min(first.start, second.start), max(first.stop, second.stop))
