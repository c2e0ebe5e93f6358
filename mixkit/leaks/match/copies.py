"""Find copies of passages in normalised text: filter its grams, confirm a shingle, then align around it.

Whether some text is a copy depends on that text alone, never on where it lies in a batch.

A copy is of one of three kinds. A passage's *own* symbols are those that are not its set's boilerplate.

- Unchanged: all of the passage.
- Edited: a shingle, and around it nearly all of the own symbols, in order. Two inserted symbols count as one
  that is lacking.
- Partial: 160 own symbols, and 3 more for each that is missing among them.

So an edit can hide a question of under about ten words: too little is left to tell it from a common phrase.
"""

import numpy as np

from mixkit.corpus.batch import Bytes, Positions
from mixkit.jit import inline, kernel
from mixkit.leaks.index.shingles import COMMON, GRAM, SHINGLE, SHINGLE_START, STRIDE, gram_hash
from mixkit.leaks.index.table import CHAIN, PassageTable
from mixkit.leaks.match.bloom import Hashes, bloom_has, bucket
from mixkit.leaks.match.chains import follow_chain
from mixkit.leaks.match.normalize import Normalized
from mixkit.leaks.match.simd import count_bits, equal_bits, load, reverse_bits

_CHANGED_SHARE = 0.3
"""A copy may lack this share of a passage's own symbols beyond the first `_UNCHANGED`, or else one word."""
_UNCHANGED, _WORD = 20, 10
FEWEST_OWN = 10
"""A passage with fewer symbols of its own must be copied unchanged."""
_PHRASE = 38
"""Fewer symbols than this can be a mere phrase. An edited copy with fewer needs both ends, and is `BRIEF`."""
BRIEF, EDITED, UNCHANGED = range(3)
_OWN_WITHOUT_CONTEXT = 48
"""With fewer own symbols than this, a copy must hold most of the passage's common ones too."""
_LONG_COPY = 160
"""The score at which part of a passage is a copy: 1 for each own symbol, less `_MISS` for each missed."""
_MISS = 3
_GIVE_UP = 150
"""An alignment stops when its score has fallen this far below its best."""
_LONGEST_CUT, _LONGEST_INSERTION = 32, 48
_NEAR = 14
_REMEMBERED = 256


def find_copies(table: PassageTable, text: Normalized) -> Positions:
    """Give a row for each copy.

    It holds the passage, the start and stop in the text's symbols, how exact the copy is, and the start
    and stop in the passage.
    """
    candidates = np.empty(len(text.symbols) // STRIDE + 1, np.int64)
    candidates = candidates[: _filter(text, table.bloom, candidates)]
    room = 256
    while True:
        copies, done = np.empty((room, 6), np.int64), np.full((_REMEMBERED, 2), -1, np.int64)
        count = _match(text, table, candidates, done, copies)
        if count <= room:
            return copies[:count]
        room = count


@kernel
def _filter(text: Normalized, bloom: Hashes, passed: Positions) -> int:
    """List the grams that pass the Bloom filter. In a loop of its own, many reads are under way at once."""
    count = 0
    for at in range(text.bounds[0], text.bounds[-1] - GRAM + 1, STRIDE):
        if bloom_has(bloom, gram_hash(text.symbols, at)):
            passed[np.uint64(count)] = at
            count += 1
    return count


@kernel
def _match(
    batch: Normalized, table: PassageTable, candidates: Positions, done: Positions, copies: Positions
) -> int:
    """Count every copy, and write those for which there is room.

    `lag` is a place in the text less the same place in the passage. `done` holds where each of the latest
    passages' copy ended, and `tried_*` the last unchanged run, so that neither is aligned twice.
    """
    text, documents = batch.symbols, batch.bounds
    symbols, flags, bounds, _, own, shortest, kinds, bloom, heads, places = table
    count = document = tried_until = tried_lag = 0
    for at in candidates:
        slot = np.int64(bucket(bloom, gram_hash(text, at)))
        for entry in range(heads[slot], heads[slot + 1]):
            place: int = places[entry]
            lag = at - place
            if load(symbols, place) != load(text, at) or (lag == tried_lag and at < tried_until):
                continue
            while documents[document + 1] <= at:
                document += 1
            first, last = documents[document], documents[document + 1]
            shingle = _shingle_at(text, first, last, symbols, flags, place, lag)
            if not shingle:
                continue
            passage = int(np.searchsorted(bounds, shingle, "right")) - 1
            if done[passage % _REMEMBERED, 0] == passage and at < done[passage % _REMEMBERED, 1]:
                continue
            start, stop = bounds[passage], bounds[passage + 1]
            if kinds[passage] >= CHAIN:
                left, right = follow_chain(text, first, last, symbols, flags, start, stop, shingle, lag)
                if right:
                    count = _record(copies, count, done, passage, left, right, UNCHANGED, 0, stop - start)
                continue
            while (
                shingle > start and shingle + lag > first and symbols[shingle - 1] == text[shingle + lag - 1]
            ):
                shingle -= 1
            score = matched = total = 0
            left = right = shingle + lag
            low = high = shingle
            for step in (-1, 1):
                begin, end, edge = (shingle, stop, last) if step > 0 else (shingle - 1, start - 1, first - 1)
                points, own_part, all_part, in_text, in_passage, difference = _align(
                    text, begin + lag, edge, symbols, flags, begin, end, step
                )
                score, matched, total = score + points, matched + own_part, total + all_part
                left, right = min(left, in_text + 1), max(right, in_text)
                low, high = min(low, in_passage + 1), max(high, in_passage)
            tried_until, tried_lag = difference - GRAM + 1, lag
            unchanged = shingle == start and difference == stop + lag
            fewest = shortest[passage] if high - low == stop - start else max(shortest[passage], _PHRASE)
            exactness = UNCHANGED if unchanged else BRIEF if total < _PHRASE else EDITED
            if (
                unchanged
                or score >= _LONG_COPY
                or _nearly_all(matched, own[passage], total, stop - start, fewest)
            ):
                count = _record(
                    copies, count, done, passage, left, right, exactness, low - start, high - start
                )
    return count


@inline
def _record(
    copies: Positions,
    count: int,
    done: Positions,
    passage: int,
    left: int,
    right: int,
    exactness: int,
    low: int,
    high: int,
) -> int:
    """Write a copy if there is room, and return the new count."""
    if count < len(copies):
        copies[count, 0], copies[count, 1], copies[count, 2] = passage, left, right
        copies[count, 3], copies[count, 4], copies[count, 5] = exactness, low, high
    done[passage % _REMEMBERED, 0], done[passage % _REMEMBERED, 1] = passage, right
    return count + 1


@inline
def _nearly_all(matched: int, own: int, total: int, size: int, shortest: int) -> bool:
    """Whether `matched` of a passage's `own` symbols, and `total` of its `size`, make a copy."""
    spare = max(0, own - _UNCHANGED)
    if own < FEWEST_OWN or own - matched > max(_CHANGED_SHARE * spare, min(_WORD, spare)):
        return False
    most = (1 - _CHANGED_SHARE) * size
    return matched >= max(shortest, _OWN_WITHOUT_CONTEXT) or total >= max(shortest, most)


@inline
def _shingle_at(
    text: Bytes, first: int, last: int, symbols: Bytes, flags: Bytes, place: int, lag: int
) -> int:
    """Find the start of a shingle that holds the gram at `place` and lies whole in the document, or 0."""
    for shingle in range(place - STRIDE + 1, place + 1):
        at = shingle + lag
        if (
            flags[shingle] & SHINGLE_START
            and first <= at <= last - SHINGLE
            and load(symbols, shingle) == load(text, at)
            and load(symbols, shingle + 8) == load(text, at + 8)
            and load(symbols, shingle + SHINGLE - 8) == load(text, at + SHINGLE - 8)
        ):
            return shingle
    return 0


@inline
def _align(
    text: Bytes, at: int, end: int, symbols: Bytes, flags: Bytes, place: int, stop: int, step: int
) -> tuple[int, int, int, int, int, int]:
    """Follow a passage through the text in one direction, past each difference to where they agree again.

    Returns the best score; the most own symbols matched, less half of those inserted among them; all
    symbols matched by then; where that was, in the text and in the passage; and the first difference.
    """
    score = matched = total = best_score = best_matched = best_total = 0
    best_at, best_place, first_difference = at, place, -1
    while True:
        while place != stop and at != end and symbols[place] == text[at]:
            evidence = 1 - (flags[place] & COMMON)
            score, matched, total = score + evidence, matched + evidence, total + 1
            place, at = place + step, at + step
        first_difference = at if first_difference < 0 else first_difference
        best_score = max(best_score, score)
        if matched >= best_matched:
            best_matched, best_total, best_at, best_place = matched, total, at, place
        cut, inserted = _next_agreement(
            text, at, (end - at) * step, symbols, place, (stop - place) * step, step
        )
        if cut < 0 or score < best_score - _GIVE_UP:
            return best_score, best_matched, best_total, best_at, best_place, first_difference
        if inserted > cut and not flags[place] & flags[place - step] & COMMON:
            cost = (inserted - cut + 1) // 2
            score, matched = score - cost, matched - cost
        for _ in range(cut):
            score -= _MISS * (1 - (flags[place] & COMMON))
            place += step
        at += inserted * step


@inline
def _next_agreement(
    text: Bytes, at: int, text_left: int, symbols: Bytes, place: int, symbols_left: int, step: int
) -> tuple[int, int]:
    """Find how little to skip in the passage and the text before four symbols agree, or six if far."""
    nearest, best = -1, _LONGEST_CUT + _LONGEST_INSERTION
    inside = (1 << min(text_left, _LONGEST_INSERTION + 4)) - 1
    # Bit k of each says that so many symbols agree, ending at `place + last` and at `at + k`.
    one = two = three = four = five = 0
    for last in range(min(symbols_left, _LONGEST_CUT + 4)):
        if last - 5 >= best:
            break
        symbol = symbols[place + last * step]
        equal = equal_bits(text, at, symbol) if step > 0 else reverse_bits(equal_bits(text, at - 63, symbol))
        equal &= inside
        six, five, four = five << 1 & equal, four << 1 & equal, three << 1 & equal
        three, two, one = two << 1 & equal, one << 1 & equal, equal
        for runs, cut, farthest in ((four >> 3, last - 3, _NEAR + 1), (six >> 5, last - 5, best)):
            distance = cut + count_bits((runs - 1) & ~runs)
            if runs and distance < min(best, farthest):
                nearest, best = cut, distance
    return nearest, best - nearest
