"""Decide which sampled documents of a domain are near duplicates of an earlier document in it.

One with a changed word in 10 is mostly missed. So are near duplicates of a text that is over 2% of its
domain, which look like pages that share a menu.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixkit.corpus.batch import Batch, Positions
from mixkit.jit import kernel
from mixkit.overlap.sample import SampledDocument
from mixkit.overlap.shingles import HashSet, Shingles

_HELD = 0.55
"""An earlier document with this share of a document's shingles makes it a copy. One changed word in 20
leaves about 0.72 of them."""
_SOUGHT = 48
_BOILERPLATE_SHARE, _BOILERPLATE_DOCUMENTS = 0.02, 32
_OWN_TEXT = 0.04
"""A document with a smaller share of shingles that are not boilerplate has no text of its own."""


class DuplicateShingles(NamedTuple):
    """The shingles by which the copies of a domain's sampled documents are known.

    Boilerplate, which many sampled documents have, is not among them: a site's pages share their menus, and
    are no copies for that.
    """

    sought: HashSet
    owners: Positions
    """The sampled documents that have shingle `i` of `sought` are at `bounds[i] : bounds[i + 1]`."""
    bounds: Positions
    needed: NDArray[np.floating]
    places: Positions
    known: NDArray[np.bool_]
    """True for the copies of a text so common that the sample itself has an earlier one."""

    @classmethod
    def of(cls, documents: Sequence[SampledDocument]) -> "DuplicateShingles":
        sizes = np.array([len(each.sketch) for each in documents])
        hashes = np.concatenate([each.sketch for each in documents])
        owner = np.repeat(np.arange(len(documents)), sizes)
        _, first, which, holders = np.unique(hashes, True, True, True)
        is_own = holders[which] <= max(_BOILERPLATE_SHARE * len(documents), _BOILERPLATE_DOCUMENTS)
        has_own = np.bincount(owner, is_own) >= _OWN_TEXT * sizes
        places = np.array([each.place for each in documents])
        is_earlier = (places[owner[first[which]]] != places[owner]).any(axis=1)
        known = ~has_own & (np.bincount(owner, is_earlier) >= _HELD * sizes)
        hashes, owner = (column[is_own & has_own[owner]] for column in (hashes, owner))
        hashes, owner = (
            column[np.arange(len(owner)) - owner.searchsorted(owner) < _SOUGHT] for column in (hashes, owner)
        )
        sought, order = HashSet.of(hashes), np.argsort(hashes, kind="stable")
        bounds = np.append(hashes[order].searchsorted(sought.hashes), len(hashes))
        needed = _HELD * np.bincount(owner, minlength=len(documents))
        return cls(sought, owner[order], bounds, needed, places, known)


class DuplicateSearch:
    """Goes through some documents of a domain, and marks in `is_copy` the sampled ones that copy them."""

    def __init__(self, known_by: DuplicateShingles) -> None:
        self.known_by, self.is_copy = known_by, known_by.known.copy()
        self._documents = 0
        # The last document that had each shingle, and that had any of each sampled one, and how many.
        self._seen = np.zeros(len(known_by.sought.hashes), np.int64)
        self._counts = np.zeros((len(known_by.known), 2), np.int64)

    def add(self, partition: int, batch: Batch, shingles: Shingles) -> None:
        self._documents -= batch.continues
        places = self.known_by.sought.places(shingles.hashes)
        starts = batch.offsets[:-1] + batch.start * (not batch.continues)
        state = self._seen, self._counts, self.is_copy
        _count(self.known_by, partition, starts, places, shingles.bounds, self._documents + 1, *state)
        self._documents += len(starts)


@kernel
def _count(
    known_by: DuplicateShingles,
    partition: int,
    starts: Positions,
    shingles: Positions,
    bounds: Positions,
    first_number: int,
    seen: Positions,
    counts: Positions,
    is_copy: NDArray[np.bool_],
) -> None:
    for document in range(len(starts)):
        number = first_number + document
        for at in range(bounds[document], bounds[document + 1]):
            shingle = shingles[at]
            if shingle < 0 or seen[shingle] == number:
                continue
            seen[shingle] = number
            for place in range(known_by.bounds[shingle], known_by.bounds[shingle + 1]):
                owner = known_by.owners[place]
                counts[owner, 1] = counts[owner, 1] * (counts[owner, 0] == number) + 1
                counts[owner, 0] = number
                if counts[owner, 1] >= known_by.needed[owner]:
                    sampled_at = known_by.places[owner, 0], known_by.places[owner, 1]
                    is_copy[owner] |= sampled_at > (partition, starts[document])
