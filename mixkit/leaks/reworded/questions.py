"""Turn the questions of one group into words, and measure how rare each word is in that group."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixkit.corpus.batch import Bytes, Positions, joined
from mixkit.jit import inline
from mixkit.leaks.reworded.english import COMMON_WORDS
from mixkit.leaks.reworded.words import MIX, NUMBER, SHORT, Hashes, find_words

Rarities = NDArray[np.float32]

MOST_WORDS = 62
"""A question has one bit of a 64-bit mask for each word. A longer text is cut into several questions."""
ORDINARY, NAME, DIGITS = range(3)
"""The kinds of word: any other, one that its group always capitalises, and a number in digits."""

_USUAL_SHARE, _COMMON_SHARE, _SMALL_NUMBER_SHARE = 0.003, 0.03, 0.1
"""The share of questions that is expected to hold a word of each sort, before any is counted."""
_PRIOR_QUESTIONS = 300
_RAREST_COMMON, _RAREST_SMALL_NUMBER, _RAREST_0_OR_1 = 4.0, 3.0, 0.3
"""These words are frequent in other text, however few questions hold them."""
_RAREST_BY_GROUP_SIZE = {1: 4.5, 10: 5.5, 100: 6.4, 1000: 7.5}
"""It takes many questions to show that a word is rare."""
_RUN = 5


class Questions(NamedTuple):
    """Question `q` has the words `bounds[q] : bounds[q + 1]`."""

    hashes: Hashes
    rarities: Rarities
    """Minus the logarithm of the share of the group's other questions that hold the word."""
    kinds: Bytes
    bounds: Positions


def weigh_questions(texts: Sequence[bytes]) -> tuple[Questions, Positions]:
    """Weigh the words of a group's distinct texts. Also gives each question's text number, start and stop."""
    data, offsets = joined(texts)
    hashes, starts, bounds = find_words(data, offsets)
    owners = np.repeat(np.arange(len(texts), dtype=np.uint32), np.diff(bounds))
    own = ~_boilerplate(hashes, owners, max(2, min(5, (len(texts) + 1) // 2)))
    hashes, starts, owners = hashes[own], starts[own], owners[own]
    vocabulary, counts = _count_texts(hashes, owners)
    common = np.isin(vocabulary, _hashes(COMMON_WORDS)) | (vocabulary & SHORT > 0)
    places, initials = np.searchsorted(vocabulary, hashes), data[starts]
    kinds = np.where(common | (vocabulary & NUMBER > 0), ORDINARY, NAME).astype(np.uint8)
    kinds[places[initials > ord("Z")]] = ORDINARY
    kinds = np.where((initials >= ord("0")) & (initials <= ord("9")), DIGITS, kinds[places])
    rarities = _rarities(vocabulary, counts, common, len(texts))[places]
    bounds, sources = _cut(np.bincount(owners, minlength=len(texts)), starts, offsets)
    return Questions(hashes, rarities, kinds, bounds), sources


@inline
def widest_window(questions: Questions, question: int) -> int:
    """Give the most words that a rewording of a question may have."""
    return int(questions.bounds[question + 1] - questions.bounds[question]) * 3 // 2 + 8


def _count_texts(hashes: NDArray[Any], owners: Hashes) -> tuple[Hashes, Positions]:
    """List the distinct hashes in order, with the number of texts that hold each."""
    held = np.sort(hashes.astype(np.uint64) << 32 | owners)
    held = (held[np.append(True, held[1:] != held[:-1])[: len(held)]] >> 32).astype(np.uint32)
    return np.unique(held, return_counts=True)


def _boilerplate(hashes: Hashes, owners: Hashes, threshold: int) -> NDArray[np.bool_]:
    """Mark the words of each run that `threshold` texts hold, such as an instruction or a worked example."""
    count = max(0, len(hashes) - _RUN + 1)
    runs = np.zeros(count, np.uint32)
    for k in range(_RUN):
        runs = (runs ^ runs >> 15 ^ hashes[k : k + count]) * np.uint32(MIX & 0xFFFFFFFF)
    distinct, counts = _count_texts(runs, owners[:count])
    shared = np.isin(runs, distinct[counts >= threshold]) & (owners[:count] == owners[_RUN - 1 :])
    marked = np.zeros(len(hashes), np.bool_)
    for k in range(_RUN):
        marked[k : k + count] |= shared
    return marked


def _rarities(vocabulary: Hashes, counts: Positions, common: NDArray[np.bool_], texts: int) -> Rarities:
    prior = min(texts, _PRIOR_QUESTIONS)
    small_number = vocabulary & 3 == NUMBER | SHORT
    expected = np.select([small_number, common], [_SMALL_NUMBER_SHARE, _COMMON_SHARE], _USUAL_SHARE)
    shares = (counts - 1 + prior * expected) / max(1, texts - 1 + prior)
    rarest = np.select(
        [np.isin(vocabulary, _hashes(("0", "1"))), small_number, common],
        [_RAREST_0_OR_1, _RAREST_SMALL_NUMBER, _RAREST_COMMON],
        np.interp(np.log1p(texts), np.log1p([*_RAREST_BY_GROUP_SIZE]), [*_RAREST_BY_GROUP_SIZE.values()]),
    )
    rarities: Rarities = np.minimum(-np.log(shares), rarest).astype(np.float32)
    return rarities


def _cut(counts: Positions, starts: Positions, offsets: Positions) -> tuple[Positions, Positions]:
    """Cut texts of `counts` words into questions of equal length: their bounds, and their places."""
    parts = -(-counts // MOST_WORDS)
    texts = np.repeat(np.arange(len(counts)), parts)
    part = np.arange(len(texts)) - np.searchsorted(texts, texts)
    bounds = (np.cumsum(counts) - counts)[texts] + part * counts[texts] // parts[texts]
    start = np.where(part > 0, starts[bounds] - offsets[texts], 0)
    stop = np.where(part + 1 < parts[texts], np.roll(start, -1), np.diff(offsets)[texts])
    return np.append(bounds, len(starts)), np.stack([texts, start, stop], axis=1)


@functools.cache
def _hashes(words: tuple[str, ...]) -> Hashes:
    return find_words(*joined([word.encode() for word in words])).hashes
