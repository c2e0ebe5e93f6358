"""Build an index's tables. Each eval set is read twice: to sample its boilerplate, then for its passages."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress, groupby

import numpy as np
import xxhash

from mixkit.benchmarks.eval_files import EvalReader
from mixkit.benchmarks.items import Item, Role
from mixkit.benchmarks.sets import EvalFile
from mixkit.config import EvalSet
from mixkit.corpus.batch import Positions
from mixkit.errors import MixkitError
from mixkit.leaks.index import shingles
from mixkit.leaks.index.boilerplate import find_boilerplate
from mixkit.leaks.index.passages import SHORTEST, Passage, passages
from mixkit.leaks.index.table import ItemTable, PassageTable
from mixkit.leaks.match.alphabet import count_symbols
from mixkit.leaks.match.ids import id_field, id_keys
from mixkit.leaks.match.normalize import MARGIN, Normalized, normalize_texts
from mixkit.runtime import Reporter
from mixkit.stored import to_json

_CHARACTERS_AT_ONCE = 4_000_000
"""How much text is sampled or normalised at a time, so that a large set is never held as strings."""
_DENSE_CHARACTERS = 16_000_000
"""A set up to this size has a shingle at every symbol. A larger one has about as many, spread out."""
_WIDEST_SPACING = 64
_RUN_OF_SHORT_ITEMS = 120
_MOST_SYMBOLS = 2**32 - 2 * MARGIN


def build_tables(
    sets: Mapping[str, EvalSet], files: Sequence[EvalFile], reporter: Reporter
) -> tuple[PassageTable, ItemTable]:
    builder = _Builder()
    with reporter.progress("Indexing eval sets", sum(file.stamp.size for file in files)) as advance:
        for name, group in groupby(files, lambda file: file.set):
            reader = EvalReader(name, sets[name], list(group))
            builder.start_set(*reader.sample(shingles.LARGEST_SAMPLE - 1))
            for file in reader.files:
                add = builder.add_answers if file.label in builder.items.ranges else builder.add_items
                add(file.label, reader.items(file))
                advance(file.stamp.size)
            builder.flush()
    return builder.finish()


class _Builder:
    """Collects items, one set after another, and normalises their passages a few megabytes at a time."""

    def __init__(self) -> None:
        self.items = ItemTable()
        self.symbols, self.flags = bytearray(MARGIN), bytearray(MARGIN)
        self.columns: list[Positions] = []
        self.pending: list[tuple[int, Passage]] = []
        self.pending_characters = 0

    def start_set(self, sample: list[Item], total: int) -> None:
        """Find a set's boilerplate, and how far apart its shingles lie, from a sample of `total` items."""
        characters = sum(len(field.text) for item in sample for field in item.fields)
        excess = characters * total // len(sample) // _DENSE_CHARACTERS
        self.spacing = min(_WIDEST_SPACING, shingles.STRIDE * (excess + 1)) if excess else 1
        sample = list({item.fields: item for item in sample if item.fields}.values())
        sample = sample[:: 1 + characters // _CHARACTERS_AT_ONCE]
        self.boilerplate = find_boilerplate(sample)
        found = [passages(item, self.boilerplate)[0] for item in sample]
        text = _normalized(passage.text[:_CHARACTERS_AT_ONCE] for each in found for passage in each)
        numbers = np.repeat(np.arange(len(found)), list(map(len, found)))
        self.common = shingles.common_grams(text, numbers, self.boilerplate.threshold)

    def add_items(self, label: str, items: Iterator[Item]) -> None:
        first = len(self.items.own_ids)
        ids, short = [], {}
        for number, item in enumerate(items, first):
            found, too_short = passages(item, self.boilerplate)
            self.items.too_short += [number] * too_short
            self._add(number, found)
            if not found:
                short[number] = "\n".join(field.text for field in item.fields)
            ids.append(item.ids)
        self._add_runs(short)
        field = id_field(ids)
        self.items.own_ids += (row.get(field, "") for row in ids)
        self.items.id_keys += id_keys(ids, field, first)
        self.items.id_fields += [field] if field else []
        self.items.ranges[label] = first, first + len(ids)

    def add_answers(self, label: str, answers: Iterator[Item]) -> None:
        """Add BFCL's answers to the questions of the same id, or else of the same row."""
        first, stop = self.items.ranges[label]
        numbers = {own: number for number, own in enumerate(self.items.own_ids[first:stop], first) if own}
        for row, item in enumerate(answers if stop > first else (), first):
            number = numbers.get(item.ids.get("id", ""), min(row, stop - 1))
            self._add(number, [Passage(field.text, SHORTEST[Role.OTHER]) for field in item.fields])

    def flush(self) -> None:
        """Normalise the pending passages, and choose their shingles."""
        text = _normalized(passage.text for _, passage in self.pending)
        items, shortest = np.array([(k, p.shortest) for k, p in self.pending], np.int64).reshape(-1, 2).T
        usable = np.diff(text.bounds) >= shortest
        if not usable.all():  # some are mostly markup, spaces or punctuation
            text = _normalized(passage.text for _, passage in compress(self.pending, usable))
        flags, own = shingles.flag_symbols(text, shortest[usable], self.common, self.spacing)
        self.symbols += text.symbols[MARGIN:-MARGIN].data
        self.flags += flags[MARGIN:-MARGIN].data
        self.columns.append(np.stack([np.diff(text.bounds), items[usable], own, shortest[usable]]))
        self.pending, self.pending_characters = [], 0
        if len(self.symbols) > _MOST_SYMBOLS:
            raise MixkitError(
                "The eval sets hold over 4 billion letters.", "Choose the fields to look for with `field`."
            )

    def finish(self) -> tuple[PassageTable, ItemTable]:
        self.symbols += bytes(MARGIN)
        self.flags += bytes(MARGIN)
        symbols, flags = np.frombuffer(self.symbols, np.uint8), np.frombuffer(self.flags, np.uint8)
        sizes, items, own, shortest = map(np.ascontiguousarray, np.concatenate(self.columns, axis=1))
        bounds = np.cumsum(np.concatenate([[MARGIN], sizes]))
        digest = xxhash.xxh3_128(
            to_json([self.items.id_keys, self.items.id_fields, *self.items.ranges.values()]).encode()
        )
        for array in (symbols, flags, bounds, items, shortest):
            digest.update(array.data)
        self.items.digest = digest.hexdigest()
        hash_table = shingles.hash_table(symbols, flags)
        return PassageTable(symbols, flags, bounds, items, own, shortest, *hash_table), self.items

    def _add(self, item: int, found: list[Passage]) -> None:
        self.pending += [(item, passage) for passage in found]
        self.pending_characters += sum(len(passage.text) for passage in found)
        if self.pending_characters >= _CHARACTERS_AT_ONCE:
            self.flush()

    def _add_runs(self, short: dict[int, str]) -> None:
        """Join items that are too short to find alone: several in a row still show a copy of their file."""
        runs = np.cumsum(list(map(count_symbols, short.values())), dtype=np.int64) // _RUN_OF_SHORT_ITEMS
        for _, run in groupby(short, dict(zip(short, runs, strict=True)).get):
            if len(numbers := list(run)) > 1:
                self._add(numbers[0], [Passage("\n".join(short[k] for k in numbers), SHORTEST[Role.OTHER])])


def _normalized(texts: Iterable[str]) -> Normalized:
    return normalize_texts([text.encode(errors="replace") for text in texts])
