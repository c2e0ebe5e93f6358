"""Look up hashes in a long sorted array. They are evenly spread, so each one's value gives its place."""

import numpy as np
from numpy.typing import NDArray

from mixkit.jit import kernel
from mixkit.leaks.match.bloom import Hashes

_GUESSES = 3


def are_among(hashes: Hashes, known: Hashes) -> NDArray[np.bool_]:
    """Mark the hashes that are in `known`, which is sorted and distinct."""
    if not len(known):
        return np.zeros(len(hashes), np.bool_)
    places = np.zeros(len(hashes), np.int64)
    _locate(hashes, known, places)
    return np.equal(known[places], hashes)


@kernel
def _locate(hashes: Hashes, known: Hashes, places: NDArray[np.int64]) -> None:
    """Guess for all hashes in turn, so that many reads are under way at once. Then walk the rest."""
    last = len(known) - 1
    for _ in range(_GUESSES):
        for i in range(len(hashes)):
            step = (float(hashes[i]) - float(known[places[i]])) * len(known) / 2.0**64
            places[i] = min(max(places[i] + int(step), 0), last)
    for i in range(len(hashes)):
        while places[i] < last and known[places[i]] < hashes[i]:
            places[i] += 1
        while places[i] > 0 and known[places[i]] > hashes[i]:
            places[i] -= 1
