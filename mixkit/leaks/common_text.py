"""Find the parts of passages that a corpus has everywhere, such as a site's footer that an item quotes.

Only a copy of part of a passage can be excused in this way. A whole one is a leak however often it recurs.

The manifest records what the builder found, since a small arm may hold too little of it for the gate to tell.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from mixkit.corpus import FileScan, Match

_MANY_DOCUMENTS = 20
_SHARE = 0.02
"""Text is everywhere if `_MANY_DOCUMENTS` different documents hold it, and make up this share of the text."""
_PAGE_BYTES = 4096
"""In a plain file, each copy stands for a document of up to this size."""
_OWN_SYMBOLS = 80
"""A copy that has so many symbols beyond the common text, or more than within it, is still a leak."""


class CommonText(msgspec.Struct, frozen=True):
    """Symbols `start` to `stop` of a passage, which many unrelated documents hold."""

    passage: str
    """A hash of the passage's symbols."""
    start: int
    stop: int
    documents: int
    excerpt: str


class PartialCopy(NamedTuple):
    """What a match's detail holds, after the item and the kind, if it copies only part of a passage."""

    passage: str
    start: int
    stop: int
    surroundings: int
    """A hash of the text around the copy, by which repeats of one document count once."""


def partial_copy(match: Match) -> PartialCopy | None:
    """Read the detail of a match that copies only part of a passage. None for any other match."""
    return PartialCopy._make(match.detail[2:]) if len(match.detail) == 2 + len(PartialCopy._fields) else None


def find_common_text(scans: Sequence[FileScan]) -> list[CommonText]:
    """Find the text that one domain has everywhere, from the scans of all its files."""
    copies: dict[str, dict[PartialCopy, Match]] = defaultdict(dict)
    for match in (match for scan in scans for match in scan.matches):
        if copy := partial_copy(match):
            copies[copy.passage].setdefault(copy, match)
    least_bytes = _SHARE * sum(scan.text_bytes for scan in scans)
    frequent = (each for each in copies.values() if len(each) >= _MANY_DOCUMENTS)
    return [common for each in frequent for common in _common_ranges(each, least_bytes)]


def _common_ranges(copies: dict[PartialCopy, Match], least_bytes: float) -> Iterator[CommonText]:
    """Find the ranges of one passage that enough of these copies cover."""
    starts, stops = np.array([(copy.start, copy.stop) for copy in copies]).T
    sizes = [m.document.size if m.row else min(m.document.size, _PAGE_BYTES) for m in copies.values()]
    documents, held = (
        np.cumsum(np.bincount(starts, weights, stops.max() + 1) - np.bincount(stops, weights))
        for weights in (None, sizes)
    )
    is_common = (documents >= _MANY_DOCUMENTS) & (held >= least_bytes)
    edges = np.flatnonzero(np.diff(is_common, prepend=False)).tolist()
    for start, stop in zip(edges[::2], edges[1::2], strict=True):
        copy, match = next(pair for pair in copies.items() if pair[0].start < stop and start < pair[0].stop)
        yield CommonText(copy.passage, start, stop, int(documents[start:stop].max()), match.excerpt)


def without_common(matches: Iterable[Match], common: Sequence[CommonText]) -> Iterator[Match]:
    """Keep the matches that copy more than the common text."""
    for match in matches:
        if common and (copy := partial_copy(match)):
            own = np.ones(copy.stop - copy.start, np.bool_)
            for each in (each for each in common if each.passage == copy.passage):
                own[max(0, each.start - copy.start) : max(0, each.stop - copy.start)] = False
            if np.count_nonzero(own) < min(_OWN_SYMBOLS, len(own) / 2):
                continue
        yield match
