"""Order a domain's files at random, so that the first few, however few, lie all through it."""

from collections.abc import Sequence

import numpy as np

from mixkit.seeds import name_hasher


def spread_order(names: Sequence[str], seed: int, purpose: str) -> list[int]:
    """Order the places of sorted names. The first two lie in different halves, the first four in different
    quarters, and so on. Each range gives its name of the lowest hash, so new files seldom change the choice.
    """
    hashes, total = list(map(name_hasher(seed, purpose), names)), len(names)
    by_hash, is_taken = np.argsort(np.array(hashes, np.uint64)), np.zeros(total, np.bool_)
    order: list[int] = []
    for level in range(total.bit_length() + 1):
        _, firsts = np.unique((by_hash << level) // max(total, 1), return_index=True)
        new = firsts[~is_taken[by_hash[firsts]]]
        is_taken[by_hash[new]] = True
        order += by_hash[np.sort(new)].tolist()
    return order
