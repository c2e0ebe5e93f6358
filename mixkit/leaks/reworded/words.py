"""Cut text into the words that a rewording tends to keep: stems and numbers, each as a 32-bit hash.

Characters are decoded and folded as for copies. A stem is a word's first five symbols, less a plural `s`.
`1,200.50`, `1200.5` and, in English, `twenty-five` and `25` are the same number. Each ideograph is a word.
"""

from itertools import count
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixkit.corpus.batch import Bytes, Positions
from mixkit.jit import inline, kernel
from mixkit.leaks.match.alphabet import entities, symbol_table
from mixkit.leaks.match.normalize import _decode as decode
from mixkit.leaks.match.simd import classify, classify_wide, equal_bits, load, lowest_bit
from mixkit.leaks.reworded.english import NUMBER_WORDS, STOP_WORDS, TENS

Hashes = NDArray[np.uint32]

MIX = 0x1E3779B97F4A7C15
"""An odd multiplier that spreads a number over the top bits of a hash."""
NUMBER, SHORT = 1, 2
"""The low bits of a word's hash. A short word is a number up to 20, or a stem of up to three symbols."""

_TENS_BYTES = np.array([0, 0, *map(len, TENS)])
_LOWER_CASE = 0x2020202020202020
_PLURAL = int.from_bytes(b"\0\0\0ss", "little")
"""A word's key is its first eight symbols XOR this, so that a fourth or fifth `s` is as if it were absent."""
_STEM = (1 << 40) - 1
_KEY_MASKS = np.array([(1 << 8 * length) - 1 if length < 8 else -1 for length in range(65)])
_SLOT_BITS = 12
_BLOCK, _ROOM = 63, 72
"""So many bytes are classified at a time, where there is room to load a word from the last of them."""


def _known_words() -> tuple[int, NDArray[np.uint16], Positions, Positions, Positions]:
    """Find a multiplier that gives each known word's key a slot of its own.

    Also gives each slot's row in three small tables: the key of a stop word, the key of a number word, and
    that number.
    """
    words = [*STOP_WORDS, *ascii_lowercase, *NUMBER_WORDS]
    letters = np.array([int.from_bytes(word.encode()[:8], "little") for word in words])
    keys = (letters ^ _PLURAL) & _KEY_MASKS[[*map(len, words)]]
    tries = ((each, keys * each >> 64 - _SLOT_BITS) for each in count(MIX, MIX >> 12 << 1))
    multiplier, slots = next(each for each in tries if len(set(each[1].tolist())) == len(set(keys.tolist())))
    rows, first = np.zeros(1 << _SLOT_BITS, np.uint16), len(words) - len(NUMBER_WORDS)
    stops, numbers, values = np.zeros((3, len(words)), np.int64)
    rows[slots], stops[:first], numbers[first:] = range(len(words)), keys[:first], keys[first:]
    values[first:] = [*NUMBER_WORDS.values()]
    return multiplier, rows, stops, numbers, values


_SLOT_MIX, _ROWS, _STOP_KEYS, _NUMBER_KEYS, _NUMBER_VALUES = _known_words()


class Words(NamedTuple):
    """Document `i` has the words `bounds[i] : bounds[i + 1]`."""

    hashes: Hashes
    starts: Positions
    """The byte offset of each word."""
    bounds: Positions


def find_words(data: Bytes, offsets: Positions) -> Words:
    """Cut each document into hashed stems and numbers, without stop words."""
    room = len(data) + 1
    words = Words(np.empty(room, np.uint32), np.empty(room, np.int64), np.zeros(len(offsets), np.int64))
    _find_words(data, offsets, symbol_table(), entities(), words)
    return Words(words.hashes[: words.bounds[-1]], words.starts[: words.bounds[-1]], words.bounds)


@inline
def _times(first: int, second: int, plus: int) -> int:
    """Multiply and add, wrapping around. The compiler may assume that signed numbers never do."""
    return int(np.int64(np.uint64(first) * np.uint64(second) + np.uint64(plus)))


@inline
def _is_digit(data: Bytes, at: int, stop: int) -> bool:
    return at < stop and 48 <= data[np.uint64(at)] <= 57


@inline
def _number(data: Bytes, at: int, stop: int) -> tuple[int, int]:
    """Parse the number at `at`: a value that is the same however it is written, and where it ends."""
    value = 0
    while _is_digit(data, at, stop):
        value, at = _times(value, 10, data[at] - 48), at + 1
        if at + 3 < stop and data[at] == 44 and not _is_digit(data, at + 4, stop):
            at += (
                _is_digit(data, at + 1, stop) & _is_digit(data, at + 2, stop) & _is_digit(data, at + 3, stop)
            )
    if at < stop and data[at] == 46 and _is_digit(data, at + 1, stop):
        at, place = at + 1, MIX
        while _is_digit(data, at, stop):
            value, place, at = _times(place, data[at] - 48, value), _times(place, MIX, 0), at + 1
    return value, at


@inline
def _spell(data: Bytes, at: int, stop: int, table: Hashes, named: Positions) -> tuple[int, int, int]:
    """Decode the word at `at`: its first eight symbols, how many of those there are, and where to go on."""
    letters = length = 0
    while at < stop:
        run = lowest_bit(~classify(data, at)[0]) if length >= 8 and at + 16 <= stop else 0
        if run:  # the rest of a long word, such as DNA, is only skipped
            at += run
            continue
        point, end = decode(data, at, stop, named)
        entry = np.int64(table[point])
        alone = 0x3040 <= point < 0xA000  # Chinese and Japanese have no spaces
        if length and (alone or not (entry or 0x300 <= point < 0x370)):  # an accent stays in its word
            break
        if length < 8:
            letters |= int(entry & 0xFFFFFF) << 8 * length
        length, at = length + int(entry >> 24), end
        if alone or not length:
            break
    return letters, min(length, 8), at


@inline
def _after_tag(data: Bytes, at: int, stop: int, named: Positions) -> int:
    """Skip the `<` at `at`, and its tag. Short tags are most of a web page, so these are not parsed."""
    if at + 2 < stop and (data[at + 1] == 47 or 97 <= data[at + 1] | 32 <= 122):
        length = lowest_bit(equal_bits(data, at, np.uint8(62))) if at + 64 <= stop else 0
        while length < 64 and (at + length >= stop or data[at + length] != 62):
            length += 1
        if length < 64:
            return at + length + 1
    return decode(data, at, stop, named)[1]


@inline
def _number_hash(value: int) -> int:
    return _times(value, MIX, 0) >> 32 & ~3 | NUMBER | SHORT * (0 <= value <= 20)


@inline
def _add(out: Words, filled: int, hashed: int, start: int) -> int:
    out.hashes[np.uint64(filled)], out.starts[np.uint64(filled)] = hashed, start
    return filled + 1


@inline
def _key(letters: int, length: int) -> tuple[int, np.uint16]:
    """Make a word's key, and find the row of the one known word that it may be."""
    key = (letters ^ _PLURAL) & _KEY_MASKS[np.uint64(length)]
    return key, _ROWS[np.uint64(_times(key, _SLOT_MIX, 0)) >> np.uint64(64 - _SLOT_BITS)]


@inline
def _add_stem(out: Words, filled: int, key: int, row: np.uint16, start: int) -> int:
    """Add a word unless it is a stop word, and return how many words there now are."""
    stem = key & _STEM
    _add(out, filled, _times(stem, MIX, 0) >> 32 & ~3 | SHORT * (stem < 1 << 24), start)
    return filled + int(np.int64(_STOP_KEYS[row] != key))


@inline
def _add_word(out: Words, filled: int, letters: int, length: int, start: int) -> int:
    """Add a stem or a number in words, which joins the tens before it."""
    key, row = _key(letters, length)
    if _NUMBER_KEYS[row] != key:
        return _add_stem(out, filled, key, row, start)
    value = _NUMBER_VALUES[row]
    for tens in range(2, 10 if 0 < value < 10 and filled > out.bounds[-1] else 0):
        follows = start - out.starts[filled - 1] == _TENS_BYTES[tens] + 1
        if follows and out.hashes[filled - 1] == np.uint32(_number_hash(10 * tens)):
            return _add(out, filled - 1, _number_hash(10 * tens + value), out.starts[filled - 1])
    return _add(out, filled, _number_hash(value), start)


@kernel  # inlined, it would share the processor's registers with the rare cases
def _add_usual_words(
    data: Bytes, at: int, stop: int, hashes: Hashes, places: Positions, filled: int
) -> tuple[int, int]:
    """Add words of ASCII letters, up to anything else. Give its place, and how many words there now are."""
    out = Words(hashes, places, places)
    while at < stop and at + _ROOM <= len(data):
        plain, special, digits = classify_wide(data, at)
        starts, edge = plain & ~(plain << 1), -1 << min(stop - at, _BLOCK)
        unusual = special | starts & digits
        # A word may go on after its ASCII letters, unless a tag follows, and beyond the block.
        before = ((unusual | edge) - 1) & ~(unusual | edge)
        ends = plain << 1 & ~plain & (before | before + 1 & equal_bits(data, at, np.uint8(60)))
        while ends:
            first = lowest_bit(starts)
            key, row = _key(int(np.int64(load(data, at + first))) | _LOWER_CASE, lowest_bit(ends) - first)
            if _NUMBER_KEYS[row] == key:
                return at + first, filled
            filled = _add_stem(out, filled, key, row, at + first)
            starts, ends = starts & starts - 1, ends & ends - 1
        step = lowest_bit(starts | unusual | edge)
        at += step
        if unusual & ~edge or not step:
            break
    return at, filled


@kernel
def _find_words(data: Bytes, offsets: Positions, table: Hashes, named: Positions, out: Words) -> None:
    """Fill in `out`. Until the end, its last bound is the first word of the document at hand."""
    filled = 0
    for document in range(len(offsets) - 1):
        at, stop = offsets[document], offsets[document + 1]
        out.bounds[-1] = filled
        while at < stop:
            if data[np.uint64(at)] < 0x80 and data[np.uint64(at)] != 60:
                at, filled = _add_usual_words(data, at, stop, out.hashes, out.starts, filled)
                if at == stop:
                    break
            start = at
            if data[np.uint64(start)] == 60:
                at = _after_tag(data, start, stop, named)
            elif _is_digit(data, start, stop):
                value, at = _number(data, start, stop)
                filled = _add(out, filled, _number_hash(value), start)
            else:
                letters, length, at = _spell(data, start, stop, table, named)
                filled = _add_word(out, filled, letters, length, start) if length > 1 else filled
        out.bounds[document + 1] = filled
