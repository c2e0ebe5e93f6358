"""Define the two tables of an eval index, and cache them in one file."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from mixkit.corpus.batch import Bytes, Positions
from mixkit.leaks.match.ids import IdKey
from mixkit.stored import replacing, to_json

WHOLE, EXCERPT, CHAIN, LOOSE_CHAIN = range(4)
"""The kinds of passage: a string or its question; another part of a prompt; short parts that stand together;
and such parts without their context, which count only outside a copy of another item."""


class PassageTable(NamedTuple):
    """The normalised passages and their shingles. Passage `p` is `symbols[bounds[p] : bounds[p + 1]]`."""

    symbols: Bytes
    flags: Bytes
    bounds: Positions
    items: Positions
    """The number of each passage's item."""
    own: Positions
    """How many symbols of each passage are not boilerplate."""
    shortest: Positions
    kinds: Positions
    bloom: NDArray[np.uint64]
    heads: NDArray[np.uint32]
    places: NDArray[np.uint32]
    """The grams of the Bloom filter's word `w` start at the symbols `places[heads[w] : heads[w + 1]]`."""


@dataclass
class ItemTable:
    """The names and ids of the items, which are numbered through all the files."""

    ranges: dict[str, tuple[int, int]] = field(default_factory=dict)
    """For each file's id prefix, its first item and the one after its last."""
    own_ids: list[str] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)
    """The text of each item that is looked for in other words."""
    id_keys: list[IdKey] = field(default_factory=list)
    id_fields: list[str] = field(default_factory=list)
    too_short: list[int] = field(default_factory=list)
    digest: str = ""
    """A hash of all in both tables that decides which copies and ids are found."""


def save(path: Path, passages: PassageTable, items: ItemTable) -> None:
    """Write the tables, if the folder allows it: if not, the next run builds them again."""
    with suppress(OSError), replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, item_table=np.frombuffer(to_json(items).encode(), np.uint8), **passages._asdict())


def load(path: Path) -> tuple[PassageTable, ItemTable] | None:
    """Read the tables, or None from a file that is missing or fails the archive's checksums."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            passages = PassageTable(*(archive[name] for name in PassageTable._fields))
            items = msgspec.convert(json.loads(archive["item_table"].tobytes()), ItemTable)
    except Exception:  # damage shows as many kinds of error, and each has the same remedy
        return None
    with suppress(OSError):
        path.touch()
    return passages, items
