"""Text to symbols, so that an item reads the same however it was wrapped, cased, quoted or escaped.

JSON escapes and HTML entities are decoded at any depth, and formatting tags are dropped. Eval text goes
through the same steps, so what they lose (the `t` of LaTeX's `\\times`) is lost on both sides.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mixkit.corpus.batch import Bytes, Positions
from mixkit.jit import inline, kernel
from mixkit.leaks.match.alphabet import entities, spellings
from mixkit.leaks.match.simd import classify, count_bits, pick, store

MARGIN = 64
"""Symbol arrays have this many zeros at each end, so that kernels can read whole words there."""

_ORDERS = np.array(
    [sorted(range(16), key=lambda k: not kept << half >> k & 1) for half in (0, 8) for kept in range(256)],
    np.uint8,
).ravel()
"""For each half of a block of 16 bytes and each set of its bytes, an order that puts those first."""
_AMP = int.from_bytes(b"amp")
_CLASS, _HREF, _STYLE = (int.from_bytes(name) for name in (b"class", b"href", b"style"))
_LONGEST_TAG = 160


@dataclass(frozen=True)
class Folded:
    """Document `i` of `data` folds to `symbols[bounds[i] : bounds[i + 1]]`."""

    data: Bytes
    offsets: Positions
    symbols: Bytes
    bounds: Positions

    def origins(self, starts: Positions, stops: Positions) -> tuple[Positions, Positions]:
        """Where in `data` these stretches of symbols came from."""
        wanted, places = np.unique(np.concatenate([starts, stops - 1]), return_inverse=True)
        documents = np.searchsorted(self.bounds, wanted, "right") - 1
        found = np.empty((2, len(wanted)), np.int64)
        _locate(self.data, self.offsets, self.bounds, spellings(), entities(), wanted, documents, found)
        return found[0, places[: len(starts)]], found[1, places[len(starts) :]]


def fold(data: Bytes, offsets: Positions) -> Folded:
    symbols, bounds = np.empty(len(data) + 2 * MARGIN, np.uint8), np.empty(len(offsets), np.int64)
    _fold(data, offsets, spellings(), entities(), symbols, bounds)
    symbols[:MARGIN] = symbols[bounds[-1] : bounds[-1] + MARGIN] = 0
    return Folded(data, offsets, symbols[: bounds[-1] + MARGIN], bounds)


def fold_texts(texts: list[bytes]) -> Folded:
    offsets = np.cumsum([0, *map(len, texts)], dtype=np.int64)
    return fold(np.frombuffer(bytearray().join(texts), np.uint8), offsets)


@inline
def _number(data: Bytes, at: int, stop: int, base: int) -> tuple[int, int]:
    """The value of the digits from `at`, and where they end."""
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
    """Up to eight letters and digits from `at`, in lower case as one number, and where they end."""
    name, stop = 0, min(stop, at + 8)
    while at < stop and (97 <= data[at] | 32 <= 122 or (name and 48 <= data[at] <= 57)):
        name, at = name << 8 | data[at] | 32, at + 1
    return name, at


@inline
def _entity(data: Bytes, at: int, stop: int, named: Positions) -> tuple[int, int]:
    """What follows an `&`: its code point, and where it ends."""
    name, end = _name(data, at, stop)
    while name == _AMP and end < stop and data[end] == 59:
        at = end + 1
        name, end = _name(data, at, stop)
    point = 0
    if name:
        low, high = 0, named.shape[1] - 1
        while low < high:
            middle = (low + high) >> 1
            low, high = (middle + 1, high) if named[0, middle] < name else (low, middle)
        point = named[1, low] if named[0, low] == name else 0
    elif at + 1 < stop and data[at] == 35:
        hexadecimal = data[at + 1] | 32 == 120
        point, end = _number(data, at + 1 + hexadecimal, min(stop, at + 9), 16 if hexadecimal else 10)
    return (point, end + 1) if at < end < stop and data[end] == 59 else (0, at)


@inline
def _after_tag(data: Bytes, at: int, stop: int) -> int:
    """Where the formatting tag ends whose `<` is just before `at`, or `at` if it is none."""
    name, end = _name(data, at + (at < stop and data[at] == 47), stop)
    if not name:
        return at
    while end < stop and (data[end] <= 32 or data[end] == 47):
        end += 1
    attribute, after = _name(data, end, stop)
    if attribute in (_CLASS, _HREF, _STYLE) and after < stop and data[after] == 61:
        end, stop = after, min(stop, at + _LONGEST_TAG)
        while end < stop and data[end] | 2 != 62:  # neither < nor >
            end += 1
    return end + 1 if end < stop and data[end] == 62 else at


@inline
def _decode(data: Bytes, at: int, stop: int, named: Positions) -> tuple[int, int]:
    """The code point at `at`, or 0 for what has no symbols, and where the next one starts."""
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
def _fold(
    data: Bytes,
    offsets: Positions,
    table: NDArray[np.uint32],
    named: Positions,
    out: Bytes,
    bounds: Positions,
) -> None:
    """Sixteen bytes at a time, up to the first that needs decoding."""
    filled = bounds[0] = MARGIN
    for document in range(len(offsets) - 1):
        at, stop = offsets[document], offsets[document + 1]
        while at < stop:
            if at + 16 <= stop:
                plain, special = classify(data, at)
                before = (special - 1) & ~special
                low, high = plain & before & 255, (plain & before) >> 8
                pick(data, at, _ORDERS, 16 * low, out, filled)
                filled += count_bits(low)
                pick(data, at, _ORDERS, 16 * (256 + high), out, filled)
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
    data: Bytes,
    offsets: Positions,
    bounds: Positions,
    table: NDArray[np.uint32],
    named: Positions,
    wanted: Positions,
    documents: Positions,
    found: Positions,
) -> None:
    """Walk the documents again, to the start and end of the character behind each wanted symbol."""
    start = at = filled = 0
    for k in range(len(wanted)):
        document = documents[k]
        if k == 0 or document != documents[k - 1]:
            at, filled = offsets[document], bounds[document]
        while filled <= wanted[k]:
            start = at
            point, at = _decode(data, at, offsets[document + 1], named)
            filled += table[point] >> 24
        found[0, k], found[1, k] = start, at
