"""Count n-grams in a hash table and smooth the counts, in compiled loops.

An n-gram's *key* is its bytes packed into 64 bits, the last byte lowest. Its *node* is its number in a
table, from 1 in order of first appearance; node 0 stands for any n-gram that the table lacks.
"""

import numpy as np
from numpy.typing import NDArray

from mixkit.jit import inline, kernel

Bytes = NDArray[np.uint8]
Keys = NDArray[np.uint64]
Numbers = NDArray[np.uint32]
Nodes = NDArray[np.intp]
Floats = NDArray[np.float64]

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_ONE, _BYTE = np.uint64(1), np.uint64(8)


class NgramCounts:
    """Counts keys, by open addressing, in a table that is never more than half full."""

    def __init__(self, expected: int) -> None:
        self._size = 1
        self._keys, self._counts = np.zeros(1, np.uint64), np.zeros(1, np.uint32)
        self._make_room(expected)

    @property
    def keys(self) -> Keys:
        return self._keys[: self._size]

    @property
    def counts(self) -> Numbers:
        return self._counts[: self._size]

    def add(self, keys: Keys) -> Nodes:
        """Count each key, and return its node."""
        if self._size + len(keys) > len(self._keys):
            self._make_room(self._size + len(keys))
        nodes = np.empty(len(keys), np.intp)
        self._size = _add(self._slots, self._shift, self._keys, self._counts, self._size, keys, nodes)
        return nodes

    def find(self, keys: Keys) -> Nodes:
        nodes = np.empty(len(keys), np.intp)
        _find(self._slots, self._shift, self._keys, keys, nodes)
        return nodes

    def _make_room(self, room: int) -> None:
        keys, counts, bits = self.keys, self.counts, room.bit_length()
        self._slots, self._shift = np.zeros(2 << bits, np.uint32), np.uint64(63 - bits)
        self._keys, self._counts = np.empty(1 << bits, np.uint64), np.zeros(1 << bits, np.uint32)
        self._size, self._keys[0] = 1, 0
        self.add(keys[1:])
        self.counts[:] = counts


@inline
def _slot(slots: Numbers, shift: np.uint64, keys: Keys, key: np.uint64) -> np.uint64:
    """The slot that names `key`'s node, or else the free slot where it belongs."""
    slot = (key * _GOLDEN) >> shift
    while min(np.uint64(slots[slot]), keys[slots[slot]] ^ key):  # one test, which is easy to predict
        slot = (slot + _ONE) & np.uint64(len(slots) - 1)
    return slot


@kernel
def _add(
    slots: Numbers, shift: np.uint64, keys: Keys, counts: Numbers, size: int, added: Keys, nodes: Nodes
) -> int:
    for index in range(len(added)):
        slot = _slot(slots, shift, keys, added[index])
        node = slots[slot]
        if not node:
            node = np.uint32(size)
            slots[slot], keys[node] = node, added[index]
            size += 1
        counts[node] += 1
        nodes[index] = node
    return size


@kernel
def _find(slots: Numbers, shift: np.uint64, keys: Keys, wanted: Keys, nodes: Nodes) -> None:
    for index in range(len(wanted)):
        nodes[index] = slots[_slot(slots, shift, keys, wanted[index])]


@kernel
def pack(text: Bytes, mask: np.uint64, keys: Keys) -> None:
    """Fill in the key of the bytes that end at each position, as many as `mask` keeps."""
    key = np.uint64(0)
    for position in range(len(text)):
        key = (key << _BYTE) | np.uint64(text[position])
        keys[position] = key & mask


@kernel
def tally(text: Bytes, frequencies: NDArray[np.int64]) -> None:
    """Count bytes in four rows by turns, so that equal bytes need not wait for each other."""
    for position in range(len(text)):
        frequencies[position & 3, text[position]] += 1


@kernel
def interpolate(
    counts: Numbers,
    scales: Floats,
    discounts: Floats,
    contexts: Nodes,
    totals: Floats,
    backoff: Floats,
    probability: Floats,
) -> None:
    """Compute one order of Kneser-Ney. `probability` comes in holding what the order below gives.

    `discounts` holds what is taken from a count of 0, 1, 2 and more, and `scales` multiplies both. The share
    that a context's n-grams give up is its `backoff` weight. That and `totals` come in as zeros.
    """
    for index in range(len(counts)):
        totals[contexts[index]] += scales[index] * counts[index]
        backoff[contexts[index]] += scales[index] * discounts[min(counts[index], 3)]
    for index in range(len(counts)):
        context = contexts[index]
        kept = scales[index] * (counts[index] - discounts[min(counts[index], 3)])
        probability[index] = (kept + backoff[context] * probability[index]) / totals[context]
    for node in range(len(totals)):
        backoff[node] = backoff[node] / totals[node] if totals[node] else 1.0
