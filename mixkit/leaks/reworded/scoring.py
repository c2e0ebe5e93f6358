"""Score windows of a document as rewordings of a question.

A score depends on the window's own words alone, and every window that reaches the least score is reported,
unless a part of it scores as much. So cutting text, into batches or for an arm, brings up no new window.

The weights come from a logistic regression, and are rounded. It was fitted, and the thresholds were chosen,
on the first half of each benchmark's rewordings in Yang et al.'s `llm-decontaminator`. `evals/reworded.py`
measures them on the second halves.
"""

from math import sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixkit.corpus.batch import Bytes, Positions
from mixkit.jit import inline, kernel
from mixkit.leaks.match.simd import count_bits, lowest_bit
from mixkit.leaks.reworded.questions import DIGITS, NAME, Questions, widest_window
from mixkit.leaks.reworded.words import NUMBER, Words

Scores = NDArray[np.float64]

LONGEST_WINDOW = 4000
"""In bytes."""

# The score rises with the square roots of these, since words on one subject tend to come together:
_STEMS, _NUMBERS, _IN_ORDER = 1.75, 2.45, 2.55
"""The summed rarity of the stems and of the numbers that are kept, and the most words kept in order."""
_WHOLE = -0.57
"""The summed rarity of the whole question: a long one has more words to meet by chance."""
# It falls by these, for each:
_LOST_DIGITS, _LOST_NAME, _MOVED_NUMBER, _NEW_DIGITS, _EXCESS_WORD = 1.0, 0.7, 0.45, 2.4, 1.35
_FREE_LENGTH = 1.2
"""A window has excess words beyond this many times the question's."""
_BASE = -17.1
_STEM_SHARE, _NUMBER_SHARE, _LEAST_STEMS = 0.25, 0.7, 6.0
"""Whatever it scores, a window must keep these shares of the rarity of the question's stems and of its
numbers in digits, and stems of this rarity. A table of numbers fails, and so does a problem with new ones."""
_TABLE_BITS = 10


class _Question(NamedTuple):
    """What a score needs of a question. Each mask has bit `k` set where word `k` is of that sort."""

    start: int
    size: int
    rarity: float
    least_stems: float
    least_digits: float
    digits: int
    names: int
    numbers: int


class _Kept(NamedTuple):
    """What a window has kept of a question so far."""

    stems: float
    numbers: float
    digits: float
    seen: int
    used: int
    """As `seen`, but a word that the question repeats gains one bit each time."""
    order: int
    number_order: int
    """The bit-parallel longest common subsequence: as many bits are clear as it has words."""
    new_digits: int


class _Scratch(NamedTuple):
    table: Positions
    """By the top bits of a hash, the mask of the question's words."""
    masks: Positions
    """For each word of a region, where the question has it."""
    best: Scores
    """For each word of a region, the best score of a window that ends with it and starts later than now."""


def score_windows(
    questions: Questions, data: Bytes, words: Words, regions: Positions, least: float
) -> tuple[Positions, Scores]:
    """Find the windows that reach `least`, as rows of a question, a first and a last word, and scores."""
    size, room = len(words.hashes), 1024
    scratch = _Scratch(np.zeros(1 << _TABLE_BITS, np.int64), np.empty(size, np.int64), np.empty(size))
    while True:
        windows, scores = np.empty((room, 3), np.int64), np.empty(room)
        count = _score_regions(questions, data, words, regions, least, scratch, windows, scores)
        if count <= room:
            return windows[:count], scores[:count]
        room = count


@inline
def _load(questions: Questions, number: int, table: Positions) -> _Question:
    """Describe a question, and put its words in the table."""
    start, size = questions.bounds[number], questions.bounds[number + 1] - questions.bounds[number]
    rarity = stem_rarity = digit_rarity = 0.0
    digits = names = numbers = 0
    for k in range(size):
        hashed, kind = questions.hashes[start + k], questions.kinds[start + k]
        earlier = _places(questions, start, table, hashed)
        table[hashed >> 32 - _TABLE_BITS] |= 1 << k
        own, new_digits = questions.rarities[start + k], kind == DIGITS and not digits & earlier
        rarity += own * (not earlier)
        stem_rarity += own * (not earlier and not hashed & NUMBER)
        digit_rarity += own * new_digits
        digits |= new_digits << k
        names |= (kind == NAME and not earlier) << k
        numbers |= (hashed & NUMBER > 0) << k
    least_stems = max(_LEAST_STEMS, _STEM_SHARE * stem_rarity)
    return _Question(start, size, rarity, least_stems, _NUMBER_SHARE * digit_rarity, digits, names, numbers)


@inline
def _places(questions: Questions, start: int, table: Positions, hashed: np.uint32) -> int:
    """The mask of the places at which the question in the table has this word."""
    mask, maybe = 0, table[hashed >> 32 - _TABLE_BITS]
    while maybe:
        mask |= (questions.hashes[start + lowest_bit(maybe)] == hashed) << lowest_bit(maybe)
        maybe &= maybe - 1
    return mask


@inline
def _keep(kept: _Kept, questions: Questions, question: _Question, mask: int, in_digits: bool) -> _Kept:
    """Add a word to a window."""
    stems, numbers, digits, seen, used, order, number_order, new_digits = kept
    if mask & ~seen:
        place = question.start + lowest_bit(mask)
        is_number = questions.hashes[place] & NUMBER
        stems += questions.rarities[place] * (not is_number)
        numbers += questions.rarities[place] * is_number
        digits += questions.rarities[place] * (mask & question.digits > 0)
    free = mask & ~used
    order, number_order = _extend(order, mask), _extend(number_order, mask & question.numbers)
    new_digits += in_digits and not free
    return _Kept(stems, numbers, digits, seen | mask, used | free & -free, order, number_order, new_digits)


@inline
def _extend(order: int, mask: int) -> int:
    return (order + (order & mask)) | (order & ~mask)


@inline
def _score(kept: _Kept, question: _Question, size: int) -> float:
    if kept.stems < question.least_stems or kept.digits < question.least_digits:
        return -np.inf
    gains = (
        _STEMS * sqrt(kept.stems) + _NUMBERS * sqrt(kept.numbers) + _IN_ORDER * sqrt(count_bits(~kept.order))
    )
    losses: float = (
        _LOST_DIGITS * count_bits(question.digits & ~kept.seen)
        + _LOST_NAME * count_bits(question.names & ~kept.seen)
        + _MOVED_NUMBER * (count_bits(question.numbers) - count_bits(~kept.number_order))
        + _NEW_DIGITS * kept.new_digits
        + _EXCESS_WORD * max(0.0, size - _FREE_LENGTH * question.size)
    )
    return _BASE + _WHOLE * sqrt(question.rarity) + gains - losses


@kernel
def _score_regions(
    questions: Questions,
    data: Bytes,
    words: Words,
    regions: Positions,
    least: float,
    scratch: _Scratch,
    windows: Positions,
    scores: Scores,
) -> int:
    """Fill in as many windows as there is room for, and count them all."""
    table, masks, best = scratch
    nothing, count = _Kept(0.0, 0.0, 0.0, 0, 0, -1, -1, 0), 0
    for row in range(len(regions)):
        number, start, last_start, document = (
            regions[row, 0],
            regions[row, 1],
            regions[row, 2],
            regions[row, 3],
        )
        question, width = _load(questions, number, table), widest_window(questions, number)
        kept, stop = nothing, min(last_start + width, words.bounds[document + 1])
        for at in range(start, stop):
            masks[at], best[at] = _places(questions, question.start, table, words.hashes[at]), -np.inf
            if masks[at]:
                kept = _keep(kept, questions, question, masks[at], False)
        for at in range(question.start, question.start + question.size):
            table[questions.hashes[at] >> 32 - _TABLE_BITS] = 0
        first = stop if _score(kept, question, 0) >= least else start  # no window keeps more than all of it
        while first > start:
            first -= 1
            kept, best_part = nothing, -np.inf
            for last in range(first, min(first + width, stop) if masks[first] else first):
                kept = _keep(kept, questions, question, masks[last], 48 <= data[words.starts[last]] <= 57)
                if masks[last] and words.starts[last] - words.starts[first] < LONGEST_WINDOW:
                    score, best_part = _score(kept, question, last + 1 - first), max(best_part, best[last])
                    if score > best_part and score >= least and first <= last_start:
                        if count < len(scores):
                            windows[count, 0], windows[count, 1], windows[count, 2] = number, first, last
                            scores[count] = score
                        count += 1
                    best[last] = best_part = max(best_part, score)
    return count
