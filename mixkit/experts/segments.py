"""Cut the tasks' scored bytes into the segments on which experts are compared.

Long segments, of about a line, show which domain is of the task's kind. That matters most to large models. A
counter overstates the gaps between domains, so 64 bytes count as 16. Short segments, of about a token, show
that one line may need several domains: its digits from one, its words from another.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from mixkit.benchmarks.scored_text import ScoredText
from mixkit.corpus import Positions, Span
from mixkit.leaks.held_out_overlap import edges_of
from mixkit.space import Array

T = TypeVar("T")

ORDER = 5
LONG_BYTES, _LONG_SHARPNESS = 64, 16.0
_SHORT_BYTES, _SHORT_WEIGHT = 4, 0.25
_GOLDEN = 0.6180339887
_MOST_BYTES, _MOST_TASK_BYTES = 1 << 21, 1 << 18
_GROUP_BYTES = 1024
_LEAST_ITEMS = 32


class _SpanGroup(NamedTuple):
    """Scored bytes that are kept or left out together: some of one long answer, or several short ones."""

    item: int
    spans: list[Span]
    size: int


class Segments(NamedTuple):
    """Some ranges of the scored bytes, on each of which the experts are compared."""

    starts: Positions
    sizes: Positions
    items: Positions
    """Segments with one number are of one item, so they are held back or resampled together."""
    weights: Array
    """Each one's part of its task's loss."""
    sharpness: Array
    """The bytes of evidence that each counts for."""


@dataclass(frozen=True, eq=False)
class TaskSegments:
    """All the tasks as one text to score, in which each answer follows the end of its prompt."""

    text: bytes
    scored: NDArray[np.bool_]
    segments: Segments
    bounds: tuple[int, ...]
    """The index of each task's first segment, and then the number of segments."""

    @classmethod
    def of(cls, texts: Sequence[ScoredText]) -> Self:
        """Cut up the tasks. A long one is thinned evenly, and more so when there are many."""
        most_bytes = min(_MOST_BYTES >> (len(texts) - 1).bit_length(), _MOST_TASK_BYTES)
        parts, by_task, scored_bytes = list[bytes](), [], 0
        for text in texts:
            groups = evenly(list(_span_groups(text)), most_bytes, lambda group: group.size)
            for start, stop in (span for group in groups for span in group.spans):
                parts += text.data[max(start - ORDER + 1, 0) : start], text.data[start:stop]
            by_task.append(_segments(groups, scored_bytes, most_bytes))
            scored_bytes += sum(group.size for group in groups)
        scored = np.repeat(np.tile([False, True], len(parts) // 2), list(map(len, parts)))
        bounds = tuple(accumulate((len(each.starts) for each in by_task), initial=0))
        return cls(b"".join(parts), scored, _joined(by_task), bounds)

    def bits_per_byte(self, bits: Array) -> Array:
        """Average the bits of `text` over each segment."""
        totals, (starts, sizes, *_) = np.append(0, bits[self.scored].cumsum()), self.segments
        return np.asarray((totals[starts + sizes] - totals[starts]) / sizes)

    def task_means(self, values: Array) -> Array:
        """Average a value of each segment over each task."""
        return np.add.reduceat(values * self.segments.weights, self.bounds[:-1])


def _segments(groups: Sequence[_SpanGroup], start: int, most_bytes: int) -> Segments:
    """Divide one task into long segments, and place short ones in each: more, where the task is small."""
    counts = [max(round(group.size / LONG_BYTES), 1) for group in groups]
    sizes = np.array(
        [(group.size + k) // n for group, n in zip(groups, counts, strict=True) for k in range(n)]
    )
    starts, items = start + sizes.cumsum() - sizes, np.repeat([group.item for group in groups], counts)
    weights = sizes / sizes.sum()
    long = Segments(starts, sizes, items, (1 - _SHORT_WEIGHT) * weights, np.full(len(sizes), _LONG_SHARPNESS))
    each = int(np.clip(2 * most_bytes // sizes.sum(), 1, LONG_BYTES // _SHORT_BYTES))
    within = np.repeat(np.arange(len(sizes)), each)
    places = (np.tile(np.arange(each), len(sizes)) + within * _GOLDEN % 1) / each  # evenly, from a new start
    short_sizes = np.minimum(sizes[within], _SHORT_BYTES)
    short_starts = starts[within] + (places * (sizes[within] - short_sizes + 1)).astype(np.int64)
    short_weights = _SHORT_WEIGHT * weights[within] / each
    return _joined(
        [long, Segments(short_starts, short_sizes, items[within], short_weights, short_sizes * 1.0)]
    )


def _joined(parts: Sequence[Segments]) -> Segments:
    return Segments._make(map(np.concatenate, zip(*parts, strict=True)))


def _span_groups(text: ScoredText) -> Iterator[_SpanGroup]:
    """Split long answers, and join short ones. Text of few items is divided as if it had more."""
    edges = edges_of(text.mask)
    longest_item = max(int(text.mask.sum()) // _LEAST_ITEMS, LONG_BYTES)
    step = min(_GROUP_BYTES, longest_item)
    item, spans, size = 0, list[Span](), 0
    for first, last in zip(edges[::2], edges[1::2], strict=True):
        cuts = -(-(last - first) // step)
        for number in range(cuts):
            start, stop = (first + (last - first) * each // cuts for each in (number, number + 1))
            spans.append(Span(start, stop))
            size += stop - start
            if 4 * size >= 3 * LONG_BYTES:
                yield _SpanGroup(item, spans, size)
                item += stop == last or (stop - first) // longest_item > (start - first) // longest_item
                spans, size = [], 0
    if spans:
        yield _SpanGroup(item, spans, size)


def evenly(parts: Sequence[T], most_bytes: int, size: Callable[[T], int]) -> list[T]:
    """Keep about `most_bytes` of the parts, at equal steps."""
    count = min(len(parts), max(len(parts) * most_bytes // max(sum(map(size, parts)), 1), 1))
    return [parts[number * len(parts) // count] for number in range(count)]
