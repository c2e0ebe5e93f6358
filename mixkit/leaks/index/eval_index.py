"""Find eval items during a scan, and gather each file's matches into leaks."""

import bisect
import functools
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from typing import cast

from mixkit.benchmarks.remote_sets import set_on_disk
from mixkit.benchmarks.sets import EvalFile, list_files
from mixkit.config import EvalSet, LeakSettings
from mixkit.corpus import Batch, Match, Span
from mixkit.corpus.names import OTHER_FIELDS
from mixkit.leaks.common_text import CommonText, without_common
from mixkit.leaks.index.table import ItemTable, PassageTable, load, save
from mixkit.leaks.leak import Kind, Leak
from mixkit.leaks.match.ids import IdLookup
from mixkit.leaks.reworded.matcher import RewordedMatcher, fold_into_copies, reworded_matcher
from mixkit.runtime import Runtime
from mixkit.seeds import code_digest, fingerprint


@dataclass(frozen=True, eq=False)
class EvalIndex:
    """The `Matcher` for a project's eval sets. Items are named `SET:ROW`."""

    files: tuple[EvalFile, ...]
    folders: tuple[str, ...]
    """The real paths of the eval folders."""
    passage_table: PassageTable
    item_table: ItemTable
    reworded: RewordedMatcher | None
    overlap = 32_000

    @property
    def key(self) -> str:
        return f"leaks {code_digest()} {self.item_table.digest} {self.reworded and self.reworded.key}"

    @property
    def items(self) -> int:
        return len(self.item_table.own_ids)

    @property
    def too_short(self) -> list[str]:
        """The items whose question is too short or too common to show a leak, even with its answer."""
        return [self._item_id(number) for number in self.item_table.too_short]

    @property
    def id_fields(self) -> tuple[str, ...]:
        return (*self._ids.fields, OTHER_FIELDS)

    @property
    def sizes(self) -> dict[str, int]:
        """The number of items under each file's id prefix."""
        return {prefix: stop - first for prefix, (first, stop) in self.item_table.ranges.items()}

    def item_ids(self, files: Iterable[EvalFile]) -> tuple[str, ...]:
        sizes, prefixes = self.sizes, dict.fromkeys(file.id_prefix for file in files)
        return tuple(f"{prefix}:{row}" for prefix in prefixes for row in range(sizes[prefix]))

    def region(self) -> dict[tuple[int, int], str]:
        """List the eval files and all below the eval folders, by device and inode, which no link hides."""
        paths = {}
        for folder, _, names in (step for top in self.folders for step in os.walk(top)):
            for name in names:
                with suppress(OSError):
                    status = os.stat(path := os.path.join(folder, name))
                    paths[status.st_dev, status.st_ino] = path
        return paths | {file.stamp[:2]: file.path for file in self.files}

    def inspect(self, batch: Batch) -> Iterator[Match]:
        from mixkit.leaks.match.attribution import find_beside_text, find_items

        are_rows = bool(batch.rows.any())
        yield from find_items(self.passage_table, self._firsts, batch.data, batch.offsets, are_rows)
        yield from self.reworded.inspect(batch) if self.reworded else ()
        yield from find_beside_text(self.passage_table, self._firsts, batch)
        for document, item in self._ids.find(batch.ids) if batch.ids else ():
            yield Match(Span(*batch.offsets[document : document + 2].tolist()), (item, "id"))

    def leaks(self, matches: Iterable[Match], common: Sequence[CommonText] = ()) -> list[Leak]:
        """Gather one file's matches by item and kind, less those that only copy `common` text."""
        places: dict[tuple[int, Kind], list[Match]] = defaultdict(list)
        for match in sorted(without_common(fold_into_copies(matches), common), key=lambda match: match.span):
            places[cast(tuple[int, Kind], match.detail[:2])].append(match)
        for item in [item for item, kind in places if kind == "field" and (item, "text") in places]:
            places[item, "text"] += places.pop((item, "field"))
        return [
            Leak(self._item_id(item), self.item_table.own_ids[item], kind, tuple(found))
            for (item, kind), found in sorted(places.items())
        ]

    def _item_id(self, number: int) -> str:
        file = bisect.bisect_right(self._firsts, number) - 1
        return f"{self._id_prefixes[file]}:{number - self._firsts[file]}"

    @functools.cached_property
    def _firsts(self) -> list[int]:
        return [first for first, _ in self.item_table.ranges.values()]

    @functools.cached_property
    def _id_prefixes(self) -> list[str]:
        return list(self.item_table.ranges)

    @functools.cached_property
    def _ids(self) -> IdLookup:
        return IdLookup(self.item_table.id_fields, self.item_table.id_keys)


def build_index(
    sets: Mapping[str, EvalSet], runtime: Runtime, settings: LeakSettings | None = None
) -> EvalIndex | None:
    """Index these sets, or load the index from the cache if nothing has changed. None without sets."""
    if not sets:
        return None
    sets = {name: set_on_disk(each, runtime.state) for name, each in sets.items()}
    files = list_files(sets)
    sources = [(file.set, file.id_prefix, file.path, file.stamp.key) for file in files]
    path = runtime.state / "leaks" / f"{fingerprint(code_digest(), sets, sources)}.npz"
    cacheable = all(file.stamp.settled for file in files)
    tables = load(path) if cacheable else None
    if not tables:
        from mixkit.leaks.index.builder import build_tables

        tables = build_tables(sets, files, runtime.reporter)
        if cacheable:
            save(path, *tables)
    folders = (os.path.realpath(top) for each in sets.values() for top in each.path if os.path.isdir(top))
    reworded = reworded_matcher(tables[1].questions, _set_sizes(files, tables[1]), settings or LeakSettings())
    return EvalIndex(tuple(files), tuple(folders), *tables, reworded)


def _set_sizes(files: Iterable[EvalFile], items: ItemTable) -> list[list[int]]:
    """Count the items of each file, set by set."""
    sets = {file.id_prefix: file.set for file in files}
    prefixes = groupby(items.ranges, sets.get)
    return [[len(range(*items.ranges[prefix])) for prefix in its_prefixes] for _, its_prefixes in prefixes]
