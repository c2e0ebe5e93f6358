"""Cut the tasks' scored bytes into the chunks on which experts are compared."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from mixkit.benchmarks.scored_text import ScoredText
from mixkit.corpus import Positions, Span
from mixkit.leaks.repeats import edges_of

CHUNK_BYTES = 64
"""About a line. Over fewer bytes, which expert does best is mostly luck."""
ORDER = 5

_MOST_BYTES, _MOST_TASK_BYTES = 1 << 21, 1 << 18
_PIECE_BYTES = 1024
_LEAST_ITEMS = 32


class _Run(NamedTuple):
    """Scored bytes that are kept or left out together: some of one long answer, or several short ones."""

    item: int
    spans: list[Span]
    size: int


@dataclass(frozen=True, eq=False)
class TaskChunks:
    """All the tasks as one text to score, in which each answer follows the end of its prompt."""

    text: bytes
    scored: NDArray[np.bool_]
    sizes: Positions
    """How many scored bytes each chunk has."""
    items: Positions
    """Chunks with one number are of one item, so they are held back or resampled together."""
    bounds: tuple[int, ...]
    """The index of each task's first chunk, and then the number of chunks."""

    @classmethod
    def of(cls, texts: Sequence[ScoredText]) -> Self:
        """Cut up the tasks. A long one is thinned evenly, and more so when there are many."""
        most_bytes = min(_MOST_BYTES >> (len(texts) - 1).bit_length(), _MOST_TASK_BYTES)
        parts, sizes, items, counts = list[bytes](), list[int](), list[int](), []
        for text in texts:
            before = len(sizes)
            for run in _thinned(list(_runs(text)), most_bytes):
                for start, stop in run.spans:
                    parts += text.data[max(start - ORDER + 1, 0) : start], text.data[start:stop]
                count = max(round(run.size / CHUNK_BYTES), 1)
                sizes += ((run.size + number) // count for number in range(count))
                items += [run.item] * count
            counts.append(len(sizes) - before)
        scored = np.repeat(np.tile([False, True], len(parts) // 2), list(map(len, parts)))
        bounds = tuple(accumulate(counts, initial=0))
        return cls(b"".join(parts), scored, np.array(sizes), np.array(items), bounds)

    def bits_per_byte(self, bits: NDArray[np.float64]) -> NDArray[np.float64]:
        """Average the bits of `text` over each chunk."""
        return np.asarray(np.add.reduceat(bits[self.scored], self.sizes.cumsum() - self.sizes) / self.sizes)


def _runs(text: ScoredText) -> Iterator[_Run]:
    """Split long answers, and join short ones. Text of few items is divided as if it had more."""
    edges = edges_of(text.mask)
    longest_item = max(int(text.mask.sum()) // _LEAST_ITEMS, CHUNK_BYTES)
    step = min(_PIECE_BYTES, longest_item)
    item, spans, size = 0, list[Span](), 0
    for first, last in zip(edges[::2], edges[1::2], strict=True):
        pieces = -(-(last - first) // step)
        for number in range(pieces):
            start, stop = (first + (last - first) * each // pieces for each in (number, number + 1))
            spans.append(Span(start, stop))
            size += stop - start
            if 4 * size >= 3 * CHUNK_BYTES:
                yield _Run(item, spans, size)
                item += stop == last or (stop - first) // longest_item > (start - first) // longest_item
                spans, size = [], 0
    if spans:
        yield _Run(item, spans, size)


def _thinned(runs: list[_Run], most_bytes: int) -> list[_Run]:
    count = min(len(runs), max(len(runs) * most_bytes // sum(run.size for run in runs), 1))
    return [runs[number * len(runs) // count] for number in range(count)]
