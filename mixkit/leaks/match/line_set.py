"""Find which lines of some texts other text holds too, byte for byte: many are too short for n-grams."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixkit.corpus.batch import Bytes, Positions
from mixkit.jit import inline, kernel
from mixkit.leaks.match.bloom import Hashes, bloom_add, bloom_has, empty_table
from mixkit.leaks.match.ngram_set import add_to_hash
from mixkit.leaks.match.simd import equal_bits, load, lowest_bit

_SHORT_DOCUMENT = 160


class LineSet(NamedTuple):
    """The lines of some texts, in the order of their hashes. A line's span ends after its newline."""

    hashes: Hashes
    spans: Positions
    bloom: Hashes

    @classmethod
    def from_texts(cls, data: Bytes, offsets: Positions) -> "LineSet":
        hashes, spans = _lines(data, offsets, 1, 1, ~empty_table(0))
        order, bloom = hashes.argsort(kind="stable"), empty_table(len(hashes))
        _fill(bloom, data, spans)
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
def _fill(bloom: Hashes, data: Bytes, spans: Positions) -> None:
    for line in range(len(spans)):
        start, stop = spans[line, 0], spans[line, 1]
        bloom_add(bloom, _sketch(data, start, stop - (data[stop - 1] == 10)))


@inline
def _newlines(data: Bytes, at: int, end: int) -> int:
    """Set a bit for each of the 64 bytes from `at` that ends a line: a newline, or the place `end`."""
    found = 0
    if at + 64 <= len(data):
        found = equal_bits(data, at, np.uint8(10))
    else:
        for k in range(end - at):
            found |= (data[at + k] == 10) << k
    return found if end - at >= 64 else found & ~(-1 << end - at) | 1 << end - at


@inline
def _sketch(data: Bytes, start: int, stop: int) -> np.uint64:
    """Hash a line's length, ends and middle for the filter. With no loop, no branch is mispredicted."""
    if stop - start < 16:
        return _hash(data, start, stop)
    ends = add_to_hash(add_to_hash(np.uint64(stop - start), load(data, start)), load(data, stop - 8))
    return add_to_hash(add_to_hash(ends, load(data, (start + stop) // 2 - 4)), np.uint64(0))


@inline
def _hash(data: Bytes, start: int, stop: int) -> np.uint64:
    """Hash sixteen bytes at a time. The last sixteen may overlap those before."""
    first, second = np.uint64(stop - start), np.uint64(1)
    if stop - start < 16:
        for at in range(start, stop):
            first = add_to_hash(first, np.uint64(data[at]))
    else:
        for at in range(start, stop - 16, 16):
            first, second = add_to_hash(first, load(data, at)), add_to_hash(second, load(data, at + 8))
        first, second = add_to_hash(first, load(data, stop - 16)), add_to_hash(second, load(data, stop - 8))
    return add_to_hash(add_to_hash(add_to_hash(first, np.uint64(0)), second), np.uint64(0))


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
    """Hash each line that is long enough and passes the filter, and count those."""
    count = 0
    for document in range(len(offsets) - 1):
        start, end = offsets[document], offsets[document + 1]
        shortest = if_short if end - start <= _SHORT_DOCUMENT else least
        for block in range(start, end + 1, 64):
            newlines = _newlines(data, block, end)
            while newlines:
                at, newlines = block + lowest_bit(newlines), newlines & newlines - 1
                if at - start >= shortest and bloom_has(bloom, _sketch(data, start, at)):
                    hashes[count], spans[count, 0] = _hash(data, start, at), start
                    spans[count, 1], count = min(at + 1, end), count + 1
                start = at + 1
    return count
