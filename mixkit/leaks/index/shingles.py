"""Marks the symbols of eval passages that are common, chooses the anchors, and files them in a hash table.

An anchor is a stretch of `ANCHOR` symbols that a copy must hold unchanged before it is compared in full.
All `STRIDE` of its grams are filed, so a search that looks at every `STRIDE`th gram meets each anchor once.

numba compiles these constants and helpers into `matching` and `stretches`, and does not see them change:
after an edit here, delete `__pycache__`.
"""

import numpy as np
from numpy.typing import NDArray

from mixkit.corpus.batch import Bytes, Positions
from mixkit.jit import inline, kernel
from mixkit.leaks.match.normalize import MARGIN, Folded
from mixkit.leaks.match.simd import load

GRAM = 15
STRIDE = 4
ANCHOR = GRAM + STRIDE - 1
COMMON, ANCHORED, FILED = 1, 2, 4
"""The flags of a symbol: it is no evidence; an anchor starts at it; the gram at it is in the table."""

Hashes = NDArray[np.uint64]
Places = NDArray[np.uint32]
Counts = NDArray[np.uint16]

_FIRST, _SECOND = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)
_RECENT_BITS = 12
_FEWEST_ANCHORS = 4
LARGEST_SAMPLE = 4095
_LOW = np.uint64(LARGEST_SAMPLE)


@inline
def gram_hash(symbols: Bytes, at: int) -> np.uint64:
    mixed: np.uint64 = load(symbols, at) * _FIRST + load(symbols, at + GRAM - 8) * _SECOND
    return mixed


@inline
def sieve_bits(hashed: np.uint64) -> np.uint64:
    """The three bits that a gram sets in its word of the sieve."""
    bits = np.uint64(0)
    for place in range(20, 38, 6):
        bits |= np.uint64(1) << (hashed >> np.uint64(place) & np.uint64(63))
    return bits


def shift_for(slots: int) -> np.uint64:
    """The shift that takes a hash to one of `slots`, a power of two."""
    return np.uint64(65 - slots.bit_length())


def power_of_two(least: int) -> int:
    return 1 << max(least, 2).bit_length()


def common_grams(text: Folded, items: Positions, many: int) -> Hashes:
    """A direct-mapped table of the grams that `many` items hold: a hash, with that number in its low bits."""
    sizes, hashes = np.diff(text.bounds), np.empty(len(text.symbols) - MARGIN, np.uint64)
    _hash_all(text.symbols, hashes)
    whole = np.arange(MARGIN, len(hashes)) + GRAM <= np.repeat(text.bounds[1:], sizes)
    pairs = np.sort((hashes[MARGIN:] & ~_LOW | np.repeat(items, sizes).astype(np.uint64))[whole])
    keys, counts = np.unique(pairs[np.diff(pairs, prepend=~pairs[:1]) != 0] & ~_LOW, return_counts=True)
    entries = (keys | counts.astype(np.uint64))[counts >= many]
    table = np.zeros(power_of_two(16 * len(entries)), np.uint64)
    table[entries >> shift_for(len(table))] = entries
    return table


def flag(text: Folded, least: Positions, common: Hashes, spacing: int) -> tuple[Bytes, Positions]:
    """Each symbol's flags, and how many symbols of each passage are its own."""
    flags, own = np.zeros(len(text.symbols), np.uint8), np.empty(len(least), np.int64)
    holders, recent = np.zeros(len(flags), np.uint16), np.zeros(1 << _RECENT_BITS, np.int64)
    _count_holders(text.symbols, text.bounds, common, shift_for(len(common)), recent, holders)
    _flag(holders, text.bounds, least, spacing, flags, own)
    return flags, own


def file_grams(symbols: Bytes, flags: Bytes) -> tuple[Hashes, Places, Places]:
    """A sieve that most other grams fail; and for hash `h`, the places `places[heads[h] : heads[h + 1]]`."""
    step = 1 << 24
    count = sum(int(np.count_nonzero(flags[at : at + step] >= FILED)) for at in range(0, len(flags), step))
    sieve = np.zeros(power_of_two(count // 8), np.uint64)
    heads, places = np.zeros(len(sieve) + 1, np.uint32), np.empty(count, np.uint32)
    _file(symbols, flags, shift_for(len(sieve)), sieve, heads, places)
    return sieve, heads, places


@kernel
def _hash_all(symbols: Bytes, hashes: Hashes) -> None:
    for at in range(len(hashes)):
        hashes[at] = gram_hash(symbols, at)


@kernel
def _count_holders(
    symbols: Bytes, bounds: Positions, common: Hashes, shift: np.uint64, recent: Positions, holders: Counts
) -> None:
    """How many items hold each gram, or 0 if few do. One that its passage has just held counts as in all."""
    for passage in range(len(bounds) - 1):
        for at in range(bounds[passage], bounds[passage + 1] - GRAM + 1):
            hashed = gram_hash(symbols, at)
            entry, seen = common[hashed >> shift] ^ (hashed & ~_LOW), hashed >> np.uint64(64 - _RECENT_BITS)
            if recent[seen] >= bounds[passage] and gram_hash(symbols, recent[seen]) == hashed:
                entry = _LOW
            holders[at], recent[seen] = entry if entry <= _LOW else np.uint64(0), at


@kernel
def _flag(
    holders: Counts, bounds: Positions, least: Positions, spacing: int, flags: Bytes, own: Positions
) -> None:
    for passage in range(len(bounds) - 1):
        start, stop = bounds[passage], bounds[passage + 1]
        gap = min(spacing, (stop - start) // _FEWEST_ANCHORS)
        due, rarest, fewest, most = 0, start, 1 << 62, 0
        for at in range(start, stop - ANCHOR + 1):
            crowd = 0
            for place in range(at, at + STRIDE):
                crowd += holders[place]
            if not crowd and at >= due:
                _anchor(flags, at)
                due = at + gap
            if crowd < fewest:
                rarest, fewest = at, crowd
            most = max(most, holders[at] % LARGEST_SAMPLE)
        _anchor(flags, rarest)  # so that a passage of common grams alone is still found unchanged
        # In an item made from a template, all that differs from the template is the item's own.
        for many in (1, max(1, most // 2)):
            own[passage] = common_until = 0
            for at in range(start, stop):
                common_until = at + GRAM if holders[at] >= many else common_until
                flags[at] = flags[at] & ~COMMON | (at < common_until)
                own[passage] += at >= common_until
            if own[passage] >= least[passage]:
                break


@inline
def _anchor(flags: Bytes, at: int) -> None:
    flags[at] |= ANCHORED
    for place in range(at, at + STRIDE):
        flags[place] |= FILED


@kernel
def _file(
    symbols: Bytes, flags: Bytes, shift: np.uint64, sieve: Hashes, heads: Places, places: Places
) -> None:
    """A counting sort of the filed grams by their hash."""
    for at in range(len(flags)):
        if flags[at] & FILED:
            hashed = gram_hash(symbols, at)
            sieve[hashed >> shift] |= sieve_bits(hashed)
            heads[hashed >> shift] += 1
    for slot in range(1, len(heads)):
        heads[slot] += heads[slot - 1]
    for at in range(len(flags)):
        if flags[at] & FILED:
            hashed = gram_hash(symbols, at)
            heads[hashed >> shift] -= 1
            places[heads[hashed >> shift]] = at
