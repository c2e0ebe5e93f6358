"""Match a chain: short parts of an item, each unchanged and in order, with a few words between them."""

from mixkit.corpus.batch import Bytes
from mixkit.jit import inline
from mixkit.leaks.index.shingles import JOINT

_GAP, _NARROW_GAP = 26, 13
"""How many symbols may stand between two parts: "The correct answer is (B)", or "The answer is"."""
_SHORT_CHAIN, _SHORT_PART = 28, 3
"""A chain or a part below these sizes could be met by chance, and gets the narrow gap."""


@inline
def follow_chain(
    text: Bytes,
    first: int,
    last: int,
    symbols: Bytes,
    flags: Bytes,
    start: int,
    stop: int,
    seed: int,
    lag: int,
) -> tuple[int, int]:
    """Find the span of `text[first:last]` that holds the chain `symbols[start:stop]`, or an empty one.

    The chain's symbol `seed` is known to lie at `seed + lag` in the text.
    """
    while seed > start and not flags[seed] & JOINT:
        seed -= 1
    left = right = seed + lag
    for step in (1, -1):
        edge = seed
        while edge != (stop if step > 0 else start):
            other = edge + step
            while start < other < stop and not flags[other] & JOINT:
                other += step
            size, place = abs(other - edge), min(edge, other)
            gap = _NARROW_GAP if stop - start < _SHORT_CHAIN or size < _SHORT_PART else _GAP
            at = right if step > 0 else left - size
            at = _find(text, first, last, at, step, 0 if place == seed else gap, symbols, place, size)
            if at < 0:
                return 0, 0
            left, right, edge = min(left, at), max(right, at + size), other
    return left, right


@inline
def _find(
    text: Bytes, first: int, last: int, at: int, step: int, gap: int, symbols: Bytes, place: int, size: int
) -> int:
    """Find the nearest copy of `size` symbols that starts up to `gap` steps from `at`, or -1."""
    for start in range(at, at + step * (gap + 1), step):
        if start < first or start + size > last:
            break
        same = 0
        while same < size and text[start + same] == symbols[place + same]:
            same += 1
        if same == size:
            return start
    return -1
