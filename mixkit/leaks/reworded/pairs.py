"""Find where a document may hold a reworded question, by pairs of words that lie close in both.

Single words would not do: with 100,000 questions, nearly every word of a text is in dozens of them.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixkit.corpus.batch import Positions
from mixkit.jit import inline, kernel
from mixkit.leaks.match.bloom import empty_table
from mixkit.leaks.reworded.questions import Questions, widest_window
from mixkit.leaks.reworded.words import NUMBER, SHORT, Hashes, Words

Keys = NDArray[np.uint32]
Counts = NDArray[np.uint32]

_PAIRS_KEPT = 40
_LEAST_RARITY = 5.0
"""A pair that is less rare, or of two small numbers, would lead somewhere on every page."""
_MOST_QUESTIONS = 8
"""A pair that more questions of a set hold leads to none of them."""


class PairTable(NamedTuple):
    """The sorted keys of pairs, each the XOR of two words' hashes, behind a Bloom filter.

    The keys of the filter's word `w` are `keys[heads[w] : heads[w + 1]]`. Each sets only two bits, and is
    not hashed again, since the filter is asked twice for every word of the corpus.
    """

    shift: int
    """A key's word in the filter is the key shifted right by this much."""
    bloom: NDArray[np.uint64]
    heads: Counts
    keys: Keys
    owners: Counts
    """The question of each key."""


def choose_pairs(questions: Questions) -> tuple[Keys, Counts]:
    """Choose the rarest pairs of each question of one set: their hashes, and their questions."""
    room = int(np.minimum(2 * np.diff(questions.bounds), _PAIRS_KEPT).sum())
    keys, owners = np.empty(room, np.uint32), np.empty(room, np.uint32)
    count = _choose(questions, keys, owners, np.empty(_PAIRS_KEPT, np.float32))
    order = np.argsort(keys[:count])
    keys, owners = keys[order], owners[order]
    crowded = np.isin(keys, keys[_MOST_QUESTIONS:][keys[_MOST_QUESTIONS:] == keys[:-_MOST_QUESTIONS]])
    return keys[~crowded], owners[~crowded]


def pair_table(keys: Keys, owners: Counts) -> PairTable:
    """Sort the pairs' keys, and put them behind a Bloom filter."""
    order, bloom = np.argsort(keys, kind="stable"), empty_table(len(keys) // 3)
    keys, shift = keys[order], 33 - len(bloom).bit_length()
    for place in (2, 8):
        np.bitwise_or.at(bloom, keys >> shift, np.uint64(1) << (keys >> place & 63))
    heads = np.append(0, np.bincount(keys >> shift, minlength=len(bloom))).cumsum(dtype=np.uint32)
    return PairTable(shift, bloom, heads, keys, owners[order])


def find_regions(table: PairTable, questions: Questions, words: Words) -> Positions:
    """Find where two pairs of a question lie close together.

    Each row holds the question, the first and last word at which a window may start, and the document.
    """
    hits, room = np.empty(len(words.hashes), np.int64), 4096
    hits = hits[: _filter(table, words.hashes, hits)]
    while True:
        regions, recent = np.empty((room, 4), np.int64), np.zeros((len(questions.bounds), 3), np.int64)
        count = _find_regions(table, questions, words, hits, recent, regions)
        if count < room:
            return regions[:count]
        room *= 8


@kernel
def _choose(questions: Questions, keys: Keys, owners: Counts, weights: NDArray[np.float32]) -> int:
    hashes, rarities, _, bounds = questions
    filled = 0
    for question in range(len(bounds) - 1):
        kept = 0
        for second in range(bounds[question], bounds[question + 1]):
            for first in range(max(second - 2, bounds[question]), second):
                key, weight = hashes[first] ^ hashes[second], rarities[first] + rarities[second]
                small_numbers = hashes[first] & hashes[second] & 3 == NUMBER | SHORT
                skip, weakest = small_numbers or weight < _LEAST_RARITY or hashes[first] == hashes[second], 0
                for k in range(kept):
                    skip |= keys[filled + k] == key
                    weakest = k if weights[k] < weights[weakest] else weakest
                if not skip and (kept < _PAIRS_KEPT or weight > weights[weakest]):
                    place = kept if kept < _PAIRS_KEPT else weakest
                    keys[filled + place], owners[filled + place], weights[place] = key, question, weight
                    kept = max(kept, place + 1)
        filled += kept
    return filled


@inline
def _may_hold(table: PairTable, key: int) -> int:
    word = np.int64(table.bloom[np.uint64(key >> table.shift)])
    return int(word >> (key >> 2 & 63) & word >> (key >> 8 & 63) & 1)


@kernel
def _filter(table: PairTable, hashes: Hashes, hits: Positions) -> int:
    """List the words that may form a pair with one of the two before them, and count them."""
    count = last = before_last = 0
    for at in range(len(hashes)):
        word = int(np.int64(hashes[at]))
        hits[np.uint64(count)] = at
        count += _may_hold(table, word ^ last) | _may_hold(table, word ^ before_last)
        last, before_last = word, last
    return count


@kernel
def _find_regions(
    table: PairTable,
    questions: Questions,
    words: Words,
    hits: Positions,
    recent: Positions,
    regions: Positions,
) -> int:
    """Fill in `regions` until it is full. `recent` has each question's last word, pair and region."""
    document = filled = 0
    for at in hits:
        while words.bounds[document + 1] <= at:
            document += 1
        start = words.bounds[document]
        for other in range(max(at - 2, start), at):
            key = words.hashes[other] ^ words.hashes[at]
            for pair in range(table.heads[key >> table.shift], table.heads[(key >> table.shift) + 1]):
                if table.keys[pair] != key:
                    continue
                question = int(np.int64(table.owners[pair]))
                first = max(at - widest_window(questions, question), start)
                if recent[question, 0] > first and recent[question, 1] != pair:
                    last = recent[question, 2] - 1
                    if last < 0 or regions[last, 2] < first:
                        last, filled = filled, filled + 1
                        regions[last, 0], regions[last, 1], regions[last, 3] = question, first, document
                    regions[last, 2], recent[question, 2] = at, last + 1
                    if filled == len(regions):
                        return filled
                recent[question, 0], recent[question, 1] = at, pair
    return filled
