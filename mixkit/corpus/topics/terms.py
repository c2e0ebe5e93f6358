"""Cut text of any language into terms, and count each document's terms.

A term is a word in lower case, a number by its length, or a short run of punctuation. Scripts without spaces
give pairs of characters, and a run of letters that is too long for a word, such as DNA, gives short parts.
"""

import functools
import unicodedata
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixkit.corpus.batch import Bytes, Positions, Strings
from mixkit.jit import inline, kernel

TERM_BITS = 22
"""A term is known by so many bits of its hash."""
READ_BYTES = 50_000
"""Only so much of the start of a document is read."""
COUNT_WEIGHTS = np.rint(16 + 16 * np.log(np.arange(1000).clip(1))).astype(np.int32)
"""What a term counts for in a document that holds it so many times."""

_SPACE, _LETTER, _DIGIT, _MARK, _UNSPACED = range(5)
_UNSPACED_SCRIPTS = ((0x0E00, 0x10A0), (0x1780, 0x1800), (0x3040, 0x3100), (0x3400, 0xA000))
_LONGEST_WORD, _PART, _LONGEST_MARKS = 40, 4, 2
_PRIME = np.uint64(0x9E3779B185EBCA87)

Numbers = NDArray[np.int32]


class Counts(NamedTuple):
    """The distinct terms of each document. Those of document `i` are at `bounds[i] : bounds[i + 1]`."""

    terms: Numbers
    counts: Numbers
    bounds: Positions


def find_terms(text: bytes) -> Numbers:
    """List the terms of one document, as rows of a term, its start, its stop, and 1 if it is a word."""
    found = np.empty((min(len(text), READ_BYTES), 4), np.int32)
    return found[: _find(np.frombuffer(bytearray(text), np.uint8), _characters(), found)]


def numbered(terms: NDArray[np.integer]) -> NDArray[np.uint16]:
    """Make a table from every term to its place in `terms`, counted from 1, or to 0."""
    numbers = np.zeros(1 << TERM_BITS, np.uint16)
    numbers[terms] = np.arange(1, len(terms) + 1)
    return numbers


def count_terms(documents: Strings, numbers: NDArray[np.uint16]) -> Counts:
    """Count the terms of a vocabulary that was `numbered`, each under its place, from 0."""
    sizes = np.minimum(np.diff(documents.offsets), READ_BYTES)
    room, bounds = int(sizes.sum()), np.zeros(len(sizes) + 1, np.int64)
    counted = Counts(np.empty(room, np.int32), np.empty(room, np.int32), bounds)
    scratch = np.empty((int(sizes.max(initial=0)), 4), np.int32), np.zeros(1 << 16, np.int32)
    _count(documents.data, np.asarray(documents.offsets, np.int64), _characters(), numbers, *scratch, counted)
    return Counts(counted.terms[: bounds[-1]], counted.counts[: bounds[-1]], bounds)


def best_topics(counted: Counts, weights: NDArray[np.int16]) -> Numbers:
    """Find each document's topic: the column of `weights` with the highest sum over its terms."""
    topics = np.empty(len(counted.bounds) - 1, np.int32)
    _best(counted, COUNT_WEIGHTS, weights, np.empty(weights.shape[1], np.int64), topics)
    return topics


@functools.cache
def _characters() -> Numbers:
    """Tabulate each code point below 65,536: its kind, and above that the code point that stands for it.

    The table is that of Unicode 3.2, which every Python has, so that no upgrade changes a label.
    """
    kinds = {"L": _LETTER, "M": _LETTER, "N": _DIGIT, "Z": _SPACE}
    category = unicodedata.ucd_3_2_0.category
    table = np.array([kinds.get(category(chr(point))[0], _MARK) for point in range(1 << 16)], np.int32)
    table[: ord(" ")] = table[0xFEFF] = _SPACE
    for start, stop in _UNSPACED_SCRIPTS:
        table[start:stop][table[start:stop] == _LETTER] = _UNSPACED
    points = np.where(table == _DIGIT, ord("0"), np.arange(1 << 16, dtype=np.int32))
    for point in np.flatnonzero(table == _LETTER).tolist():
        if category(lower := chr(point).lower()[0]) != "Cn":
            points[point] = ord(lower)
    return table | points.astype(np.int32) << 3


@inline
def _character(text: Bytes, at: int, table: Numbers) -> tuple[int, int]:
    """Decode the character at `at`: its entry in the table, and its end. A broken one is a mark."""
    first = np.int64(text[at])
    if first < 0x80:
        return table[first], at + 1
    width = 2 if first < 0xE0 else 3 if first < 0xF0 else 4
    if first < 0xC0 or at + width > len(text):
        return _MARK, at + 1
    point = first & (0x7F >> width)
    for following in range(at + 1, at + width):
        point = point << 6 | text[following] & 0x3F
    return (table[point] if point < len(table) else int(point << 3 | _MARK)), at + width


@inline
def _hash_run(text: Bytes, at: int, most: int, table: Numbers) -> tuple[int, int, int]:
    """Hash up to `most` characters of one kind from `at`. Return the term, their end and their number."""
    kind, state, length = _character(text, at, table)[0] & 7, np.uint64(0), 0
    while at < len(text) and length < most:
        entry, after = _character(text, at, table)
        if entry & 7 != kind:
            break
        state = (state ^ state >> np.uint64(32) ^ np.uint64(entry)) * _PRIME
        at, length = after, length + 1
    return int(np.int64(state >> np.uint64(64 - TERM_BITS))), at, length


@kernel
def _find(text: Bytes, table: Numbers, found: Numbers) -> int:
    text, at, filled, in_parts = text[:READ_BYTES], 0, 0, False
    while at < len(text):
        entry, after = _character(text, at, table)
        kind = entry & 7
        in_parts &= kind == _LETTER
        if kind == _SPACE:
            at = after
            continue
        most = _PART if in_parts else _LONGEST_WORD if kind <= _DIGIT else _LONGEST_MARKS
        term, stop, length = _hash_run(text, at, most, table)
        if kind == _LETTER and length == _LONGEST_WORD:
            in_parts = True
            continue
        found[filled, 0], found[filled, 1], found[filled, 2] = term, at, stop
        found[filled, 3] = kind in (_LETTER, _UNSPACED)
        at, filled = after if kind == _UNSPACED else stop, filled + 1
    return filled


@kernel
def _count(
    data: Bytes,
    offsets: Positions,
    table: Numbers,
    numbers: NDArray[np.uint16],
    found: Numbers,
    seen: Numbers,
    counted: Counts,
) -> None:
    filled = 0
    for document in range(len(offsets) - 1):
        for row in range(_find(data[offsets[document] : offsets[document + 1]], table, found)):
            number = numbers[found[row, 0]]
            if number and not seen[number]:
                counted.terms[filled] = number - 1
                filled += 1
            seen[number] += 1
        for place in range(counted.bounds[document], filled):
            counted.counts[place], seen[counted.terms[place] + 1] = seen[counted.terms[place] + 1], 0
        counted.bounds[document + 1] = filled


@kernel
def _best(
    counted: Counts, by_count: Numbers, weights: NDArray[np.int16], sums: Positions, topics: Numbers
) -> None:
    for document in range(len(topics)):
        sums[:] = 0
        for place in range(counted.bounds[document], counted.bounds[document + 1]):
            row, times = counted.terms[place], by_count[min(counted.counts[place], len(by_count) - 1)]
            for topic in range(len(sums)):
                sums[topic] += times * weights[row, topic]
        best = 0
        for topic in range(len(sums)):
            best = topic if sums[topic] > sums[best] else best
        topics[document] = best
