"""Sample a domain's text for its expert, at a cost that does not grow with the domain.

The sample comes from up to 128 windows that are spread over the whole domain. They are dealt into two halves.
A counter is trained on each: their mean is the expert, and their difference shows the noise of the draw.
Where the domain is itself a task, some windows are held out for scoring.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Self

import numpy as np

from mixkit.anchors.placement import DomainText, WindowGroup, read_texts, spread
from mixkit.benchmarks.scored_text import ScoredText
from mixkit.corpus import Matcher, Span, merged
from mixkit.corpus.batch import plain_batch
from mixkit.experts.segments import evenly

HALF_BYTES = 1_000_000
"""The text that each half of an expert is trained on."""

_WINDOWS, _LEAST_WINDOWS = 128, 8
_WINDOW_BYTES = 1 << 18
_SNIPPET_BYTES = 2048
_HELD_OUT_BYTES = 1 << 17
_HOLD_OUT_EVERY = 8
_REACH_BYTES = 1 << 22
"""For each window in a file that cannot seek, this much of the file's front may be decoded."""


@dataclass(frozen=True)
class DomainSample:
    """The places from which one domain is sampled."""

    groups: list[WindowGroup]
    reached: float
    """The part of the domain in which they may lie. Large compressed files are read from the front only."""
    key: str | None
    holds_out: bool

    @classmethod
    def of(cls, domain: DomainText, seed: int, holds_out: bool) -> Self:
        count = min(max(domain.text_bytes // _SNIPPET_BYTES, _LEAST_WINDOWS), _WINDOWS)
        size = min(max(domain.text_bytes // count, 1), _WINDOW_BYTES)
        groups = domain.window_groups(spread(domain.text_bytes, size, count, seed), size)
        places = [len(group.places) for group in groups]
        reached = [_reached(group) for group in groups]
        return cls(
            list(map(_near_the_front, groups, reached)),
            float(np.average(reached, weights=places)),
            domain.key and f"{domain.key} {seed} {holds_out}",
            holds_out,
        )

    def halves(self) -> list[bytes]:
        """Read the two halves of the text to train on."""
        kept = [snippets for number, snippets in enumerate(self._snippets()) if not self._is_held_out(number)]
        halves: list[list[bytes]] = [list(chain(*kept[half::2])) for half in range(2)]
        return list(map(b"".join, [evenly(half, HALF_BYTES, len) for half in halves]))

    def held_out(self) -> list[bytes]:
        """Read the snippets that are held out."""
        held = [snippets for number, snippets in enumerate(self._snippets()) if self._is_held_out(number)]
        return evenly(list(chain(*held)), _HELD_OUT_BYTES, len)

    def _is_held_out(self, number: int) -> bool:
        return self.holds_out and number % _HOLD_OUT_EVERY == _HOLD_OUT_EVERY // 2

    def _snippets(self) -> Iterator[list[bytes]]:
        for text in (text for group in self.groups for text in read_texts(group)):
            yield [text[start : start + _SNIPPET_BYTES] for start in range(0, len(text), _SNIPPET_BYTES)]


def _reached(group: WindowGroup) -> float:
    file, size = group.source
    return 1.0 if file.handler.can_seek(file) else min(_REACH_BYTES * len(group.places) / size.text_bytes, 1)


def _near_the_front(group: WindowGroup, reached: float) -> WindowGroup:
    """Move a file's windows into the part of it that may be decoded, and have the read stop after them."""
    file, size = group.source
    if file.handler.can_seek(file):
        return group
    places, stop = [], 0
    for place in group.places:
        places.append(replace(place, offset=max(int(place.offset * reached), stop)))
        stop = places[-1].offset + group.size
    return replace(group, source=(file, replace(size, exact=True)), places=places)


def as_task(snippets: Sequence[bytes]) -> ScoredText:
    """Make held-out snippets a task, with one item for each."""
    is_scored = np.tile([True, False], len(snippets))
    sizes = [size for snippet in snippets for size in (len(snippet), 1)]
    return ScoredText(b"".join(snippet + b"\n" for snippet in snippets), np.repeat(is_scored, sizes))


def cut_out_matches(text: bytes, matchers: Iterable[tuple[Matcher, int]]) -> bytes:
    """Cut out what each matcher finds, and so many bytes on either side of it."""
    for matcher, margin in matchers:
        batch = plain_batch(np.frombuffer(bytearray(text), np.uint8), id_fields=len(matcher.id_fields))
        found = (match.span for match in (matcher.inspect(batch) if text else ()))
        cuts = merged(Span(max(start - margin, 0), stop + margin) for start, stop in found)
        edges = [0, *(edge for cut in cuts for edge in cut), len(text)]
        text = b"".join(text[start:stop] for start, stop in zip(edges[::2], edges[1::2], strict=True))
    return text
