"""Reads each eval set twice: for a sample that shows what is common in it, then for every item's passages."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

import numpy as np
import xxhash

from mixkit.benchmarks.items import Item, Role, as_item, is_within
from mixkit.benchmarks.records import Record, read_items
from mixkit.benchmarks.sets import EvalFile, is_answer_file, shown
from mixkit.config import EvalSet
from mixkit.corpus import format_of, leaves
from mixkit.errors import MixkitError, suggest
from mixkit.leaks.index import shingles as seeds
from mixkit.leaks.index.boilerplate import find_boilerplate
from mixkit.leaks.index.builder import Profile, Shelves, fold_passages
from mixkit.leaks.index.passages import Passage, passages
from mixkit.leaks.index.table import Catalogue, PassageTable
from mixkit.leaks.match import ids
from mixkit.leaks.match.alphabet import length
from mixkit.runtime import Reporter
from mixkit.stored import to_json

_SAMPLE_CHARACTERS = 4_000_000
_DENSE_CHARACTERS = 16_000_000
"""A set up to this size has an anchor at every symbol. A larger one has about as many, spread out."""
_WIDEST_SPACING = 64
_FOLDER_OF_ITEMS = 3
_RUN_OF_SHORT_ITEMS = 120


def index_sets(
    sets: Mapping[str, EvalSet], files: Sequence[EvalFile], reporter: Reporter
) -> tuple[PassageTable, Catalogue]:
    shelves, catalogue = Shelves(), Catalogue()
    with reporter.progress("Indexing eval sets", sum(file.stamp.size for file in files)) as advance:
        for name, group in groupby(files, lambda file: file.set):
            members = list(group)
            reader = _SetReader(name, sets[name], members, shelves, catalogue)
            for file in members:
                reader.add(file)
                advance(file.stamp.size)
            shelves.flush(reader.profile)
    table = shelves.table()
    digest = xxhash.xxh3_128(to_json([catalogue.id_keys, catalogue.id_fields]).encode())
    for array in (table.symbols, table.flags, table.bounds, table.items, table.least):
        digest.update(array.data)
    catalogue.key = digest.hexdigest()
    return table, catalogue


class _SetReader:
    """Adds one set's files to the shelves and the catalogue."""

    def __init__(
        self, name: str, settings: EvalSet, files: list[EvalFile], shelves: Shelves, catalogue: Catalogue
    ) -> None:
        self.name, self.settings, self.shelves, self.catalogue = shown(name), settings, shelves, catalogue
        self.alone = sum(format_of(file.path).container == "text" for file in files) < _FOLDER_OF_ITEMS
        labels = {file.label for file in files if not is_answer_file(file.path)}
        self.profile = self._profile(
            [f for f in files if f.label not in labels or not is_answer_file(f.path)]
        )

    def add(self, file: EvalFile) -> None:
        if file.label in self.catalogue.ranges:
            self._add_answers(file)
        else:
            self._add_items(file)

    def _items(self, file: EvalFile) -> Iterator[Item]:
        return (self._item(record) for record in read_items(file.path, self.alone))

    def _item(self, record: Record) -> Item:
        return record if isinstance(record, Item) else as_item(record, self.settings.field)

    def _add_items(self, file: EvalFile) -> None:
        catalogue, first = self.catalogue, len(self.catalogue.own_ids)
        short: list[tuple[int, str]] = []
        records, has_text = [], False
        for number, item in enumerate(self._items(file), first):
            found, too_short = passages(item, self.profile.boilerplate)
            catalogue.too_short += [number] * too_short
            self.shelves.add(number, found, self.profile)
            if not found:
                short.append((number, "\n".join(field.text for field in item.fields)))
            has_text = has_text or bool(item.fields)
            records.append(ids.identity(item.record))
        if not has_text and file.path in self.settings.path:
            raise self._no_items(file.path)
        self._add_short(short)
        field = ids.id_field(records)
        catalogue.own_ids += (record.get(field, "") for record in records)
        catalogue.id_keys += (ids.id_key(record, field) for record in records)
        if field and field not in catalogue.id_fields:
            catalogue.id_fields.append(field)
        self.catalogue.ranges[file.label] = first, len(catalogue.own_ids)

    def _add_short(self, short: list[tuple[int, str]]) -> None:
        """Items too short to find alone still show a copy of their file, when several come in a row."""
        ends = np.cumsum([length(text) for _, text in short], dtype=np.int64) // _RUN_OF_SHORT_ITEMS
        for _, group in groupby(zip(ends, short, strict=True), lambda pair: pair[0]):
            numbers, texts = zip(*(entry for _, entry in group), strict=True)
            if len(texts) > 1:
                self.shelves.add(numbers[0], [Passage("\n".join(texts), Role.DETAIL)], self.profile)

    def _add_answers(self, file: EvalFile) -> None:
        """BFCL's answers belong to the questions of the same id, or else of the same row."""
        first, stop = self.catalogue.ranges[file.label]
        numbers = {own: number for number, own in enumerate(self.catalogue.own_ids[first:stop], first)}
        for row, item in enumerate(self._items(file) if stop > first else (), first):
            number = numbers.get(str(item.record.get("id")), min(row, stop - 1))
            self.shelves.add(
                number, [Passage(field.text, Role.DETAIL) for field in item.fields], self.profile
            )

    def _profile(self, files: list[EvalFile]) -> Profile:
        records, total = _evenly(record for file in files for record in read_items(file.path, self.alone))
        self._check_fields(records)
        items = list(map(self._item, records))
        sample = list({tuple(item.fields): item for item in items if item.fields}.values())
        if not sample:
            raise self._no_items(", ".join(self.settings.path))
        characters = sum(len(field.text) for item in items for field in item.fields)
        sample = sample[:: 1 + characters // _SAMPLE_CHARACTERS]
        boilerplate = find_boilerplate(sample)
        found = [passages(item, boilerplate)[0] for item in sample]
        folded = fold_passages(p._replace(text=p.text[:_SAMPLE_CHARACTERS]) for own in found for p in own)
        numbers = np.repeat(np.arange(len(found)), list(map(len, found)))
        common = seeds.common_grams(folded, numbers, boilerplate.many)
        crowding = characters * total // len(items) // _DENSE_CHARACTERS
        return Profile(
            boilerplate, common, min(_WIDEST_SPACING, seeds.STRIDE * (crowding + 1) if crowding else 1)
        )

    def _check_fields(self, records: list[Record]) -> None:
        rows = (record for record in records if self.settings.field and isinstance(record, dict))
        names = dict.fromkeys(name for row in rows for name, _ in leaves(row))
        for field in self.settings.field:
            if records and not any(is_within(name, field) for name in names):
                raise MixkitError(
                    f"Eval set {self.name}: no row has text in {field!r}. {suggest(field, names)}"
                )

    def _no_items(self, place: str) -> MixkitError:
        return MixkitError(
            f"Eval set {self.name}: {place} holds no items with text, so nothing could be looked for. "
            "Correct its path, or download it again."
        )


def _evenly(records: Iterator[Record]) -> tuple[list[Record], int]:
    """A sample from all through the records, and their number."""
    sample: list[Record] = []
    step, total = 1, 0
    for total, record in enumerate(records, 1):
        if (total - 1) % step == 0:
            sample.append(record)
            if len(sample) == seeds.LARGEST_SAMPLE:
                sample, step = sample[::2], 2 * step
    return sample, total
