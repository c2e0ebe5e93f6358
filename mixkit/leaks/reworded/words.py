"""Cut text into the words that a rewording tends to keep: stems and numbers, each as a 32-bit hash.

Characters are decoded and folded as for copies. A stem is a word's first five symbols, less a plural `s`.
`1,200.50`, `1200.5` and, in English, `twenty-five` and `25` are the same number. Each ideograph is a word.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixkit.corpus.batch import Bytes, Positions, Strings
from mixkit.jit import inline, kernel
from mixkit.leaks.match.alphabet import entities, symbol_table
from mixkit.leaks.match.normalize import _decode as decode
from mixkit.leaks.match.simd import classify, count_bits, load, reverse_bits
from mixkit.leaks.reworded.english import NUMBER_WORDS, STOP_WORDS, TENS

Hashes = NDArray[np.uint32]

MIX = 0x1E3779B97F4A7C15
"""An odd multiplier that spreads a number over the top bits of a hash."""
NUMBER, SHORT = 1, 2
"""The low bits of a word's hash. A short word is a number up to 20, or a stem of up to three symbols."""
_TENS_BYTES = (0, 0, *map(len, TENS))
_STEM = (1 << 40) - 1
_LOWER_CASE = 0x2020202020202020
_SLOT_BITS = 12
_STOP, _ORDINARY = -1, -2


class Words(NamedTuple):
    """Document `i` has the words `bounds[i] : bounds[i + 1]`."""

    hashes: Hashes
    starts: Positions
    """The byte offset of each word."""
    bounds: Positions


def pack(texts: Sequence[bytes]) -> Strings:
    return Strings(np.frombuffer(bytearray().join(texts), np.uint8), np.cumsum([0, *map(len, texts)]))


def find_words(data: Bytes, offsets: Positions) -> Words:
    room = len(data) + 1
    words = Words(np.empty(room, np.uint32), np.empty(room, np.int64), np.zeros(len(offsets), np.int64))
    _find_words(data, offsets, symbol_table(), entities(), _known_words(), words)
    return Words(words.hashes[: words.bounds[-1]], words.starts[: words.bounds[-1]], words.bounds)


@functools.cache
def _known_words() -> Positions:
    """A hash table, with linear probing, of a word's first eight letters and its number or `_STOP`."""
    table = np.full((1 << _SLOT_BITS, 2), (0, _ORDINARY), np.int64)
    for word, value in (dict.fromkeys(STOP_WORDS, _STOP) | NUMBER_WORDS).items():
        letters = int.from_bytes(word.encode()[:8], "little")
        slot = letters * MIX >> 64 - _SLOT_BITS & len(table) - 1
        while table[slot, 0]:
            slot = (slot + 1) % len(table)
        table[slot] = letters, value
    return table


@inline
def _look_up(known: Positions, letters: int) -> int:
    slot = letters * MIX >> 64 - _SLOT_BITS & (1 << _SLOT_BITS) - 1
    while min(np.uint64(known[slot, 0]), np.uint64(known[slot, 0] ^ letters)):  # another word's slot
        slot = slot + 1 & (1 << _SLOT_BITS) - 1
    return known[slot, 1]  # type: ignore[no-any-return]


@inline
def lowest_bit(bits: int) -> int:
    return count_bits((bits - 1) & ~bits)  # type: ignore[no-any-return]


@inline
def _is_digit(data: Bytes, at: int, stop: int) -> bool:
    return at < stop and 48 <= data[at] <= 57


@inline
def _number(data: Bytes, at: int, stop: int) -> tuple[int, int]:
    """Parse the number at `at`: a value that is the same however it is written, and where it ends."""
    value = 0
    while _is_digit(data, at, stop):
        value, at = value * 10 + data[at] - 48, at + 1
        if at + 3 < stop and data[at] == 44 and not _is_digit(data, at + 4, stop):
            at += (
                _is_digit(data, at + 1, stop) & _is_digit(data, at + 2, stop) & _is_digit(data, at + 3, stop)
            )
    if _is_digit(data, at + 1, stop) and data[at] == 46:
        at, place = at + 1, MIX
        while _is_digit(data, at, stop):
            value, place, at = value + place * (data[at] - 48), place * MIX, at + 1
    return value, at


@inline
def _spell(
    data: Bytes, at: int, stop: int, table: NDArray[np.uint32], named: Positions
) -> tuple[int, int, int]:
    """Decode the word at `at`: its first eight symbols, how many it has, and where to go on."""
    letters = length = 0
    while at < stop:
        run = lowest_bit(~classify(data, at)[0]) if length >= 8 and at + 16 <= stop else 0
        if run:
            at += run  # the rest of a long word, such as DNA, is only skipped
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
    return letters, length, at


@inline
def _ascii_words(data: Bytes, at: int) -> tuple[int, int, int]:
    """Find the whole ASCII words in the 64 bytes from `at`, up to the first character that needs decoding.

    Returns a bit for each letter or digit, a bit for each word's start, and how many bytes that settles.
    """
    plain = special = 0
    for shift in (0, 16, 32, 48):
        plain_here, special_here = classify(data, at + shift)
        plain, special = plain | plain_here << shift, special | special_here << shift
    settled = lowest_bit(special | 1 << 63)
    if data[at + settled] != 60:  # the last word may go on, unless a `<` ends it
        settled -= lowest_bit(~reverse_bits(plain << 1 << 63 - settled))
    return plain, plain & ~(plain << 1) & ~(-1 << settled), settled


@inline
def _number_hash(value: int) -> int:
    return value * MIX >> 32 & ~3 | NUMBER | SHORT * (0 <= value <= 20)


@inline
def _stem_hash(letters: int, length: int) -> int:
    last = 8 * max(min(length, 6) - 1, 3)
    stem = (letters ^ (letters >> last == 115) * 115 << last) & _STEM
    return stem * MIX >> 32 & ~3 | SHORT * (stem < 1 << 24)


@inline
def _add(out: Words, filled: int, hashed: int, start: int) -> None:
    out.hashes[np.uint64(filled)], out.starts[np.uint64(filled)] = hashed, start


@inline
def _add_word(out: Words, filled: int, known: Positions, letters: int, length: int, start: int) -> int:
    """Add a word unless it is a stop word or one letter, and return how many words there now are."""
    value = _look_up(known, letters)
    _add(out, filled, _stem_hash(letters, length), start)
    if value >= 0:
        for tens in range(2, 10):
            near = filled > out.bounds[-1] and start - out.starts[filled - 1] == _TENS_BYTES[tens] + 1
            if near and 0 < value < 10 and out.hashes[filled - 1] == np.uint32(_number_hash(10 * tens)):
                value, start, filled = 10 * tens + value, out.starts[filled - 1], filled - 1
        _add(out, filled, _number_hash(value), start)
    return filled + ((value != _STOP) & (length > 1))


@kernel
def _find_words(
    data: Bytes, offsets: Positions, table: NDArray[np.uint32], named: Positions, known: Positions, out: Words
) -> None:
    """Fill in `out`. Until the end, its last bound is the first word of the document at hand."""
    filled = 0
    for document in range(len(offsets) - 1):
        at, stop = offsets[document], offsets[document + 1]
        out.bounds[-1] = filled
        while at < stop:
            settled = 0
            if at + 72 <= stop and data[at] < 0x80:
                plain, firsts, settled = _ascii_words(data, at)
                while firsts:
                    first = lowest_bit(firsts)
                    length, letters = lowest_bit(~(plain >> first)), int(np.int64(load(data, at + first)))
                    if not letters & 64:  # a number, which may run on past a comma or a point
                        settled = first
                        break
                    letters = (letters | _LOWER_CASE) & ~(-256 << 8 * min(length, 8) - 8)
                    filled = _add_word(out, filled, known, letters, length, at + first)
                    firsts &= firsts - 1
                at += settled
            start = at
            if _is_digit(data, at, stop):
                value, at = _number(data, at, stop)
                _add(out, filled, _number_hash(value), start)
                filled += 1
            elif data[at] == 60:
                at = decode(data, at, stop, named)[1]
            elif not settled:
                letters, length, at = _spell(data, at, stop, table, named)
                if length:
                    filled = _add_word(out, filled, known, letters, length, start)
        out.bounds[document + 1] = filled
