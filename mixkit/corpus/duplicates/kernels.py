"""Hash documents, in a compiled loop."""

import numpy as np
from numpy.typing import NDArray

from mixkit.corpus.batch import Bytes, Positions
from mixkit.jit import inline, kernel

_FIRST, _SECOND = np.uint64(0x9E3779B185EBCA87), np.uint64(0xC2B2AE3D27D4EB4F)
_SPACE = ord(" ")


@inline
def mixed(state: np.uint64, word: np.uint64) -> np.uint64:
    """Add a word to a hash, by one round of XXH64."""
    state += word * _SECOND
    return (state << np.uint64(31) | state >> np.uint64(33)) * _FIRST


@inline
def finished(state: np.uint64) -> np.uint64:
    """Spread a hash over all of its bits."""
    state = (state ^ state >> np.uint64(32)) * _SECOND
    state = (state ^ state >> np.uint64(29)) * _FIRST
    return state ^ state >> np.uint64(32)


@kernel
def hash_each(data: Bytes, offsets: Positions, hashes: NDArray[np.uint64]) -> None:
    """Fill in each document's hash, which leaves out the whitespace at its ends."""
    for number in range(len(hashes)):
        start, stop = offsets[number], offsets[number + 1]
        while start < stop and data[start] <= _SPACE:
            start += 1
        while start < stop and data[stop - 1] <= _SPACE:
            stop -= 1
        rest = stop - (stop - start) % 32
        words = data[start:rest].view(np.uint64)
        a, b, c, d = np.uint64(stop - start), _FIRST, _SECOND, _FIRST ^ _SECOND
        for at in range(0, len(words), 4):
            a, b = mixed(a, words[at]), mixed(b, words[at + 1])
            c, d = mixed(c, words[at + 2]), mixed(d, words[at + 3])
        a = mixed(mixed(mixed(finished(a), b), c), d)
        for at in range(rest, stop):
            a = mixed(a, np.uint64(data[at]))
        hashes[number] = max(finished(a), np.uint64(1))
