"""Hash a sample of each document's shingles, such that any copy of a text gives the same sample."""

from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from mixkit.corpus.batch import Bytes, Positions
from mixkit.corpus.duplicates.hashes import hash_documents
from mixkit.corpus.duplicates.kernels import finished
from mixkit.jit import kernel
from mixkit.leaks.match.bloom import Hashes, bloom_add, bloom_has, bucket, empty_table
from mixkit.leaks.match.normalize import normalize
from mixkit.seeds import generator

Number = TypeVar("Number", np.uint64, np.int32)

_SYMBOLS = 32
"""The length of a shingle, about six words. The rolling hash forgets older symbols by itself."""
_SAMPLED_BELOW = np.uint64(1 << 60)  # one shingle in 16
_BY_SYMBOL = generator(0, "shingles").integers(1 << 64, size=256, dtype=np.uint64)


class Shingles(NamedTuple):
    """Those of document `i` are `hashes[bounds[i] : bounds[i + 1]]`, in its order.

    The last stands for all of it: it is the hash of its symbols, or of its bytes if it has too few.
    """

    hashes: Hashes
    bounds: Positions


def shingles_of(data: Bytes, offsets: Positions) -> Shingles:
    """Hash documents after normalising them, so that markup, case and spacing make no difference."""
    text = normalize(data, np.asarray(offsets, np.int64))
    hashes, bounds = np.empty(len(text.symbols) + len(offsets), np.uint64), np.zeros(len(offsets), np.int64)
    whole = hash_documents(text.symbols, text.bounds)
    if (is_short := text.bounds[1:] - text.bounds[:-1] < _SYMBOLS).any():
        whole[is_short] = hash_documents(data, offsets)[is_short]
    _roll(text.symbols, text.bounds, _BY_SYMBOL, whole, hashes, bounds)
    return Shingles(hashes[: bounds[-1]].copy(), bounds)


def distinct(hashes: NDArray[Number]) -> NDArray[Number]:
    """Do as `np.unique`, several times sooner."""
    hashes, is_new = np.sort(hashes), np.empty(len(hashes), bool)
    is_new[:1], is_new[1:] = True, hashes[1:] != hashes[:-1]
    return hashes[is_new]


class HashSet(NamedTuple):
    """Sorted hashes, behind a Bloom filter."""

    hashes: Hashes
    bloom: Hashes
    firsts: Positions
    """Where the hashes of each of the filter's buckets start."""

    @classmethod
    def of(cls, hashes: Hashes) -> "HashSet":
        hashes = distinct(hashes)
        bloom = empty_table(len(hashes) // 6)
        sizes = np.zeros(len(bloom) + 1, np.int64)
        _add(hashes, bloom, sizes[1:])
        return cls(hashes, bloom, sizes.cumsum())

    def places(self, wanted: Hashes) -> Positions:
        """Give each hash's place in `hashes`, or -1."""
        places = np.empty(len(wanted), np.int64)
        _look_up(*self, wanted, places)
        return places


@kernel
def _roll(
    symbols: Bytes, edges: Positions, by_symbol: Hashes, whole: Hashes, hashes: Hashes, bounds: Positions
) -> None:
    filled = 0
    for document in range(len(edges) - 1):
        rolled, own, found = np.uint64(0), symbols[edges[document] : edges[document + 1]], hashes[filled:]
        count = np.uint64(0)
        for at in range(len(own)):
            rolled = (rolled << np.uint64(64 // _SYMBOLS)) + by_symbol[own[at]]
            found[count] = rolled
            count += np.uint64((rolled < _SAMPLED_BELOW) & (at >= _SYMBOLS - 1))
        last = np.uint64(0)
        for at in range(np.int64(count)):  # a run of one symbol counts once
            if found[at] != last:
                last = found[at]
                hashes[filled], filled = finished(last), filled + 1
        hashes[filled], filled = finished(whole[document]), filled + 1
        bounds[document + 1] = filled


@kernel
def _add(hashes: Hashes, bloom: Hashes, sizes: Positions) -> None:
    for at in range(len(hashes)):
        bloom_add(bloom, hashes[at])
        sizes[bucket(bloom, hashes[at])] += 1


@kernel
def _look_up(known: Hashes, bloom: Hashes, firsts: Positions, wanted: Hashes, places: Positions) -> None:
    for at in range(len(wanted)):  # a loop of its own, in which the reads of memory overlap
        places[at] = bloom_has(bloom, wanted[at]) - 1
    for at in range(len(wanted)):
        if places[at] == 0:
            places[at], number = -1, np.int64(bucket(bloom, wanted[at]))
            for place in range(firsts[number], firsts[number + 1]):
                if known[place] == wanted[at]:
                    places[at] = place
