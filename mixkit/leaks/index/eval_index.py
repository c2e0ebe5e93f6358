"""The eval index: what a scan is handed to find leaks with, and what turns its marks into named items."""

import bisect
import functools
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import cast

import numpy as np

from mixkit.benchmarks.sets import EvalFile, list_files, list_folders
from mixkit.config import EvalSet
from mixkit.corpus import Batch, Hit, Match
from mixkit.leaks.index.table import Catalogue, PassageTable, load, save
from mixkit.leaks.leak import Kind, Leak
from mixkit.leaks.match.attribution import cuts_a_number, outdone
from mixkit.leaks.match.ids import IdLookup
from mixkit.runtime import Runtime
from mixkit.seeds import fingerprint

REVISION = 12
"""Raise this with any change to what is found, so that cached indexes and scans are not used."""

_SAME_PLACE = 256
"""Copies of one item that are this few symbols apart are one hit."""


@dataclass(frozen=True, eq=False)
class EvalIndex:
    files: tuple[EvalFile, ...]
    folders: tuple[str, ...]
    """The real paths of the eval folders."""
    table: PassageTable
    catalogue: Catalogue
    overlap = 32_000

    @property
    def key(self) -> str:
        return f"leaks {REVISION} {self.catalogue.key}"

    @property
    def items(self) -> int:
        return len(self.catalogue.own_ids)

    @property
    def too_short(self) -> list[str]:
        """The items whose question is too short or too common to show a leak by itself."""
        return [self._item_id(number) for number in self.catalogue.too_short]

    @property
    def id_fields(self) -> tuple[str, ...]:
        return self._ids.fields

    @property
    def sizes(self) -> dict[str, int]:
        """The number of items under each file's label."""
        return {label: stop - first for label, (first, stop) in self.catalogue.ranges.items()}

    def item_ids(self, files: Iterable[EvalFile]) -> tuple[str, ...]:
        sizes, labels = self.sizes, dict.fromkeys(file.label for file in files)
        return tuple(f"{label}:{row}" for label in labels for row in range(sizes[label]))

    def region(self) -> dict[tuple[int, int], str]:
        """The eval files and all files below the eval folders, by device and inode: no link hides those."""
        paths = {}
        for folder, _, names in (step for top in self.folders for step in os.walk(top)):
            for name in names:
                with suppress(OSError):
                    status = os.stat(path := os.path.join(folder, name))
                    paths[status.st_dev, status.st_ino] = path
        return paths | {file.stamp[:2]: file.path for file in self.files}

    def inspect(self, batch: Batch) -> Iterator[Hit]:
        yield from self._copies(batch)
        for document, item in self._ids.find(batch.ids) if batch.ids else ():
            yield Hit(int(batch.offsets[document]), int(batch.offsets[document + 1]), (item, "id"))

    def leaks(self, marks: Iterable[Match]) -> list[Leak]:
        """One file's marks, gathered by item and kind."""
        places: dict[tuple[int, Kind], list[Match]] = defaultdict(list)
        for mark in marks:
            places[cast(tuple[int, Kind], mark.detail)].append(mark)
        return [
            Leak(self._item_id(item), self.catalogue.own_ids[item], kind, tuple(found))
            for (item, kind), found in sorted(places.items())
        ]

    def _copies(self, batch: Batch) -> Iterator[Hit]:
        from mixkit.leaks.match.matching import FEWEST_OWN, find_copies
        from mixkit.leaks.match.normalize import fold

        folded = fold(batch.data, batch.offsets)
        copies = find_copies(self.table, folded)
        exact_only = np.flatnonzero(self.table.own[copies[:, 0]] < FEWEST_OWN)
        if len(exact_only):
            first, last = folded.origins(copies[exact_only, 1], copies[exact_only, 2])
            cut = cuts_a_number(batch.data, first) | cuts_a_number(batch.data, last)
            copies = np.delete(copies, exact_only[cut], axis=0)
        if not len(copies):
            return
        passages, starts, stops, unchanged = copies.T
        items = self.table.items[passages]
        files = np.searchsorted([first for first, _ in self._firsts], items, "right")
        kept = np.flatnonzero(~outdone(files, starts, stops, unchanged == 1))
        order = kept[np.lexsort((starts[kept], items[kept]))]
        items, starts, stops = items[order], starts[order], stops[order]
        documents = np.searchsorted(folded.bounds, starts, "right")
        apart = (np.diff(items) != 0) | (np.diff(documents) != 0) | (starts[1:] > stops[:-1] + _SAME_PLACE)
        firsts = np.flatnonzero(np.append(True, apart))
        starts, stops = folded.origins(starts[firsts], np.maximum.reduceat(stops, firsts))
        for start, stop, item in sorted(
            zip(starts.tolist(), stops.tolist(), items[firsts].tolist(), strict=True)
        ):
            yield Hit(start, stop, (item, "text"))

    def _item_id(self, number: int) -> str:
        first, label = self._firsts[bisect.bisect_right(self._firsts, number, key=lambda pair: pair[0]) - 1]
        return f"{label}:{number - first}"

    @functools.cached_property
    def _firsts(self) -> list[tuple[int, str]]:
        return [(first, label) for label, (first, stop) in self.catalogue.ranges.items() if stop > first]

    @functools.cached_property
    def _ids(self) -> IdLookup:
        return IdLookup.of(self.catalogue.id_fields, self.catalogue.id_keys)


def build_index(sets: Mapping[str, EvalSet], runtime: Runtime) -> EvalIndex | None:
    """The index of these sets, from the cache where no file has changed. None where there are no sets."""
    if not sets:
        return None
    files = list_files(sets)
    sources = [(file.set, file.label, file.path, file.stamp.key) for file in files]
    path = runtime.state / "leaks" / f"{fingerprint(REVISION, sets, sources)}.npz"
    cacheable = all(file.stamp.settled for file in files)
    parts = load(path) if cacheable else None
    if not parts:
        from mixkit.leaks.index.indexing import index_sets

        parts = index_sets(sets, files, runtime.reporter)
        if cacheable:
            save(path, *parts)
    return EvalIndex(tuple(files), list_folders(sets), *parts)
