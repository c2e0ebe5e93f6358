"""Passages gathered into a table a few megabytes at a time, so that a large set is never held as strings."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from mixkit.corpus.batch import Positions
from mixkit.errors import MixkitError
from mixkit.leaks.index import shingles as seeds
from mixkit.leaks.index.boilerplate import Boilerplate
from mixkit.leaks.index.passages import Passage
from mixkit.leaks.index.table import PassageTable
from mixkit.leaks.match.normalize import MARGIN, Folded, fold_texts

_CHUNK_CHARACTERS = 4_000_000
_MOST_SYMBOLS = 2**32 - 2 * MARGIN


@dataclass(frozen=True)
class Profile:
    """What a sample says about one set."""

    boilerplate: Boilerplate
    common: seeds.Hashes
    spacing: int
    """Symbols from one anchor to the next."""


@dataclass
class Shelves:
    """The table's arrays in pieces, and the passages that are not yet folded."""

    symbols: bytearray = field(default_factory=lambda: bytearray(MARGIN))
    flags: bytearray = field(default_factory=lambda: bytearray(MARGIN))
    columns: list[Positions] = field(default_factory=list)
    waiting: list[tuple[int, Passage]] = field(default_factory=list)
    characters: int = 0

    def add(self, item: int, found: Iterable[Passage], profile: Profile) -> None:
        for passage in found:
            self.waiting.append((item, passage))
            self.characters += len(passage.text)
        if self.characters >= _CHUNK_CHARACTERS:
            self.flush(profile)

    def flush(self, profile: Profile) -> None:
        folded = fold_passages(passage for _, passage in self.waiting)
        usable = np.diff(folded.bounds) >= [passage.least for _, passage in self.waiting]
        if not usable.all():  # some are mostly markup, spaces or punctuation
            self.waiting = list(compress(self.waiting, usable))
            folded = fold_passages(passage for _, passage in self.waiting)
        items = np.array([item for item, _ in self.waiting], np.int64)
        least = np.array([passage.least for _, passage in self.waiting], np.int64)
        flags, own = seeds.flag(folded, least, profile.common, profile.spacing)
        self.symbols += folded.symbols[MARGIN:-MARGIN].data
        self.flags += flags[MARGIN:-MARGIN].data
        self.columns.append(np.stack([np.diff(folded.bounds), items, own, least]))
        self.waiting, self.characters = [], 0
        if len(self.symbols) > _MOST_SYMBOLS:
            raise MixkitError(
                "The eval sets hold over 4 billion letters. Choose the fields to look for with `field`."
            )

    def table(self) -> PassageTable:
        self.symbols += bytes(MARGIN)
        self.flags += bytes(MARGIN)
        symbols, flags = np.frombuffer(self.symbols, np.uint8), np.frombuffer(self.flags, np.uint8)
        sizes, items, own, least = map(np.ascontiguousarray, np.concatenate(self.columns, axis=1))
        bounds = np.cumsum(np.concatenate([[MARGIN], sizes]))
        return PassageTable(symbols, flags, bounds, items, own, least, *seeds.file_grams(symbols, flags))


def fold_passages(passages: Iterable[Passage]) -> Folded:
    return fold_texts([passage.text.encode(errors="replace") for passage in passages])
