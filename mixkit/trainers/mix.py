"""An arm as an export sees it: amounts in the trainer's unit, and files grouped by how they are read."""

import glob
import math
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from mixkit import corpus
from mixkit.arms.manifest import Manifest
from mixkit.corpus import SourceFile
from mixkit.units import count

Unit = Literal["bytes", "documents", "tokens"]
_DIGITS = 12
_FEW_DOCUMENTS = 100


@dataclass(frozen=True)
class Mix:
    path: Path
    manifest: Manifest
    files: Mapping[str, Sequence[SourceFile]]
    unit: Unit
    amounts: dict[str, float]
    """How many units the arm holds of each domain."""
    tokenized: str
    """The folder under which the user keeps each domain's tokenised data."""

    @property
    def weights(self) -> dict[str, float]:
        """Decimals that sum to 1."""
        return {name: part / 10**_DIGITS for name, part in whole_parts(self.amounts, 10**_DIGITS).items()}

    def tokenized_folder(self, name: str) -> str:
        return os.path.join(self.tokenized, self.manifest.domains[name].folder)


class Written(NamedTuple):
    text: str
    notes: Sequence[str] = ()


class Group(NamedTuple):
    """Files of one domain that one call of a client can read."""

    container: str
    """`text` for files that are taken whole."""
    field: str | None
    """The one field, perhaps dotted, whose string is the text. None if the text is put together."""
    folder: str
    paths: list[str]
    pattern: str | None
    """A glob, from the domain's folder, that finds exactly these files."""

    @property
    def globs(self) -> list[str]:
        if self.pattern:
            return [f"{glob.escape(self.folder)}/{self.pattern}"]
        return [glob.escape(path) for path in self.paths]


def whole_parts(amounts: Mapping[str, float], total: int) -> dict[str, int]:
    """Whole numbers, none of them zero, that sum to `total`: the largest remainders are rounded up."""
    scale = total / sum(amounts.values())
    parts = {name: max(1, math.floor(amount * scale)) for name, amount in amounts.items()}
    while missing := total - sum(parts.values()):
        step = 1 if missing > 0 else -1
        movable = (name for name in parts if parts[name] + step)
        parts[max(movable, key=lambda name: step * (amounts[name] * scale - parts[name]))] += step
    return parts


def groups_of(mix: Mix, name: str) -> list[Group]:
    alike: dict[tuple[str, corpus.ReadOptions], list[SourceFile]] = defaultdict(list)
    for file in mix.files[name]:
        alike[file.format.extension, file.reading].append(file)
    groups, folder = [], mix.manifest.domains[name].folder
    for (extension, reading), files in alike.items():
        paths = [file.path for file in files]
        found = [file.path for file in mix.files[name] if file.path.endswith(extension)]
        container = "text" if files[0].plain else files[0].format.container
        field = _only_field(paths[0], reading.fields) if container != "text" else None
        pattern = f"*{extension}" if found == paths else None
        groups.append(Group(container, field, os.path.join(mix.path, folder), paths, pattern))
    return groups


def _only_field(path: str, fields: tuple[str, ...]) -> str | None:
    if len(fields) != 1:
        return None
    for record in corpus.read_records(path):
        value: Any = record
        for key in fields[0].split("."):
            value = value.get(key) if isinstance(value, dict) else value and [value]
        if value:
            return fields[0] if isinstance(value, str) else None
    return None


def few_documents(mix: Mix) -> list[str]:
    return [
        f"{name} has {count(int(amount), 'document')}, so its share of any part of an epoch will vary widely."
        for name, amount in mix.amounts.items()
        if amount < _FEW_DOCUMENTS
    ]
