"""Find which 48-symbol n-grams of some texts other text holds too.

Equal n-grams are stored once, at their first place, so boilerplate on both sides costs no more than prose.
The search looks up every 16th n-gram and follows a match to its ends: it finds all repeats of 63 symbols.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixkit.corpus.batch import Bytes, Positions
from mixkit.jit import inline, kernel
from mixkit.leaks.match.bloom import Hashes, bloom_add, bloom_has, empty_table
from mixkit.leaks.match.normalize import Normalized, normalize, normalize_texts
from mixkit.leaks.match.simd import load

_LENGTH, _STRIDE = 48, 16
_MIX = np.uint64(0x9E3779B97F4A7C15)

Mask = NDArray[np.bool_]


class NgramSet(NamedTuple):
    """The n-grams of some texts. A `Mask` over their symbols marks the starts of those that were found."""

    text: Normalized
    bloom: Hashes
    slots: NDArray[np.uint32]
    """An open-addressing table of places in the text's symbols."""

    @classmethod
    def from_texts(cls, texts: list[bytes]) -> "NgramSet":
        text = normalize_texts(texts)
        ngrams = cls(text, empty_table(len(text.symbols) // 8), np.zeros(2 * len(text.symbols), np.uint32))
        _insert(ngrams, np.zeros(len(text.symbols), np.bool_))
        return ngrams

    def search(self, data: Bytes, offsets: Positions, found: Mask) -> None:
        """Mark each n-gram that these documents hold."""
        _search(normalize(data, offsets), self, found)

    def byte_spans(self, found: Mask) -> tuple[Positions, Positions]:
        """Find the bytes that the marked n-grams cover, at all of their places in the texts end to end."""
        if found.any():
            _insert(self, found)  # to the first place of each n-gram that was found,
            _insert(self, found)  # and from there to its other places
        starts, stops = (np.flatnonzero(np.diff(found)) + 1).reshape(-1, 2).T
        return self.text.byte_spans(starts, stops + _LENGTH - 1)


@inline
def _hash(symbols: Bytes, at: int) -> np.uint64:
    hashed = np.uint64(0)
    for word in range(0, _LENGTH, 8):
        hashed = ((hashed >> np.uint64(32)) + (hashed ^ load(symbols, at + word))) * _MIX
    return hashed


@inline
def _slot(text: Bytes, at: int, hashed: np.uint64, symbols: Bytes, slots: NDArray[np.uint32]) -> int:
    """Find the slot that holds the n-gram at `text[at]`, or the empty one where it belongs."""
    slot = int(np.int64((hashed >> np.uint64(32)) * np.uint64(len(slots)) >> np.uint64(32)))
    while slots[slot]:
        difference = np.uint64(0)
        for word in range(0, _LENGTH, 8):
            difference |= load(symbols, slots[slot] + word) ^ load(text, at + word)
        if not difference:
            break
        slot = slot + 1 if slot + 1 < len(slots) else 0
    return slot


@kernel
def _insert(ngrams: NgramSet, found: Mask) -> None:
    """Store each new n-gram. One that is stored already shares its mark with its first place."""
    (_, _, symbols, bounds), bloom, slots = ngrams
    for document in range(len(bounds) - 1):
        for at in range(bounds[document], bounds[document + 1] - _LENGTH + 1):
            hashed = _hash(symbols, at)
            slot = _slot(symbols, at, hashed, symbols, slots)
            if not slots[slot]:
                slots[slot] = at
                bloom_add(bloom, hashed)
            elif found[at] or found[slots[slot]]:
                found[at] = found[slots[slot]] = True


@kernel
def _search(other: Normalized, ngrams: NgramSet, found: Mask) -> None:
    text, documents = other.symbols, other.bounds
    (_, _, symbols, bounds), bloom, slots = ngrams
    for document in range(len(documents) - 1):
        at = first = documents[document]
        last = documents[document + 1] - _LENGTH
        while at <= last:
            hashed = _hash(text, at)
            place = (
                int(np.int64(slots[_slot(text, at, hashed, symbols, slots)]))
                if bloom_has(bloom, hashed)
                else 0
            )
            if not place:
                at += _STRIDE
                continue
            which = 0
            while bounds[which + 1] <= place:
                which += 1
            back, most = 0, min(at - first, place - bounds[which], _STRIDE)
            while back < most and symbols[place - back - 1] == text[at - back - 1]:
                back += 1
            ahead, most = 0, min(last - at, bounds[which + 1] - _LENGTH - place)
            while ahead < most and symbols[place + _LENGTH + ahead] == text[at + _LENGTH + ahead]:
                ahead += 1
            for start in range(place - back, place + ahead + 1):
                found[start] = True
            at += ahead + 1
