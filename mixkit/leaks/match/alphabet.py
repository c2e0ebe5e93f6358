"""Map characters to the symbols that text is compared in: letters and digits, without case or accents.

A symbol is one byte and stands for about as much as a Latin letter, so one threshold serves every script:
a Cyrillic letter is one symbol, a kana two and an ideograph three.
"""

import functools
import string
import unicodedata
from html.entities import name2codepoint
from itertools import chain

import numpy as np
from numpy.typing import NDArray

_IDEOGRAPHS = range(0x3400, 0xA000)
_HANGUL = range(0xAC00, 0xD7A4)
_AFTER_PRIVATE_USE = range(0xF900, 0x10000)
_KANA = range(0x3040, 0x3100)
_NOT_SYMBOLS = bytes(set(range(128)) - set((string.ascii_letters + string.digits).encode()))


def _symbols(character: str) -> bytes:
    symbols = bytearray()
    for part in unicodedata.normalize("NFKD", character).upper().casefold():
        point, category = ord(part), unicodedata.category(part)
        if category == "Nd":
            symbols += b"%d" % unicodedata.digit(part)
        elif category[0] in "LM" and not unicodedata.combining(part):
            width = 3 if point in _IDEOGRAPHS else 2 if point in _KANA else 1
            symbols += part.encode() if point < 128 else bytes(_non_ascii(point)[:width])
    return bytes(symbols)


def _non_ascii(point: int) -> tuple[int, int, int]:
    return 128 | point & 127, 128 | point >> 7 & 127, 128 | point % 127


@functools.cache
def symbol_table() -> NDArray[np.uint32]:
    """Tabulate each code point below 65,536: up to three symbols in the low bytes, their number on top.

    No entry is longer than the character's UTF-8, so normalising never makes text longer.
    """
    table = np.zeros((0x10000, 4), np.uint8)
    for block in (_IDEOGRAPHS, _HANGUL):  # too many to look up one by one
        points = np.arange(block.start, block.stop)
        if block is _HANGUL:  # the same letters as NFKD gives
            syllable = points - block.start
            letters = (0x1100 + syllable // 588, 0x1161 + syllable // 28 % 21, 0x11A7 + syllable % 28)
            table[points, :3] = np.stack(letters, axis=1) & 127 | 128
            table[points, 3] = 2 + (syllable % 28 > 0)
        else:
            table[points, :3] = np.stack(_non_ascii(points), axis=1)  # type: ignore[arg-type]
            table[points, 3] = 3
    rows = table.ravel().data
    for point in chain(range(_IDEOGRAPHS.start), range(_IDEOGRAPHS.stop, _HANGUL.start), _AFTER_PRIVATE_USE):
        if symbols := _symbols(chr(point))[: len(chr(point).encode())]:
            rows[4 * point : 4 * point + 4] = symbols.ljust(3, b"\0") + bytes([len(symbols)])
    return table.view(np.uint32).ravel()


@functools.cache
def entities() -> NDArray[np.int64]:
    """Tabulate HTML's named characters: a row of names, as rising numbers, and a row of code points."""
    named = {int.from_bytes(name.lower().encode()): point for name, point in name2codepoint.items()}
    return np.array(list(zip(*sorted(named.items()), strict=True)), np.int64)


def count_symbols(text: str) -> int:
    """Count the symbols of a text, without decoding its escapes or markup."""
    if text.isascii():
        return len(text.encode().translate(None, _NOT_SYMBOLS))
    points = np.frombuffer(text.encode("utf-16-le", "replace"), np.uint16)
    return int((symbol_table()[points] >> 24).sum())
