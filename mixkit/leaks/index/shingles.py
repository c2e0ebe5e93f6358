"""Flag the boilerplate in passages, choose their shingles, and put those in a hash table.

A shingle is `SHINGLE` symbols that a copy must hold unchanged before it is compared in full. It is made of
`STRIDE` overlapping grams, all in the table, so a search that hashes every `STRIDE`th gram meets it once.
"""

import numpy as np
from numpy.typing import NDArray

from mixkit.corpus.batch import Bytes, Positions
from mixkit.jit import inline, kernel
from mixkit.leaks.match.bloom import Hashes, bloom_add, bucket, empty_table
from mixkit.leaks.match.normalize import MARGIN, Normalized
from mixkit.leaks.match.simd import load

GRAM = 15
STRIDE = 4
SHINGLE = GRAM + STRIDE - 1
COMMON, SHINGLE_START, JOINT, IN_TABLE = 1, 2, 4, 8
"""The flags of a symbol: it is boilerplate; a shingle starts at it; a part of a chain starts at it; the gram
at it is in the table."""

Places = NDArray[np.uint32]
Counts = NDArray[np.uint16]

_FIRST, _SECOND = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)
_RECENT_BITS = 12
_FEWEST_SHINGLES = 4
LARGEST_SAMPLE = 4095
_COUNT_BITS = np.uint64(LARGEST_SAMPLE)


@inline
def gram_hash(symbols: Bytes, at: int) -> np.uint64:
    """Hash the `GRAM` symbols from `at`."""
    mixed: np.uint64 = load(symbols, at) * _FIRST + load(symbols, at + GRAM - 8) * _SECOND
    return mixed


def common_grams(text: Normalized, items: Positions, threshold: int) -> Hashes:
    """Tabulate the grams that `threshold` items hold: each one's hash, with its count in the low bits."""
    sizes, hashes = np.diff(text.bounds), np.empty(len(text.symbols) - MARGIN, np.uint64)
    _hash_all(text.symbols, hashes)
    whole = np.arange(MARGIN, len(hashes)) + GRAM <= np.repeat(text.bounds[1:], sizes)
    pairs = np.sort((hashes[MARGIN:] & ~_COUNT_BITS | np.repeat(items, sizes).astype(np.uint64))[whole])
    distinct = pairs[np.diff(pairs, prepend=~pairs[:1]) != 0]
    keys, counts = np.unique(distinct & ~_COUNT_BITS, return_counts=True)
    entries = (keys | counts.astype(np.uint64))[counts >= threshold]
    table = empty_table(16 * len(entries))
    table[entries >> np.uint64(65 - len(table).bit_length())] = entries  # by `bucket`
    return table


def flag_symbols(
    text: Normalized, joints: Positions, shortest: Positions, common: Hashes, spacing: int
) -> tuple[Bytes, Positions]:
    """Set each symbol's flags, and count the symbols of each passage that are not boilerplate."""
    flags, own = np.zeros(len(text.symbols), np.uint8), np.empty(len(shortest), np.int64)
    counts, recent = np.zeros(len(flags), np.uint16), np.zeros(1 << _RECENT_BITS, np.int64)
    flags[joints] = JOINT
    _count_items(text, common, recent, counts)
    _flag(counts, text.bounds, shortest, spacing, flags, own)
    return flags, own


def hash_table(symbols: Bytes, flags: Bytes) -> tuple[Hashes, Places, Places]:
    """Make the `bloom`, `heads` and `places` of a `PassageTable`."""
    step = 1 << 24
    count = sum(int(np.count_nonzero(flags[at : at + step] >= IN_TABLE)) for at in range(0, len(flags), step))
    bloom = empty_table(count // 4)
    heads, places = np.zeros(len(bloom) + 1, np.uint32), np.empty(count, np.uint32)
    _fill_table(symbols, flags, bloom, heads, places)
    return bloom, heads, places


@kernel
def _hash_all(symbols: Bytes, hashes: Hashes) -> None:
    for at in range(len(hashes)):
        hashes[at] = gram_hash(symbols, at)


@kernel
def _count_items(text: Normalized, common: Hashes, recent: Positions, counts: Counts) -> None:
    """Count the items that hold each gram: 0 if few do, and all if its own passage has just held it."""
    symbols, bounds = text.symbols, text.bounds
    for passage in range(len(bounds) - 1):
        for at in range(bounds[passage], bounds[passage + 1] - GRAM + 1):
            hashed = gram_hash(symbols, at)
            entry = common[bucket(common, hashed)] ^ (hashed & ~_COUNT_BITS)
            seen = hashed >> np.uint64(64 - _RECENT_BITS)
            if recent[seen] >= bounds[passage] and gram_hash(symbols, recent[seen]) == hashed:
                entry = _COUNT_BITS
            counts[at], recent[seen] = entry if entry <= _COUNT_BITS else np.uint64(0), at


@kernel
def _flag(
    counts: Counts, bounds: Positions, shortest: Positions, spacing: int, flags: Bytes, own: Positions
) -> None:
    """Start a shingle every `spacing` symbols where no gram is common, then flag the common symbols."""
    for passage in range(len(bounds) - 1):
        start, stop = bounds[passage], bounds[passage + 1]
        seed = _rarest_in_a_part(counts, flags, start, stop if flags[start] & JOINT else start)
        if seed:
            _add_shingle(flags, seed)  # a chain is only found unchanged, so one shingle is enough
            own[passage] = stop - start
            continue
        gap = min(spacing, (stop - start) // _FEWEST_SHINGLES)
        due, rarest, fewest, most = 0, start, 1 << 62, 0
        for at in range(start, stop - SHINGLE + 1):
            shared = 0
            for place in range(at, at + STRIDE):
                shared += counts[place]
            if not shared and at >= due:
                _add_shingle(flags, at)
                due = at + gap
            if shared < fewest:
                rarest, fewest = at, shared
            most = max(most, counts[at] % LARGEST_SAMPLE)
        _add_shingle(flags, rarest)  # so that a passage of common grams alone is still found unchanged
        # In an item made from a template, all that differs from the template is the item's own.
        for threshold in (1, max(1, most // 2)):
            own[passage] = common_until = 0
            for at in range(start, stop):
                common_until = at + GRAM if counts[at] >= threshold else common_until
                flags[at] = flags[at] & ~COMMON | (at < common_until)
                own[passage] += at >= common_until
            if own[passage] >= shortest[passage]:
                break


@inline
def _rarest_in_a_part(counts: Counts, flags: Bytes, start: int, stop: int) -> int:
    """Find the least common shingle of a chain that crosses no joint, or 0."""
    rarest, fewest, joint = 0, 1 << 62, start
    for last in range(start, stop):
        joint = last if flags[last] & JOINT else joint
        at = last - SHINGLE + 1
        if at >= joint and counts[at] + counts[at + STRIDE - 1] < fewest:
            rarest, fewest = at, counts[at] + counts[at + STRIDE - 1]
    return rarest


@inline
def _add_shingle(flags: Bytes, at: int) -> None:
    flags[at] |= SHINGLE_START
    for place in range(at, at + STRIDE):
        flags[place] |= IN_TABLE


@kernel
def _fill_table(symbols: Bytes, flags: Bytes, bloom: Hashes, heads: Places, places: Places) -> None:
    """Add the flagged grams to the Bloom filter, and sort their places by bucket, with a counting sort."""
    for at in range(len(flags)):
        if flags[at] & IN_TABLE:
            hashed = gram_hash(symbols, at)
            bloom_add(bloom, hashed)
            heads[bucket(bloom, hashed)] += 1
    for slot in range(1, len(heads)):
        heads[slot] += heads[slot - 1]
    for at in range(len(flags)):
        if flags[at] & IN_TABLE:
            word = bucket(bloom, gram_hash(symbols, at))
            heads[word] -= 1
            places[heads[word]] = at
