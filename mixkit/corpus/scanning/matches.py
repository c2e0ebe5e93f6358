"""Placing an inspector's hits in their file."""

import numpy as np

from mixkit.corpus.batch import Batch, Span, plain_documents
from mixkit.corpus.scanning.matcher import Detail, Match, Matcher

_EXCERPT_BYTES = 200


class Matches:
    """One file's matches. A plain file's `document` is the match's own span until its size is known."""

    def __init__(self) -> None:
        self.found: list[Match] = []
        self._latest: dict[Detail, int] = {}

    def inspect(self, matcher: Matcher, batch: Batch, start: int) -> None:
        """Add the hits in a batch that lies at this text offset."""
        for (first, last), detail, *_ in sorted(matcher.inspect(batch), key=lambda match: match.span):
            index = int(np.searchsorted(batch.offsets, first, "right")) - 1
            row, span = int(batch.rows[index]), Span(start + int(first), start + int(last))
            document = Span(*(batch.offsets[index : index + 2] + start).tolist()) if row else span
            excerpt = batch.data[first:last][:_EXCERPT_BYTES].tobytes().decode(errors="replace")
            self.add(Match(span, detail, row, document, excerpt))

    def inspect_plain(self, matcher: Matcher, before: bytes, batch: Batch, start: int) -> bytes:
        """The same for a plain file, with the text `before` in front. Returns the next batch's `before`."""
        text = np.frombuffer(bytearray().join((before, batch.data.data)), np.uint8)
        shown = plain_documents(text, np.array([0, len(text)]), len(matcher.id_fields))
        self.inspect(matcher, shown, start - len(before))
        return text[max(0, len(text) - matcher.overlap) :].tobytes()

    def add(self, match: Match) -> None:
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
