"""Keep a Bloom filter for kernels: an array of 64-bit words, in one of which each hash sets three bits."""

import numpy as np
from numpy.typing import NDArray

from mixkit.jit import inline
from mixkit.leaks.match.simd import count_bits

Hashes = NDArray[np.uint64]

_PLACES = (20, 26, 32)


def empty_table(least: int) -> Hashes:
    """Make a table of more than `least` zeros, and a power of two, as `bucket` needs."""
    return np.zeros(1 << max(least, 2).bit_length(), np.uint64)


@inline
def bucket(table: Hashes, hashed: np.uint64) -> np.uint64:
    """Find a hash's place in a table, by its top bits."""
    return hashed >> np.uint64(64 - count_bits(len(table) - 1))


@inline
def bloom_add(bloom: Hashes, hashed: np.uint64) -> None:
    """Add a hash to the filter."""
    for place in _PLACES:
        bloom[bucket(bloom, hashed)] |= np.uint64(1) << _bit(hashed, place)


@inline
def bloom_has(bloom: Hashes, hashed: np.uint64) -> bool:
    """Say whether the filter may hold a hash."""
    word, found = bloom[bucket(bloom, hashed)], np.uint64(1)
    for place in _PLACES:
        found &= word >> _bit(hashed, place)
    return bool(found)


@inline
def _bit(hashed: np.uint64, place: int) -> np.uint64:
    return hashed >> np.uint64(place) & np.uint64(63)
