"""Normalise text to symbols, so that an item reads the same however it was wrapped, cased or escaped.

JSON and byte escapes and HTML entities are decoded at any depth, and formatting tags are dropped. Eval text
goes through the same steps, so what they lose (the `t` of LaTeX's `\\times`) is lost on both sides.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixkit.corpus.batch import Bytes, Positions
from mixkit.jit import inline, kernel
from mixkit.leaks.match.alphabet import entities, symbol_table
from mixkit.leaks.match.simd import classify, count_bits, shuffle_lower, store

MARGIN = 64
"""Symbol arrays have this many zeros at each end, so that kernels can read whole words there."""

_SHUFFLES = np.array(
    [sorted(range(16), key=lambda k: not kept << half >> k & 1) for half in (0, 8) for kept in range(256)],
    np.uint8,
).ravel()
"""For each half of a block of 16 bytes and each set of its bytes, an order that puts those first."""
_AMP = int.from_bytes(b"amp")
_CLASS, _HREF, _STYLE = (int.from_bytes(name) for name in (b"class", b"href", b"style"))
_LONGEST_TAG = 160
_SPACES_OF_TEXT = 4
"""A tag is kept if an attribute such as `title` holds so many spaces."""


class Normalized(NamedTuple):
    """Documents and their symbols. Document `i` of `data` became `symbols[bounds[i] : bounds[i + 1]]`."""

    data: Bytes
    offsets: Positions
    symbols: Bytes
    bounds: Positions

    def byte_spans(self, starts: Positions, stops: Positions) -> tuple[Positions, Positions]:
        """Find where in `data` these ranges of symbols came from."""
        wanted, places = np.unique(np.concatenate([starts, stops - 1]), return_inverse=True)
        found = np.empty((2, len(wanted)), np.int64)
        _locate(self, symbol_table(), entities(), wanted, found)
        return found[0, places[: len(starts)]], found[1, places[len(starts) :]]


def normalize(data: Bytes, offsets: Positions) -> Normalized:
    """Turn each document into its symbols."""
    symbols, bounds = np.empty(len(data) + 2 * MARGIN, np.uint8), np.empty(len(offsets), np.int64)
    _normalize(Normalized(data, offsets, symbols, bounds), symbol_table(), entities())
    symbols[:MARGIN] = symbols[bounds[-1] : bounds[-1] + MARGIN] = 0
    return Normalized(data, offsets, symbols[: bounds[-1] + MARGIN], bounds)


def normalize_texts(texts: list[bytes]) -> Normalized:
    """Turn each of these texts into its symbols."""
    offsets = np.cumsum([0, *map(len, texts)], dtype=np.int64)
    return normalize(np.frombuffer(bytearray().join(texts), np.uint8), offsets)


@inline
def _number(data: Bytes, at: int, stop: int, base: int) -> tuple[int, int]:
    """Parse the digits from `at`: their value, and where they end."""
    value = 0
    while at < stop:
        byte = np.int64(data[at])
        digit = byte - 48 if 48 <= byte <= 57 else (byte | 32) - 87 if (byte | 32) >= 97 else 99
        if digit >= base:
            break
        value, at = value * base + int(digit), at + 1
    return value, at


@inline
def _name(data: Bytes, at: int, stop: int) -> tuple[int, int]:
    """Parse up to eight letters and digits from `at`: one number for their lower case, and their end."""
    name, stop = 0, min(stop, at + 8)
    while at < stop and (97 <= data[at] | 32 <= 122 or (name and 48 <= data[at] <= 57)):
        name, at = name << 8 | data[at] | 32, at + 1
    return name, at


@inline
def _entity(data: Bytes, at: int, stop: int, named: Positions) -> tuple[int, int]:
    """Parse the HTML entity after an `&`: its code point, and where it ends."""
    name, end = _name(data, at, stop)
    while name == _AMP and end < stop and data[end] == 59:
        at = end + 1
        name, end = _name(data, at, stop)
    point = 0
    if name:
        row = min(int(np.searchsorted(named[0], name)), named.shape[1] - 1)
        point = named[1, row] if named[0, row] == name else 0
    elif at + 1 < stop and data[at] == 35:
        hexadecimal = data[at + 1] | 32 == 120
        point, end = _number(data, at + 1 + hexadecimal, min(stop, at + 9), 16 if hexadecimal else 10)
    return (point, end + 1) if at < end < stop and data[end] == 59 else (0, at)


@kernel  # rare, and inlining it slows the common path
def _holds_text(data: Bytes, start: int, stop: int) -> bool:
    """Whether these attributes of a tag have one of several words, other than `class` or `style`."""
    spaces = -1
    for at in range(start, stop):
        if data[at] == 61:
            spaces = -1 if _name(data, at - 5, at)[0] in (_CLASS, _STYLE) else 0
        spaces += spaces >= 0 and data[at] == 32
        if spaces >= _SPACES_OF_TEXT:
            return True
    return False


@inline
def _after_tag(data: Bytes, at: int, stop: int) -> int:
    """Skip the formatting tag whose `<` is just before `at`, if it is one."""
    name, end = _name(data, at + (at < stop and data[at] == 47), stop)
    if not name:
        return at
    while end < stop and (data[end] <= 32 or data[end] == 47):
        end += 1
    attribute, after = _name(data, end, stop)
    if attribute in (_CLASS, _HREF, _STYLE) and after < stop and data[after] == 61:
        end, stop = after, min(stop, at + _LONGEST_TAG)
        spaces = 0
        while end < stop and data[end] | 2 != 62:  # neither < nor >
            spaces, end = spaces + (data[end] == 32), end + 1
        if spaces >= _SPACES_OF_TEXT and _holds_text(data, after + 1, end):
            return at
    return end + 1 if end < stop and data[end] == 62 else at


@inline
def _escaped_byte(data: Bytes, at: int, stop: int) -> tuple[int, int]:
    """Parse `xNN` behind any backslashes: its value, or -1, and where it ends."""
    while at < stop and data[at] == 92:
        at += 1
    value, end = _number(data, at + 1, min(stop, at + 3), 16)
    return value if end == at + 3 and data[at] | 32 == 120 else -1, end


@kernel  # rare, as above
def _escaped_bytes(data: Bytes, at: int, stop: int) -> tuple[int, int]:
    """Decode a character that is written as its bytes, such as `\\xc3\\xa9`. A lone byte is Latin-1."""
    lead, after = _escaped_byte(data, at, stop)
    if lead < 0:
        return 0, at
    more = (lead >= 0xC2) + (lead >= 0xE0) + (lead >= 0xF0)
    point, end = lead & 63 >> more, after
    for _ in range(more):
        byte, end = _escaped_byte(data, end, stop) if end < stop and data[end] == 92 else (-1, end)
        if byte >> 6 != 2:
            return lead, after
        point = point << 6 | byte & 63
    return point if more else lead, end


@inline
def _decode(data: Bytes, at: int, stop: int, named: Positions) -> tuple[int, int]:
    """Decode the character at `at`: its code point, or 0 if it has no symbols, and where it ends."""
    byte, at = np.int64(data[at]), at + 1
    point = int(byte)
    if byte >= 0x80:
        point = 0
        if byte >= 0xC2 and at < stop and data[at] >> 6 == 2:
            if byte < 0xE0:
                point, at = (byte & 31) << 6 | data[at] & 63, at + 1
            elif byte < 0xF0 and at + 1 < stop and data[at + 1] >> 6 == 2:
                point, at = (byte & 15) << 12 | (data[at] & 63) << 6 | data[at + 1] & 63, at + 2
    elif byte == 92 and at < stop:
        letter = data[at] | 32
        if letter in (110, 114, 116):  # \n, \r, \t
            at += 1
        elif letter == 120:
            point, at = _escaped_bytes(data, at, stop)
        elif letter == 117:
            value, end = _number(data, at + 1, min(stop, at + 5), 16)
            if end == at + 5:
                point, at = value, end
    elif byte == 38:
        point, at = _entity(data, at, stop, named)
    elif byte == 60:
        at = _after_tag(data, at, stop)
    return point if point < 0x10000 else 0, at


@kernel
def _normalize(text: Normalized, table: NDArray[np.uint32], named: Positions) -> None:
    """Fill in the symbols and bounds: sixteen bytes at a time, up to the first that needs decoding."""
    data, offsets, out, bounds = text
    filled = bounds[0] = MARGIN
    for document in range(len(offsets) - 1):
        at, stop = offsets[document], offsets[document + 1]
        while at < stop:
            if at + 16 <= stop:
                plain, special, _ = classify(data, at)
                before = (special - 1) & ~special
                low, high = plain & before & 255, (plain & before) >> 8
                shuffle_lower(data, at, _SHUFFLES, 16 * low, out, filled)
                filled += count_bits(low)
                shuffle_lower(data, at, _SHUFFLES, 16 * (256 + high), out, filled)
                filled += count_bits(high)
                if not special:
                    at += 16
                    continue
                at += count_bits(before)
            while True:
                point, at = _decode(data, at, stop, named)
                store(out, filled, table[point])
                filled += table[point] >> 24
                if at >= stop or data[at] < 0x80:
                    break
        bounds[document + 1] = filled


@kernel
def _locate(
    text: Normalized, table: NDArray[np.uint32], named: Positions, wanted: Positions, found: Positions
) -> None:
    """Walk the documents again, to the start and end of the character behind each wanted symbol."""
    start = at = filled = 0
    document = -1
    for k in range(len(wanted)):
        while text.bounds[document + 1] <= wanted[k]:
            document += 1
            at, filled = text.offsets[document], text.bounds[document]
        while filled <= wanted[k]:
            start = at
            point, at = _decode(text.data, at, text.offsets[document + 1], named)
            filled += table[point] >> 24
        found[0, k], found[1, k] = start, at
