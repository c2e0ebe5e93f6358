"""Build an index's tables. Each eval set is read twice: to sample its boilerplate, then for its passages."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import compress, groupby
from typing import NamedTuple

import numpy as np
import xxhash

from mixkit.benchmarks.eval_files import EvalReader
from mixkit.benchmarks.items import Item, Role
from mixkit.benchmarks.sets import EvalFile, set_name
from mixkit.config import EvalSet
from mixkit.corpus.batch import Positions
from mixkit.errors import MixkitError
from mixkit.leaks.index import shingles
from mixkit.leaks.index.boilerplate import Boilerplate, find_boilerplate
from mixkit.leaks.index.passages import SHORTEST, Passage, passages
from mixkit.leaks.index.table import ItemTable, PassageTable
from mixkit.leaks.match.alphabet import count_symbols
from mixkit.leaks.match.ids import id_field, id_keys
from mixkit.leaks.match.normalize import MARGIN, Normalized, normalize_texts
from mixkit.leaks.reworded.item_text import question_text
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
    """Read the eval sets, and tabulate their passages and their items."""
    builder = _Builder()
    for name, group in groupby(files, lambda file: file.set):
        reader = EvalReader(name, sets[name], list(group))
        with reporter.progress(f"Reading eval set {set_name(name)}", 0):
            builder.start_set(sample := sample_set(reader))
        with reporter.progress(f"Indexing eval set {set_name(name)}", sample.total) as advance:
            for file in reader.files:
                if not reader.only_answers(file):
                    builder.add_items(file.id_prefix, reader.items(file), advance)
            builder.flush()
    with reporter.progress("Sorting the eval index", 0):
        return builder.finish()


class SetSample(NamedTuple):
    """Some distinct items from all through an eval set, and what they show about it."""

    items: list[Item]
    boilerplate: Boilerplate
    characters: int
    """An estimate for the whole set."""
    total: int
    """The items of the whole set."""


def sample_set(reader: EvalReader) -> SetSample:
    """Sample a set's items, and find their boilerplate."""
    sample, total = reader.sample(shingles.LARGEST_SAMPLE - 1)
    characters = sum(len(field.text) for item in sample for field in item.fields)
    items = list({item.fields: item for item in sample if item.fields}.values())
    items = items[:: 1 + characters // _CHARACTERS_AT_ONCE]
    return SetSample(items, find_boilerplate(items), characters * total // len(sample), total)


class _Builder:
    """Collects items, one set after another, and normalises their passages a few megabytes at a time."""

    def __init__(self) -> None:
        self.items = ItemTable()
        self.symbols, self.flags = bytearray(MARGIN), bytearray(MARGIN)
        self.columns: list[Positions] = []
        self.pending: list[tuple[int, Passage]] = []
        self.pending_characters = 0

    def start_set(self, sample: SetSample) -> None:
        """Find a set's common grams, and how far apart its shingles lie."""
        excess = sample.characters // _DENSE_CHARACTERS
        self.spacing = min(_WIDEST_SPACING, shingles.STRIDE * (excess + 1)) if excess else 1
        self.boilerplate = sample.boilerplate
        self.sampled = {item.fields: (item, passages(item, self.boilerplate)) for item in sample.items}
        found = [each for _, (each, _) in self.sampled.values()]
        starts = [
            p._replace(parts=(" ".join(p.parts)[:_CHARACTERS_AT_ONCE],)) for each in found for p in each
        ]
        groups = np.repeat(self.boilerplate.groups, list(map(len, found)))
        self.common = shingles.common_grams(_normalized(starts)[0], groups, self.boilerplate.threshold)

    def add_items(self, prefix: str, items: Iterator[Item], advance: Callable[[float], None]) -> None:
        first = len(self.items.own_ids)
        ids, short = [], {}
        for number, item in enumerate(items, first):
            sampled, chosen = self.sampled.get(item.fields, (None, None))
            found, too_short = chosen if chosen and sampled == item else passages(item, self.boilerplate)
            self.items.too_short += [number] * too_short
            self._add(number, found)
            if not found:
                short[number] = "\n".join(field.text for field in item.fields)
            ids.append(item.ids)
            self.items.questions.append(question_text(item))
            advance(1)
        self._add_runs(short)
        field = id_field(ids)
        self.items.own_ids += (row.get(field, "") for row in ids)
        self.items.id_keys += id_keys(ids, field, first)
        self.items.id_fields += [field] if field else []
        self.items.ranges[prefix] = first, first + len(ids)

    def flush(self) -> None:
        """Normalise the pending passages, and choose their shingles."""
        found = [passage for _, passage in self.pending]
        text, joints = _normalized(found)
        columns = np.array([(k, p.shortest, p.kind) for k, p in self.pending], np.int64).reshape(-1, 3)
        usable = np.diff(text.bounds) >= columns[:, 1]
        if not usable.all():  # some are mostly markup, spaces or punctuation
            text, joints = _normalized(list(compress(found, usable)))
        items, shortest, kinds = map(np.ascontiguousarray, columns[usable].T)
        flags, own = shingles.flag_symbols(text, joints, shortest, self.common, self.spacing)
        self.symbols += text.symbols[MARGIN:-MARGIN].data
        self.flags += flags[MARGIN:-MARGIN].data
        self.columns.append(np.stack([np.diff(text.bounds), items, own, shortest, kinds]))
        self.pending, self.pending_characters = [], 0
        if len(self.symbols) > _MOST_SYMBOLS:
            raise MixkitError(
                "The eval sets hold over 4 billion characters.", "Choose the fields to look for with `field`."
            )

    def finish(self) -> tuple[PassageTable, ItemTable]:
        self.symbols += bytes(MARGIN)
        self.flags += bytes(MARGIN)
        symbols, flags = np.frombuffer(self.symbols, np.uint8), np.frombuffer(self.flags, np.uint8)
        sizes, items, own, shortest, kinds = map(np.ascontiguousarray, np.concatenate(self.columns, axis=1))
        bounds = np.cumsum(np.concatenate([[MARGIN], sizes]))
        digest = xxhash.xxh3_128(
            to_json([self.items.id_keys, self.items.id_fields, *self.items.ranges.values()]).encode()
        )
        for array in (symbols, flags, bounds, items, shortest, kinds):
            digest.update(array.data)
        self.items.digest = digest.hexdigest()
        hash_table = shingles.hash_table(symbols, flags)
        return PassageTable(symbols, flags, bounds, items, own, shortest, kinds, *hash_table), self.items

    def _add(self, item: int, found: list[Passage]) -> None:
        self.pending += [(item, passage) for passage in found]
        self.pending_characters += sum(passage.characters for passage in found)
        if self.pending_characters >= _CHARACTERS_AT_ONCE:
            self.flush()

    def _add_runs(self, short: dict[int, str]) -> None:
        """Join items that are too short to find alone: several in a row still show a copy of their file."""
        runs = np.cumsum(list(map(count_symbols, short.values())), dtype=np.int64) // _RUN_OF_SHORT_ITEMS
        for _, run in groupby(short, dict(zip(short, runs, strict=True)).get):
            if len(numbers := list(run)) > 1:
                text = "\n".join(short[k] for k in numbers)
                self._add(numbers[0], [Passage((text,), SHORTEST[Role.OTHER])])


def _normalized(found: list[Passage]) -> tuple[Normalized, Positions]:
    """Normalise passages, and find the symbol at which each part of a chain starts."""
    text = normalize_texts([part.encode(errors="replace") for each in found for part in each.parts])
    parts = np.array([len(each.parts) for each in found], np.int64)
    is_joint = np.repeat(parts > 1, parts) & (np.diff(text.bounds) > 0)
    firsts = np.append(0, np.cumsum(parts))
    return text._replace(offsets=text.offsets[firsts], bounds=text.bounds[firsts]), text.bounds[:-1][is_joint]
