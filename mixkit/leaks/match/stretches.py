"""Every stretch of 48 symbols in some texts, and which of them other text holds too.

Equal stretches are filed once, at their first place, so boilerplate on both sides costs no more than prose.
The search looks at every 16th stretch and follows a match to its ends: it finds all repeats of 63 symbols.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mixkit.corpus.batch import Bytes, Positions
from mixkit.jit import inline, kernel
from mixkit.leaks.index.shingles import Hashes, Places, power_of_two, shift_for, sieve_bits
from mixkit.leaks.match.normalize import Folded, fold, fold_texts
from mixkit.leaks.match.simd import load

_LENGTH, _STRIDE = 48, 16
_MIX = np.uint64(0x9E3779B97F4A7C15)

Found = NDArray[np.bool_]


@dataclass(frozen=True)
class Stretches:
    text: Folded
    sieve: Hashes
    slots: Places
    """An open-addressing table of places in the text's symbols."""

    @classmethod
    def of(cls, texts: list[bytes]) -> "Stretches":
        text = fold_texts(texts)
        sieve = np.zeros(power_of_two(len(text.symbols) // 8), np.uint64)
        stretches = cls(text, sieve, np.zeros(2 * len(text.symbols), np.uint32))
        stretches._visit(stretches.none_found())
        return stretches

    def none_found(self) -> Found:
        return np.zeros(len(self.text.symbols), np.bool_)

    def search(self, data: Bytes, offsets: Positions, found: Found) -> None:
        """Set `found` at the start of each stretch that these documents hold."""
        other, text = fold(data, offsets), self.text
        shift = shift_for(len(self.sieve))
        _search(other.symbols, other.bounds, text.symbols, text.bounds, self.sieve, shift, self.slots, found)

    @staticmethod
    def edges(found: Found) -> list[int]:
        """The start and stop of each run of True."""
        edges: list[int] = (np.flatnonzero(found[1:] != found[:-1]) + 1).tolist()
        return edges

    def repeated_bytes(self, searches: list[list[int]]) -> list[int]:
        """From the `edges` of searches, those of the repeated bytes of the texts, laid end to end."""
        found = self.none_found()
        for edges in searches:
            for start, stop in zip(edges[::2], edges[1::2], strict=True):
                found[start:stop] = True
        if found.any():
            self._visit(found)  # to the first place of each stretch that was found,
            self._visit(found)  # and from there to its other places
        starts, stops = np.array(self.edges(found), np.int64).reshape(-1, 2).T
        flat: list[int] = np.stack(self.text.origins(starts, stops + _LENGTH - 1), axis=1).ravel().tolist()
        return flat

    def _visit(self, found: Found) -> None:
        _visit(self.text.symbols, self.text.bounds, self.sieve, shift_for(len(self.sieve)), self.slots, found)


@inline
def _hash(symbols: Bytes, at: int) -> np.uint64:
    hashed = np.uint64(0)
    for word in range(0, _LENGTH, 8):
        hashed = ((hashed >> np.uint64(32)) + (hashed ^ load(symbols, at + word))) * _MIX
    return hashed


@inline
def _slot(text: Bytes, at: int, hashed: np.uint64, symbols: Bytes, slots: Places) -> int:
    """The slot that holds the stretch at `text[at]`, or the empty one where it belongs."""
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
def _visit(
    symbols: Bytes, bounds: Positions, sieve: Hashes, shift: np.uint64, slots: Places, found: Found
) -> None:
    """File each new stretch. One that is filed already shares its `found` with its first place."""
    for document in range(len(bounds) - 1):
        for at in range(bounds[document], bounds[document + 1] - _LENGTH + 1):
            hashed = _hash(symbols, at)
            slot = _slot(symbols, at, hashed, symbols, slots)
            if not slots[slot]:
                slots[slot] = at
                sieve[hashed >> shift] |= sieve_bits(hashed)
            elif found[at] or found[slots[slot]]:
                found[at] = found[slots[slot]] = True


@kernel
def _search(
    text: Bytes,
    documents: Positions,
    symbols: Bytes,
    bounds: Positions,
    sieve: Hashes,
    shift: np.uint64,
    slots: Places,
    found: Found,
) -> None:
    for document in range(len(documents) - 1):
        at = first = documents[document]
        last = documents[document + 1] - _LENGTH
        while at <= last:
            hashed = _hash(text, at)
            bits = sieve_bits(hashed)
            place = np.int64(
                slots[_slot(text, at, hashed, symbols, slots)] if sieve[hashed >> shift] & bits == bits else 0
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
