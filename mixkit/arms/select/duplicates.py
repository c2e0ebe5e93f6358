"""Leave the exact copies of documents out of a pool, or count those that a pool and an arm hold.

A duplicate here is exact: the same text, apart from whitespace at its ends. Duplicates go before any text is
chosen, so the shares stay exact, and sizes and prices are of the distinct text.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from mixkit.arms.layouts import LAYOUTS
from mixkit.arms.manifest import DuplicateCounts, UsedText
from mixkit.arms.select.slices import FileSlice, total
from mixkit.config import Arm, Trainer
from mixkit.corpus import Span, merged
from mixkit.corpus.batch import Positions
from mixkit.corpus.duplicates.exact import Duplicates, find_duplicates

_COUNTED_EXACTLY, _THINNING = 4_000_000_000, 16


def drops_duplicates(trainer: Trainer, arm: Arm) -> bool:
    """Say whether the arm holds each document once. By default a stream does, and a folder does not."""
    return arm.duplicates == "drop" if arm.duplicates else trainer.name in LAYOUTS


def counted_one_in(disk_bytes: int) -> int:
    """Choose the sample of documents from which the duplicates of so large a corpus are counted."""
    one_in = 1
    while disk_bytes > one_in * _COUNTED_EXACTLY:
        one_in *= _THINNING
    return one_in


@dataclass(frozen=True)
class PoolDuplicates:
    """The documents of a pool that have a copy in it."""

    pool: Mapping[str, Sequence[FileSlice]]
    documents: Duplicates
    """Their `file` counts through the slices of all domains."""
    domain: Positions
    available: Positions
    """The bytes of each that the pool has, which are fewer where some are held out or leak."""
    exact: bool

    def counts(self) -> dict[str, DuplicateCounts]:
        """Count the bytes of each domain that copy another of its own documents."""
        groups = self.documents.group * len(self.pool) + self.domain
        own = self._totals(self.available * ~_is_first(groups, -self.available))
        return {
            name: DuplicateCounts(min(own[name], total(slices) - 1), exact=self.exact)
            for name, slices in self.pool.items()
        }

    def counts_in(self, arm: Mapping[str, Iterable[FileSlice]]) -> dict[str, DuplicateCounts]:
        """Also count the copies in an arm that holds these slices, a repeated one as often as it is held."""
        if not len(self.domain):
            return self.counts()
        spans: dict[str, list[Span]] = {}
        for each in (each for slices in arm.values() for each in slices):
            spans.setdefault(each.file.id, []).extend(each.spans)
        by_file = [spans.get(each.file.id, ()) for each in _slices(self.pool)]
        held = _covered(self.documents, by_file)
        once = _covered(self.documents, [own and merged(own) for own in by_file])
        group, sizes = self.documents.group, np.array(list(map(total, self.pool.values())))
        repeated = self._totals(once * ~_is_first(group, -once, sizes[self.domain]))
        pairs = np.unique(group * len(self.pool) + self.domain, return_inverse=True)[1]
        by_others = np.bincount(group, held)[group] - np.bincount(pairs, held)[pairs]
        elsewhere = self._totals(by_others * _is_first(pairs, -self.available) * (self.available > 0))
        return {
            name: replace(counts, repeated_bytes=repeated[name], elsewhere_bytes=elsewhere[name])
            for name, counts in self.counts().items()
        }

    def without_duplicates(self, earlier: Iterable[UsedText]) -> dict[str, list[FileSlice]]:
        """Give each domain's slices with one copy of each document.

        That is the copy that an `earlier` stage holds, or else the most complete. Of those in several
        domains, it is that of the domain with the least text so far: a small domain keeps what a large one
        also has, and two equal ones divide it.
        """
        documents, slices = self.documents, _slices(self.pool)
        used: dict[str, list[Span]] = {}
        for text in earlier:
            used.setdefault(text.digest, []).extend(text.spans)
        was_used = _covered(documents, [used.get(each.scan.digest, ()) for each in slices]) > 0
        rank = self.available + (was_used & (self.available > 0)) * (1 << 62)
        best = np.zeros(len(rank), np.int64)
        np.maximum.at(best, documents.group, rank)
        kept = (rank == best[documents.group]) & _is_first(
            documents.group * len(self.pool) + self.domain, -rank
        )
        self._keep_one_domain(kept)
        gone = Duplicates(*(column[~kept] for column in documents))
        for file, first, last in _by_file(gone):
            slices[file] = slices[file].without(_joined(gone.start[first:last], gone.stop[first:last]))
        edges = pairwise(np.cumsum([0, *map(len, self.pool.values())]).tolist())
        return {
            name: [each for each in slices[first:last] if each.size]
            for name, (first, last) in zip(self.pool, edges, strict=True)
        }

    def _keep_one_domain(self, kept: NDArray[np.bool_]) -> None:
        group = self.documents.group
        contested = kept & (np.bincount(group, kept)[group] > 1)
        undecided = self._totals(self.available * (contested | ~kept))
        sizes = [total(slices) - undecided[name] for name, slices in self.pool.items()]
        names, rows = list(self.pool), np.flatnonzero(contested)
        rows = rows[np.argsort(group[rows], kind="stable")]
        domains, available = self.domain[rows].tolist(), self.available[rows].tolist()
        firsts, winners = np.flatnonzero(np.diff(group[rows], prepend=-1)).tolist(), []
        for first, last in pairwise([*firsts, len(rows)]):
            winners.append(
                at := min(range(first, last), key=lambda at: (sizes[domains[at]], names[domains[at]]))
            )
            sizes[domains[at]] += available[at]
        kept[rows], kept[rows[winners]] = False, True

    def _totals(self, sizes: NDArray[np.number]) -> dict[str, int]:
        sums = np.bincount(self.domain, sizes * self.documents.scale, len(self.pool))
        return dict(zip(self.pool, map(int, sums), strict=True))


def pool_duplicates(pool: Mapping[str, Sequence[FileSlice]], one_in: int) -> PoolDuplicates:
    """Find the duplicates among each domain's slices, one for a file, scanned with `hash_one_in=one_in`."""
    slices = _slices(pool)
    documents = find_duplicates([each[:2] for each in slices], one_in)
    domains = np.repeat(np.arange(len(pool)), list(map(len, pool.values())))
    available = _covered(documents, [each.spans for each in slices])
    return PoolDuplicates(pool, documents, domains[documents.file], available, one_in == 1)


def _slices(pool: Mapping[str, Sequence[FileSlice]]) -> list[FileSlice]:
    return [each for slices in pool.values() for each in slices]


def _is_first(groups: Positions, *keys: Positions) -> NDArray[np.bool_]:
    """Mark the row of each group that sorts first by `keys`."""
    order, first = np.lexsort((*keys[::-1], groups)), np.zeros(len(groups), bool)
    first[order[np.diff(groups[order], prepend=-1) != 0]] = True
    return first


def _by_file(documents: Duplicates) -> Iterable[tuple[int, int, int]]:
    """List each file's number, and its first row and that after its last."""
    firsts = np.flatnonzero(np.diff(documents.file, prepend=-1)).tolist()
    return zip(documents.file[firsts].tolist(), firsts, [*firsts[1:], len(documents.file)], strict=False)


def _joined(starts: Positions, stops: Positions) -> Iterable[Span]:
    apart = starts[1:] != stops[:-1]
    return map(Span, starts[np.r_[True, apart]].tolist(), stops[np.r_[apart, True]].tolist())


def _covered(documents: Duplicates, spans: Sequence[Sequence[Span]]) -> Positions:
    """Count the bytes of each document in the spans of its file. Where those overlap, each one counts."""
    ends = np.zeros(len(spans) + 1, np.int64)
    np.maximum.at(ends, documents.file + 1, documents.stop)
    bases = ends.cumsum()  # the files are laid end to end, each as far as its last duplicate
    rows = [(file, *span) for file, _, _ in _by_file(documents) for span in spans[file]]
    file, *edges = np.array(rows, np.int64).reshape(-1, 3).T
    starts, stops = (np.sort(bases[file] + np.minimum(each, ends[file + 1])) for each in edges)

    def below(places: Positions) -> Positions:
        begun, ended = starts.searchsorted(places), stops.searchsorted(places)
        sizes: Positions = np.r_[0, stops.cumsum()][ended] - np.r_[0, starts.cumsum()][begun]
        return sizes + (begun - ended) * places

    return below(bases[documents.file] + documents.stop) - below(bases[documents.file] + documents.start)
