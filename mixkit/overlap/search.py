"""Sample the domains, and search them all for the sampled text."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from mixkit.corpus import Partition, read
from mixkit.corpus.batch import Positions
from mixkit.overlap.copies import CopyFinder, CopySearch
from mixkit.overlap.sample import Part, Sampled, sample_part
from mixkit.overlap.shingles import HashSet, distinct, shingles_of
from mixkit.runtime import Runtime

R = TypeVar("R")

_HELD = 1 / 3
"""A domain with this share of a passage's shingles holds the passage."""
_BYTES_AT_ONCE = 16_000_000_000


@dataclass(frozen=True)
class _Sought:
    """What the second pass looks for: all passages in every domain, and each domain's copies in itself."""

    passages: HashSet
    copies: Sequence[CopyFinder | None]


class _Found(NamedTuple):
    """What one part has: places in `_Sought.passages`, and originals of these sampled documents."""

    shingles: NDArray[np.int32]
    copies: Positions


def search(parts: Sequence[Part], domains: int, runtime: Runtime) -> NDArray[np.float64]:
    """Give the share of each row's domain that each column's holds, with duplicate shares on the diagonal."""
    samples: list[list[Sampled]] = [[] for _ in range(domains)]
    for part, documents in _map(_sample_parts, parts, runtime, "Sampling for duplicates"):
        samples[part.domain] += documents
    points = [np.array([len(each.passages) for each in own], np.int64) for own in samples]
    passages = [passage for own in samples for each in own for passage in each.passages]
    if not passages:
        return np.zeros((domains, domains))
    hashes, sizes = np.concatenate(passages), np.array(list(map(len, passages)))
    sought = _Sought(HashSet.of(hashes), [CopyFinder.of(own) if own else None for own in samples])
    del samples, passages

    is_copy = [np.zeros(len(own), bool) for own in points]
    holds = [np.zeros(0, np.int32)] * domains
    for part, found in _map(_search_parts, parts, runtime, "Looking for duplicates", sought):
        if found:
            holds[part.domain] = distinct(np.append(holds[part.domain], found.shingles))
            is_copy[part.domain][found.copies] = True

    totals = np.array([own.sum() for own in points])
    owner, shares = np.repeat(np.arange(domains), totals), np.zeros((domains, domains))
    for domain, is_held in enumerate(_held(sought.passages.places(hashes), sizes, holds)):
        shares[:, domain] = np.bincount(owner, is_held, domains)
        shares[domain, domain] = points[domain] @ is_copy[domain]
    shares /= totals.clip(1)[:, None]
    return shares


def _held(
    places: Positions, sizes: Positions, holds: Sequence[NDArray[np.int32]]
) -> Iterator[NDArray[np.bool_]]:
    """Mark the passages that each domain holds. `places` has their shingles, `sizes` of them for each."""
    passages, uses = np.repeat(np.arange(len(sizes)), sizes)[places.argsort()], np.bincount(places)
    ends = uses.cumsum()
    for own in holds:
        entries = np.repeat(ends[own] - uses[own].cumsum(), uses[own]) + np.arange(uses[own].sum())
        yield np.bincount(passages[entries], minlength=len(sizes)) >= _HELD * sizes


def _map(
    function: Callable[..., list[R]], parts: Sequence[Part], runtime: Runtime, label: str, *shared: object
) -> Iterator[tuple[Part, R]]:
    """Run a function on some parts at a time, so that the results of all are never held together."""
    waves = np.cumsum([part.disk_bytes for part in parts]) // _BYTES_AT_ONCE
    for first, stop in pairwise([0, *(np.flatnonzero(np.diff(waves)) + 1).tolist(), len(parts)]):
        some = parts[first:stop]
        results = runtime.map_bundles(
            function,
            some,
            *shared,
            label=label,
            cost=lambda part: part.disk_bytes,
            group=lambda part: part.file.group and (part.file.group, part.on_disk),
        )
        yield from zip(some, results, strict=True)


def _sample_parts(parts: list[Part]) -> list[list[Sampled]]:
    return list(map(sample_part, parts))


def _search_parts(parts: list[Part], sought: _Sought) -> list[_Found | None]:
    """Search some parts. Those of one domain that follow each other give one result, with the last."""
    results: list[_Found | None] = []
    for domain, (*own,) in groupby(parts, lambda part: part.domain):
        has = np.zeros(len(sought.passages.hashes) + 1, bool)  # the last is for those not sought
        copies = CopySearch(finder) if (finder := sought.copies[domain]) else None
        for part in own:
            for batch in read(part.file, (), Partition(part.on_disk)):
                shingles = shingles_of(batch.data, batch.offsets)
                has[sought.passages.places(shingles.hashes)] = True
                if copies:
                    copies.add(part.number, batch, shingles)
        found = _Found(
            np.flatnonzero(has[:-1]).astype(np.int32), np.flatnonzero(copies.is_copy if copies else ())
        )
        results += [*[None] * (len(own) - 1), found]
    return results
