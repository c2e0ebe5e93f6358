"""Order a domain's files at random, so that the first few, however few, lie all through it."""

from collections.abc import Sequence

import numpy as np
import xxhash

from mixkit.seeds import fingerprint


def spread_order(names: Sequence[str], seed: int, purpose: str) -> list[int]:
    """Order the places of sorted names. The first two lie in different halves, the first four in different
    quarters, and so on. Each part gives its name of the lowest hash, so new files seldom change the choice.
    """
    salt, total = int(fingerprint(seed, purpose)[:16], 16), len(names)
    hashes = [xxhash.xxh3_64_intdigest(name.encode(errors="surrogatepass"), salt) for name in names]
    by_hash, is_taken = np.argsort(np.array(hashes, np.uint64)), np.zeros(total, np.bool_)
    order: list[int] = []
    for level in range(total.bit_length() + 1):
        _, firsts = np.unique((by_hash << level) // max(total, 1), return_index=True)
        new = firsts[~is_taken[by_hash[firsts]]]
        is_taken[by_hash[new]] = True
        order += by_hash[np.sort(new)].tolist()
    return order
