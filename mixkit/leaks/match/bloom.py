"""A Bloom filter for kernels: an array of 64-bit words, in one of which each hash sets three bits."""

import numpy as np
from numpy.typing import NDArray

from mixkit.jit import inline
from mixkit.leaks.match.simd import count_bits

Hashes = NDArray[np.uint64]


def empty_table(least: int) -> Hashes:
    """More than `least` zeros, and a power of two, as `bucket` needs."""
    return np.zeros(1 << max(least, 2).bit_length(), np.uint64)


@inline
def bucket(table: Hashes, hashed: np.uint64) -> np.uint64:
    """Where a hash belongs in a table, by its top bits."""
    return hashed >> np.uint64(64 - count_bits(len(table) - 1))


@inline
def bloom_add(bloom: Hashes, hashed: np.uint64) -> None:
    bloom[bucket(bloom, hashed)] |= _bits(hashed)


@inline
def bloom_has(bloom: Hashes, hashed: np.uint64) -> bool:
    return bool(bloom[bucket(bloom, hashed)] & _bits(hashed) == _bits(hashed))


@inline
def _bits(hashed: np.uint64) -> np.uint64:
    bits = np.uint64(0)
    for place in range(20, 38, 6):
        bits |= np.uint64(1) << (hashed >> np.uint64(place) & np.uint64(63))
    return bits
