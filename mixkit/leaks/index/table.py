"""What an eval index is made of, and how it is cached."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from mixkit.corpus.batch import Bytes, Positions
from mixkit.stored import replacing, to_json


@dataclass(frozen=True)
class PassageTable:
    """Passage `p` is `symbols[bounds[p] : bounds[p + 1]]`. `seeds` explains the flags and the hash table."""

    symbols: Bytes
    flags: Bytes
    bounds: Positions
    items: Positions
    """The number of each passage's item."""
    own: Positions
    least: Positions
    sieve: NDArray[np.uint64]
    heads: NDArray[np.uint32]
    places: NDArray[np.uint32]


@dataclass
class Catalogue:
    """What the items are. They are numbered through all the files."""

    ranges: dict[str, tuple[int, int]] = field(default_factory=dict)
    """For each file's label, its first item and the one after its last."""
    own_ids: list[str] = field(default_factory=list)
    id_keys: list[str] = field(default_factory=list)
    id_fields: list[str] = field(default_factory=list)
    too_short: list[int] = field(default_factory=list)
    key: str = ""
    """A hash of all that decides what a search finds."""


def save(path: Path, table: PassageTable, catalogue: Catalogue) -> None:
    """A folder that cannot be written only costs the next run time."""
    with suppress(OSError), replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, catalogue=np.frombuffer(to_json(catalogue).encode(), np.uint8), **vars(table))


def load(path: Path) -> tuple[PassageTable, Catalogue] | None:
    """None for a file that is missing or damaged; the archive holds a checksum of each array."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            arrays = {name: archive[name] for name in archive.files}
        catalogue = msgspec.convert(json.loads(arrays.pop("catalogue").tobytes()), Catalogue)
        table = PassageTable(**arrays)
    except Exception:  # damage shows as many kinds of error, and each has the same remedy
        return None
    with suppress(OSError):
        path.touch()
    return table, catalogue
