"""Decode the ids of a byte-level tokenizer by copying each token's bytes from a table."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mixkit.corpus.batch import Bytes, Positions, Strings, joined
from mixkit.corpus.formats.utf8 import LEAD, is_utf8
from mixkit.jit import kernel

_HEAD = 16
"""So many bytes are copied for each token at once, whatever its length."""
_USUAL_BYTES = 6


class TokenBytes:
    """The bytes of each id, in the order of the ids."""

    def __init__(self, tokens: Sequence[bytes]) -> None:
        self._data, self._starts = joined(tokens)
        self._sizes = np.diff(self._starts).astype(np.uint32)
        heads = bytearray().join(token[:_HEAD].ljust(_HEAD) for token in tokens)
        self._heads = np.frombuffer(heads, np.uint64)

    def decode(self, ids: NDArray[Any], offsets: Positions) -> Strings:
        """Decode as `Tokenizer.decode` does."""
        room, ends = _USUAL_BYTES * len(ids), np.zeros(len(offsets), np.int64)
        while True:
            out = np.empty(LEAD + room + _HEAD + 1, np.uint8)
            out[:LEAD] = 0
            if _copy(
                ids,
                offsets,
                self._sizes,
                self._heads,
                self._starts,
                self._data,
                _words(out[LEAD:]),
                out[LEAD:],
                ends,
            ):
                break
            room = int(self._sizes[ids].sum()) + len(offsets)
        text = out[LEAD : LEAD + ends[-1]]
        if is_utf8(out, LEAD, LEAD + len(text)):
            return Strings(text, ends)
        # A shard may begin or end in the middle of a character.
        return joined([str(text.data[a:b], "utf-8", "replace").encode() for a, b in pairwise(ends.tolist())])


def _words(data: Bytes) -> NDArray[np.uint64]:
    """View the eight bytes that start at each position as one number."""
    return np.ndarray((len(data) - 7,), "<u8", data.data, strides=(1,))


@kernel
def _copy(
    ids: NDArray[Any],
    offsets: Positions,
    sizes: NDArray[np.uint32],
    heads: NDArray[np.uint64],
    starts: Positions,
    data: Bytes,
    words: NDArray[np.uint64],
    out: Bytes,
    ends: Positions,
) -> bool:
    """Fill `out`, of which `words` is a view. False if it is too small."""
    at, room, one, head = np.uint64(0), np.uint64(len(out) - _HEAD), np.uint64(1), np.uint64(_HEAD)
    for document in range(len(offsets) - 1):
        i, stop = np.uint64(offsets[document]), np.uint64(offsets[document + 1])
        while i < stop:
            token = size = np.uint64(0)
            while i < stop and size <= head and at < room:  # with long tokens in it, it takes twice as long
                token = np.uint64(ids[i])
                size, first, second = (
                    np.uint64(sizes[token]),
                    heads[token + token],
                    heads[token + token + one],
                )
                words[at], words[at + np.uint64(8)] = first, second
                at, i = at + size, i + one
            if at >= room:
                return False
            for k in range(_HEAD, np.int64(size)):
                out[np.int64(at - size) + k] = data[starts[token] + k]
        if at > ends[document]:
            out[at] = ord("\n")
            at += one
        ends[document + 1] = at
    return True
