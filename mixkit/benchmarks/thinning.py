"""Sample a benchmark evenly, in one pass and in bounded memory."""

from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


def thinned(values: Iterable[T], limit: int, size: Callable[[T], int] = lambda _: 1) -> tuple[list[T], int]:
    """Keep every value, or every second, fourth and so on, whichever fits `limit`. Also count them all."""
    kept: list[T] = []
    stride, total, filled = 1, 0, 0
    for total, value in enumerate(values, 1):
        if (total - 1) % stride == 0:
            kept.append(value)
            filled += size(value)
        if filled > limit and len(kept) > 1:
            kept, stride = kept[::2], 2 * stride
            filled = sum(map(size, kept))
    return kept, total
