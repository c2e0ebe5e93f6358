"""Check that bytes are UTF-8, without decoding them."""

import numpy as np

from mixkit.corpus.batch import Bytes
from mixkit.jit import inline, kernel

LEAD = 3
"""ASCII bytes that `is_utf8` needs before the text."""

_STRETCH = 1024


@kernel
def is_utf8(data: Bytes, start: int, stop: int) -> bool:
    """Say whether `data[start:stop]` is valid. It must be preceded by three ASCII bytes and end in one.

    Stretches of ASCII are passed over. Neither loop has a branch, so the compiler does many bytes at a time.
    """
    for first in range(start, stop, _STRETCH):
        last, bits = min(first + _STRETCH, stop), np.uint8(0)
        for i in range(first, last):
            bits = np.uint8(bits | data[np.uint64(i)])
        if (bits | data[np.uint64(first - 1)]) >= 0x80 and not _is_well_formed(data, first, last):
            return False
    return True


@inline
def _is_well_formed(data: Bytes, start: int, stop: int) -> bool:
    """Judge each byte by the three before it."""
    bad = np.uint8(0)
    for i in range(start, stop):
        byte, first = data[np.uint64(i)], data[np.uint64(i - 1)]
        follows = (first >= 0xC0) | (data[np.uint64(i - 2)] >= 0xE0) | (data[np.uint64(i - 3)] >= 0xF0)
        wrong = (follows != ((byte >= 0x80) & (byte < 0xC0))) | (byte > 0xF4) | (byte | 1 == 0xC1)
        wrong |= ((first == 0xE0) & (byte < 0xA0)) | ((first == 0xED) & (byte >= 0xA0))
        wrong |= ((first == 0xF0) & (byte < 0x90)) | ((first == 0xF4) & (byte >= 0x90))
        bad = np.uint8(bad | np.uint8(wrong))
    return bool(bad == 0)
