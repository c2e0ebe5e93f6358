"""Find where a document may hold a reworded question, by pairs of words that lie close in both.

Single words would not do: with 100,000 questions, nearly every word of a text is in dozens of them.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixkit.corpus.batch import Positions
from mixkit.jit import inline, kernel
from mixkit.leaks.match.bloom import bloom_add, bloom_has, bucket, empty_table
from mixkit.leaks.reworded.questions import Questions, widest_window
from mixkit.leaks.reworded.words import MIX, NUMBER, SHORT, Words

Keys = NDArray[np.uint64]
Counts = NDArray[np.uint32]

_PAIRS_KEPT = 40
_LEAST_RARITY = 5.0
"""Pairs of everyday words, or of two small numbers, would lead somewhere on every page."""
_MOST_QUESTIONS = 8
"""A pair that more questions of a set hold leads to none of them."""


class PairTable(NamedTuple):
    """Sorted hashes of pairs. Those of the Bloom filter's word `w` are `keys[heads[w] : heads[w + 1]]`."""

    bloom: Keys
    heads: Counts
    keys: Keys
    owners: Counts
    """The question of each key."""


def choose_pairs(questions: Questions) -> tuple[Keys, Counts]:
    """Choose the rarest pairs of each question of one set: their hashes, and their questions."""
    room = int(np.minimum(2 * np.diff(questions.bounds), _PAIRS_KEPT).sum())
    keys, owners = np.empty(room, np.uint64), np.empty(room, np.uint32)
    count = _choose(questions, keys, owners, np.empty(_PAIRS_KEPT, np.float32))
    order = np.argsort(keys[:count])
    keys, owners = keys[order], owners[order]
    crowded = np.isin(keys, keys[_MOST_QUESTIONS:][keys[_MOST_QUESTIONS:] == keys[:-_MOST_QUESTIONS]])
    return keys[~crowded], owners[~crowded]


def pair_table(keys: Keys, owners: Counts) -> PairTable:
    order, bloom = np.argsort(keys, kind="stable"), empty_table(len(keys) // 4)
    table = PairTable(bloom, np.zeros(len(bloom) + 1, np.uint32), keys[order], owners[order])
    _fill(table)
    np.cumsum(table.heads, out=table.heads)
    return table


def find_regions(table: PairTable, questions: Questions, words: Words) -> Positions:
    """Find where two pairs of a question lie close together.

    Each row holds the question, the first and last word at which a window may start, and the document.
    """
    room = 1024
    while True:
        regions, recent = np.empty((room, 4), np.int64), np.zeros((len(questions.bounds), 3), np.int64)
        count = _find_regions(table, questions, words, recent, regions)
        if count < room:
            return regions[:count]
        room *= 8


@inline
def _pair(first: np.uint32, second: np.uint32) -> np.uint64:
    """Hash two words, in either order."""
    return np.uint64(first ^ second) * np.uint64(MIX)


@kernel
def _choose(questions: Questions, keys: Keys, owners: Counts, weights: NDArray[np.float32]) -> int:
    hashes, rarities, _, bounds = questions
    filled = 0
    for question in range(len(bounds) - 1):
        kept = 0
        for second in range(bounds[question], bounds[question + 1]):
            for first in range(max(second - 2, bounds[question]), second):
                key, weight = _pair(hashes[first], hashes[second]), rarities[first] + rarities[second]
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


@kernel
def _fill(table: PairTable) -> None:
    for key in table.keys:
        bloom_add(table.bloom, key)
        table.heads[np.int64(bucket(table.bloom, key)) + 1] += 1


@kernel
def _find_regions(
    table: PairTable, questions: Questions, words: Words, recent: Positions, regions: Positions
) -> int:
    """Fill in `regions` until it is full. `recent` has each question's last word, pair and region."""
    hashes, filled = words.hashes, 0
    for document in range(len(words.bounds) - 1):
        start = words.bounds[document]
        for at in range(start + 1, words.bounds[document + 1]):
            for apart in (1, 2):
                key = _pair(hashes[np.uint64(max(at - apart, start))], hashes[np.uint64(at)])
                if not bloom_has(table.bloom, key):
                    continue
                word = np.int64(bucket(table.bloom, key))
                for pair in range(table.heads[word], table.heads[word + 1]):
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
