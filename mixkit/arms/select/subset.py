"""Choose items whose sizes add up to a target, while keeping to the order in which they were drawn."""

from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

Sizes = NDArray[np.int64]
Mask = NDArray[np.bool_]

_REACHES = (0, 8, 64, 1024)
_MOVES = 32
_FEW_ITEMS = 64
_STEPS = 65_536


def choose_subset(
    sizes: Sizes, target: int, tolerance: float, small: int = 0, keep_prefix: bool = False
) -> Mask:
    """Take the longest prefix that fits, then add, remove or swap single items while that helps.

    The moves use the last `small` items. Unless those must do (`keep_prefix`), they go on to ever more items
    around the prefix's end: swaps among n items offer about n * n / 4 differences, so a few dozen files of
    unequal size meet a target closely. If a gap remains, every sum of the small items is tried, or of all
    where they are few. At least one item is always taken.
    """
    end = int(sizes.cumsum().searchsorted(target, side="right"))
    taken = np.arange(len(sizes)) < end
    gap = target - int(sizes[:end].sum())
    for reach in _REACHES[: 1 if keep_prefix and small else None]:
        if abs(gap) <= tolerance:
            break
        near = np.union1d(
            np.arange(max(end - reach, 0), min(end + reach, len(sizes))),
            np.arange(len(sizes) - small, len(sizes)),
        )
        for _ in range(_MOVES):
            swap, left = _best_move(sizes, near[taken[near]], near[~taken[near]], gap)
            if abs(gap) <= tolerance or abs(left) >= abs(gap):
                break
            taken[swap] ^= True
            gap = left
    if abs(gap) > tolerance and (small or len(sizes) <= _FEW_ITEMS):
        fixed = len(sizes) - small if small else 0
        exact = np.arange(len(sizes)) < min(end, fixed)
        exact[fixed:] = _nearest_sum(sizes[fixed:], target - int(sizes[exact].sum()))
        taken = min(taken, exact, key=lambda mask: abs(target - sizes[mask].sum()))
    if len(sizes) and not taken.any():
        taken[sizes.argmin()] = True
    return taken


def _best_move(sizes: Sizes, held: Sizes, free: Sizes, gap: int) -> tuple[list[int], int]:
    """Find the items to flip, and the gap that is then left. Place 0 on either side stands for no item."""
    free = free[sizes[free].argsort(kind="stable")]
    given, gained = np.append(0, sizes[held]), np.append(0, sizes[free])
    above = gained.searchsorted(given + gap)
    nearest = np.stack([above - 1, above]).clip(0, len(free))
    left = gap + given - gained[nearest]
    side, give = np.unravel_index(np.abs(left).argmin(), left.shape)
    gain = nearest[side, give]
    return [*held[:give][-1:], *free[:gain][-1:]], int(left[side, give])


def _nearest_sum(sizes: Sizes, target: int) -> Mask:
    """Solve subset sum on rounded sizes. Bit `n` of `sums[i]` is set if some of the first `i` add to `n`."""
    step = target // _STEPS + 1
    goal = round(target / step)
    useful = (2 << 2 * goal) - 1
    units = [min(round(size / step), 2 * goal + 1) for size in sizes.tolist()]
    sums = list(accumulate(units, lambda bits, unit: (bits | bits << unit) & useful, initial=1))
    below, above = sums[-1] & ((2 << goal) - 1), sums[-1] >> goal << goal
    nearest = (below.bit_length() - 1, (above & -above).bit_length() - 1)
    left = min(nearest, key=lambda found: abs(found - goal))
    taken = np.zeros(len(units), np.bool_)
    for index in reversed(range(len(units))):
        if not sums[index] >> left & 1:  # the earlier items cannot do without this one
            taken[index], left = True, left - units[index]
    return taken
