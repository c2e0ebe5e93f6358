"""Find which 48-symbol n-grams of some texts other text holds too.

Equal n-grams are stored once, at their first place, so boilerplate on both sides costs no more than prose.
The search looks up every 16th n-gram and follows a match to its ends: it finds all repeats of 63 symbols.
A sparse set stores every fifth n-gram, so it is five times sooner built, and finds all repeats of 128.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixkit.corpus.batch import Bytes, Positions
from mixkit.jit import inline, kernel
from mixkit.leaks.match.bloom import Hashes, bloom_add, bloom_has, bucket, empty_table
from mixkit.leaks.match.normalize import Normalized, normalize, normalize_texts
from mixkit.leaks.match.simd import load, prefetch

_LENGTH, _STRIDE, _SPARSE_STEP = 48, 16, 5
_PASSAGE = _LENGTH + _STRIDE * _SPARSE_STEP
_CACHED_WORDS, _AHEAD = 1 << 18, 12
"""A larger Bloom filter lies outside the processor's cache, and is fetched so many steps ahead."""
_MIX = np.uint64(0x9E3779B97F4A7C15)
_FACTORS = np.full(_LENGTH // 8, _MIX).cumprod()

Mask = NDArray[np.bool_]


class NgramSet(NamedTuple):
    """The n-grams of some texts. A `Mask` over their symbols marks the starts of those that were found."""

    text: Normalized
    bloom: Hashes
    slots: NDArray[np.uint32]
    """An open-addressing table of places in the text's symbols."""
    firsts: NDArray[np.uint32]
    """For each place, the first place of the same n-gram, or 0 where none starts. Empty in a sparse set."""

    @classmethod
    def from_texts(cls, texts: list[bytes], sparse: bool = False) -> "NgramSet":
        text, step = normalize_texts(texts), _SPARSE_STEP if sparse else 1
        stored = len(text.symbols) // step + len(texts)
        ngrams = cls(
            text,
            empty_table(stored // 8),
            np.zeros(2 * stored, np.uint32),
            np.zeros(0 if sparse else stored, np.uint32),
        )
        _insert(ngrams, step)
        return ngrams

    def search(self, data: Bytes, offsets: Positions, found: Mask) -> None:
        """Mark each n-gram that these documents hold."""
        _search(normalize(data, offsets), self, found, np.empty((0, 3), np.int64))

    def passages(self, data: Bytes, offsets: Positions) -> tuple[Positions, Positions]:
        """Find the long repeats: the span of each in `data`, and in the texts end to end."""
        other = normalize(data, offsets)
        runs = np.empty((len(other.symbols) // _STRIDE, 3), np.int64)
        here, there, size = runs[: _search(other, self, np.empty(0, np.bool_), runs)].T
        return (
            np.stack(other.byte_spans(here, here + size), axis=1),
            np.stack(self.text.byte_spans(there, there + size), axis=1),
        )

    def byte_spans(self, found: Mask) -> tuple[Positions, Positions]:
        """Find the bytes that the marked n-grams cover, at all of their places in the texts end to end."""
        found[self.firsts[: len(found)][found]] = True
        found[0] = False
        found = found[self.firsts[: len(found)]]
        starts, stops = (np.flatnonzero(np.diff(found)) + 1).reshape(-1, 2).T
        return self.text.byte_spans(starts, stops + _LENGTH - 1)


@inline
def add_to_hash(hashed: np.uint64, word: np.uint64) -> np.uint64:
    """Add eight bytes to a hash."""
    return ((hashed >> np.uint64(32)) + (hashed ^ word)) * _MIX


@inline
def _hash(symbols: Bytes, at: int) -> np.uint64:
    """Hash an n-gram by one product for each word. Equal hashes are compared in full."""
    hashed = np.uint64(0)
    for word in range(_LENGTH // 8):
        hashed += load(symbols, at + 8 * word) * _FACTORS[word]
    return add_to_hash(hashed, np.uint64(0))


@inline
def _first_slot(hashed: np.uint64, slots: NDArray[np.uint32]) -> np.uint64:
    return (hashed >> np.uint64(32)) * np.uint64(len(slots)) >> np.uint64(32)


@inline
def _slot(text: Bytes, at: int, hashed: np.uint64, symbols: Bytes, slots: NDArray[np.uint32]) -> int:
    """Find the slot that holds the n-gram at `text[at]`, or the empty one where it belongs."""
    slot = int(np.int64(_first_slot(hashed, slots)))
    while slots[slot]:
        difference = np.uint64(0)
        for word in range(0, _LENGTH, 8):
            difference |= load(symbols, slots[slot] + word) ^ load(text, at + word)
        if not difference:
            break
        slot = slot + 1 if slot + 1 < len(slots) else 0
    return slot


@kernel
def _insert(ngrams: NgramSet, step: int) -> None:
    """Store each new n-gram. Note the first place of each."""
    (_, _, symbols, bounds), bloom, slots, firsts = ngrams
    for document in range(len(bounds) - 1):
        for at in range(bounds[document], bounds[document + 1] - _LENGTH + 1, step):
            if len(bloom) > _CACHED_WORDS and at + _AHEAD * step + _LENGTH <= bounds[-1]:
                coming = _hash(symbols, at + _AHEAD * step)
                prefetch(bloom, bucket(bloom, coming))
                prefetch(slots, _first_slot(coming, slots))
            hashed = _hash(symbols, at)
            slot = _slot(symbols, at, hashed, symbols, slots)
            if not slots[slot]:
                slots[slot] = at
                bloom_add(bloom, hashed)
            if len(firsts):
                firsts[at] = slots[slot]


@kernel
def _search(other: Normalized, ngrams: NgramSet, found: Mask, runs: Positions) -> int:
    """Mark the repeats in `found`, and list the long ones in `runs`, where either has room. Count those."""
    text, documents, count = other.symbols, other.bounds, 0
    (_, _, symbols, bounds), bloom, slots, _ = ngrams
    for document in range(len(documents) - 1):
        at = first = documents[document]
        last = documents[document + 1] - _LENGTH
        while at <= last:
            if len(bloom) > _CACHED_WORDS and at + _AHEAD * _STRIDE <= last:
                prefetch(bloom, bucket(bloom, _hash(text, at + _AHEAD * _STRIDE)))
            hashed = _hash(text, at)
            place = (
                int(np.int64(slots[_slot(text, at, hashed, symbols, slots)]))
                if bloom_has(bloom, hashed)
                else 0
            )
            if not place:
                at += _STRIDE
                continue
            which = np.searchsorted(bounds, place, "right") - 1
            back, most = 0, min(at - first, place - bounds[which], _PASSAGE - _LENGTH)
            while back < most and symbols[place - back - 1] == text[at - back - 1]:
                back += 1
            ahead, most = 0, min(last - at, bounds[which + 1] - _LENGTH - place)
            while ahead < most and symbols[place + _LENGTH + ahead] == text[at + _LENGTH + ahead]:
                ahead += 1
            for start in range(place - back, min(place + ahead + 1, len(found))):
                found[start] = True
            if back + _LENGTH + ahead >= _PASSAGE and count < len(runs):
                runs[count, 0], runs[count, 1] = at - back, place - back
                runs[count, 2], count = back + _LENGTH + ahead, count + 1
            at += ahead + 1
    return count
