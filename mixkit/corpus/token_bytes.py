"""Decode the ids of a byte-level tokenizer by copying each token's bytes from a table."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mixkit.corpus.batch import Bytes, Positions, Strings, joined
from mixkit.corpus.formats.utf8 import LEAD, is_utf8
from mixkit.jit import kernel

_SPARE = 16
"""Each token is copied as two words at least, so the table and the output end in so many spare bytes."""


class TokenBytes:
    """The bytes of each id, in the order of the ids."""

    def __init__(self, tokens: Sequence[bytes]) -> None:
        self._starts = np.cumsum([0, *map(len, tokens)]).astype(np.uint32)
        self._words = _words(np.frombuffer(bytearray().join([*tokens, bytes(_SPARE)]), np.uint8))

    def decode(self, ids: NDArray[Any], offsets: Positions) -> Strings:
        """Decode as `Tokenizer.decode` does."""
        out = np.empty(LEAD + _size(ids, self._starts) + len(offsets) + _SPARE, np.uint8)
        out[:LEAD], ends = 0, np.zeros(len(offsets), np.int64)
        _copy(ids, offsets, self._starts, self._words, _words(out[LEAD:]), ends)
        text = out[LEAD : LEAD + ends[-1]]
        if is_utf8(out, LEAD, LEAD + len(text)):
            return Strings(text, ends)
        # A shard may begin or end in the middle of a character.
        return joined([str(text.data[a:b], "utf-8", "replace").encode() for a, b in pairwise(ends.tolist())])


def _words(data: Bytes) -> NDArray[np.uint64]:
    """View the eight bytes that start at each position as one number."""
    return np.ndarray((len(data) - 7,), "<u8", data.data, strides=(1,))


@kernel
def _size(ids: NDArray[Any], starts: NDArray[np.uint32]) -> int:
    size = 0
    for token in ids:
        size += np.int64(starts[np.uint64(token + 1)] - starts[np.uint64(token)])  # type: ignore[assignment]
    return size


@kernel
def _copy(
    ids: NDArray[Any],
    offsets: Positions,
    starts: NDArray[np.uint32],
    table: NDArray[np.uint64],
    out: NDArray[np.uint64],
    ends: Positions,
) -> None:
    at, word = np.uint64(0), np.uint64(8)
    for document in range(len(offsets) - 1):
        for i in range(offsets[document], offsets[document + 1]):
            token = np.uint64(ids[np.uint64(i)])
            start = np.uint64(starts[token])
            size = np.uint64(starts[token + np.uint64(1)]) - start
            out[at], out[at + word] = table[start], table[start + word]
            done = word + word
            while done < size:
                out[at + done] = table[start + done]
                done += word
            at += size
        if at > ends[document]:
            out[at] = ord("\n")
            at += np.uint64(1)
        ends[document + 1] = at
