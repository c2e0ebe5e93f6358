"""Sample the domains, and search them all for the sampled text."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from mixkit.corpus import Partition, read
from mixkit.corpus.batch import Positions
from mixkit.overlap.near_duplicates import DuplicateSearch, DuplicateShingles
from mixkit.overlap.sample import DomainPartition, SampledDocument, sample_partition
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
    copies: Sequence[DuplicateShingles | None]


class _Hits(NamedTuple):
    """What one partition has: places in `_Sought.passages`, and originals of these sampled documents."""

    shingles: NDArray[np.int32]
    copies: Positions


def overlap_shares(
    partitions: Sequence[DomainPartition], domains: int, runtime: Runtime
) -> NDArray[np.float64]:
    """Give the share of each row's domain that each column's holds, with duplicate shares on the diagonal."""
    samples: list[list[SampledDocument]] = [[] for _ in range(domains)]
    for partition, documents in _map(_sample_partitions, partitions, runtime, "Sampling for duplicates"):
        samples[partition.domain] += documents
    points = [np.array([len(each.passages) for each in own], np.int64) for own in samples]
    passages = [passage for own in samples for each in own for passage in each.passages]
    if not passages:
        return np.zeros((domains, domains))
    hashes, sizes = np.concatenate(passages), np.array(list(map(len, passages)))
    sought = _Sought(HashSet.of(hashes), [DuplicateShingles.of(own) if own else None for own in samples])
    del samples, passages

    is_copy = [np.zeros(len(own), bool) for own in points]
    holds = [np.zeros(0, np.int32)] * domains
    for partition, found in _map(_search_partitions, partitions, runtime, "Looking for duplicates", sought):
        if found:
            holds[partition.domain] = distinct(np.append(holds[partition.domain], found.shingles))
            is_copy[partition.domain][found.copies] = True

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
    function: Callable[..., list[R]],
    partitions: Sequence[DomainPartition],
    runtime: Runtime,
    label: str,
    *shared: object,
) -> Iterator[tuple[DomainPartition, R]]:
    """Run a function on some partitions at a time, so that the results of all are never held together."""
    waves = np.cumsum([partition.disk_bytes for partition in partitions]) // _BYTES_AT_ONCE
    for first, stop in pairwise([0, *(np.flatnonzero(np.diff(waves)) + 1).tolist(), len(partitions)]):
        some = partitions[first:stop]
        results = runtime.map_bundles(
            function,
            some,
            *shared,
            label=label,
            cost=lambda partition: partition.disk_bytes,
            group=lambda partition: partition.file.group and (partition.file.group, partition.on_disk),
        )
        yield from zip(some, results, strict=True)


def _sample_partitions(partitions: list[DomainPartition]) -> list[list[SampledDocument]]:
    return list(map(sample_partition, partitions))


def _search_partitions(partitions: list[DomainPartition], sought: _Sought) -> list[_Hits | None]:
    """Search partitions. Those of one domain that follow each other give one result, with the last."""
    results: list[_Hits | None] = []
    for domain, (*own,) in groupby(partitions, lambda partition: partition.domain):
        has = np.zeros(len(sought.passages.hashes) + 1, bool)  # the last is for those not sought
        copies = DuplicateSearch(known_by) if (known_by := sought.copies[domain]) else None
        for partition in own:
            for batch in read(partition.file, (), Partition(partition.on_disk)):
                shingles = shingles_of(batch.data, batch.offsets)
                has[sought.passages.places(shingles.hashes)] = True
                if copies:
                    copies.add(partition.number, batch, shingles)
        found = _Hits(
            np.flatnonzero(has[:-1]).astype(np.int32), np.flatnonzero(copies.is_copy if copies else ())
        )
        results += [*[None] * (len(own) - 1), found]
    return results
