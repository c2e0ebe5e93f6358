"""Find which lines of some texts other text holds too, byte for byte: many are too short for n-grams."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixkit.corpus.batch import Bytes, Positions
from mixkit.jit import kernel
from mixkit.leaks.match.bloom import Hashes, bloom_add, bloom_has, empty_table
from mixkit.leaks.match.ngram_set import mixed
from mixkit.leaks.match.simd import load

_SHORT_DOCUMENT = 160
_ONES = np.uint64(0x0101010101010101)
_NEWLINES, _HIGH_BITS = _ONES * np.uint64(10), _ONES * np.uint64(128)


class LineSet(NamedTuple):
    """The lines of some texts, in the order of their hashes. A line's span ends after its newline."""

    hashes: Hashes
    spans: Positions
    bloom: Hashes

    @classmethod
    def from_texts(cls, data: Bytes, offsets: Positions) -> "LineSet":
        hashes, spans = _lines(data, offsets, 1, 1, ~empty_table(0))
        order, bloom = hashes.argsort(kind="stable"), empty_table(len(hashes))
        _fill(bloom, hashes)
        return cls(hashes[order], spans[order], bloom)

    def search(
        self, data: Bytes, offsets: Positions, least: int, least_if_short: int
    ) -> tuple[Positions, Positions]:
        """Find the lines of `least` bytes or more, or of `least_if_short` in a short document.

        Return their spans in `data`, and for each the index of the first equal line of the set.
        """
        hashes, spans = _lines(data, offsets, least, least_if_short, self.bloom)
        places = self.hashes.searchsorted(hashes).clip(max=len(self.hashes) - 1)
        known = self.hashes[places] == hashes
        return spans[known], places[known]

    def equal_spans(self, found: NDArray[np.bool_]) -> Positions:
        """Give the span of every line that is equal to a marked one."""
        spans: Positions = self.spans[found[self.hashes.searchsorted(self.hashes)]]
        return spans


def _lines(
    data: Bytes, offsets: Positions, least: int, least_if_short: int, bloom: Hashes
) -> tuple[Hashes, Positions]:
    most = len(data) // (least + 1) + len(offsets) * (_SHORT_DOCUMENT // (least_if_short + 1) + 1)
    hashes, spans = np.empty(min(most, len(data)), np.uint64), np.empty((min(most, len(data)), 2), np.int64)
    count = _hash_lines(data, offsets, least, least_if_short, bloom, hashes, spans)
    return hashes[:count], spans[:count]


@kernel
def _fill(bloom: Hashes, hashes: Hashes) -> None:
    for hashed in hashes:
        bloom_add(bloom, hashed)


@kernel
def _hash_lines(
    data: Bytes,
    offsets: Positions,
    least: int,
    if_short: int,
    bloom: Hashes,
    hashes: Hashes,
    spans: Positions,
) -> int:
    """Hash each line, eight bytes at a time, and count those that are long enough and pass the filter."""
    count = 0
    for document in range(len(offsets) - 1):
        start, end = offsets[document], offsets[document + 1]
        shortest = if_short if end - start <= _SHORT_DOCUMENT else least
        while start < end:
            at, hashed, tail = start, np.uint64(0), np.uint64(1)
            while at + 8 <= end:
                word = load(data, at) ^ _NEWLINES
                if (word - _ONES) & ~word & _HIGH_BITS:  # one of its bytes is zero
                    break
                at, hashed = at + 8, mixed(hashed, word)
            while at < end and data[at] != 10:
                at, tail = at + 1, tail << np.uint64(8) | np.uint64(data[at])
            hashed = mixed(mixed(hashed, tail), np.uint64(0))
            if at - start >= shortest and bloom_has(bloom, hashed):
                hashes[count], spans[count, 0], spans[count, 1] = hashed, start, min(at + 1, end)
                count += 1
            start = at + 1
    return count
