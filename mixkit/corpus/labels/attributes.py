"""Read labels from files that lie beside the shards, row for row: Dolma's attributes, or NumPy arrays."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, takewhile
from typing import Any, NamedTuple

import numpy as np

from mixkit.config import Domain
from mixkit.corpus.discovery.walking import Walk
from mixkit.corpus.files import Problem, SourceFile, Unreadable, refuse
from mixkit.corpus.formats.problems import decoding, require_unchanged, unreadable
from mixkit.corpus.labels.values import BatchValues, Values, first_given, lookup_all
from mixkit.corpus.names import Fields, Record, splits_of
from mixkit.errors import MixkitError

ID_FIELD = "id"
"""Where a row and its attributes both have this field, the two must agree."""

_ARRAY_ROWS = 1 << 12
_SUFFIX = re.compile(r"[._-]+")


class AttributeFile(NamedTuple):
    """A file with one entry for each row of a shard."""

    file: SourceFile
    field: str
    """The name of its one column, if it is an array or a text file. Empty for a file of rows."""


def _stem(file: SourceFile) -> str:
    return os.path.basename(file.path).removesuffix(file.own_extension)


def _shared_folders(first: str, second: str) -> int:
    """Count the folders that two paths have in common at their ends."""
    pairs = zip(first.split("/")[-2::-1], second.split("/")[-2::-1], strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def list_attributes(paths: Sequence[str]) -> list[list[SourceFile]]:
    """List the files that each of a domain's `attributes` paths reaches."""
    walks = [Walk(Domain((path,))) for path in paths]
    refuse(problem for walk in walks for problem in walk.problems)
    return [walk.files for walk in walks]


def attributes_near(shards: Sequence[SourceFile]) -> list[str]:
    """List the folders that have an attribute file for each shard, beside the shards' folder `documents`.

    Those are Dolma's `attributes/NAME`, and WebOrganizer's folders of arrays.
    """
    if not shards or "/documents/" not in shards[0].path:
        return []
    root = glob.escape(shards[0].path.rpartition("/documents/")[0])
    folders = glob.glob(f"{root}/attributes/*/") or glob.glob(f"{root}/attributes/")
    others = (
        folder for folder in glob.glob(f"{root}/*/") if not folder.endswith(("/documents/", "/attributes/"))
    )
    folders += [folder for folder in others if any(glob.iglob("**/*.npy", root_dir=folder, recursive=True))]
    found = []
    for folder in sorted(map(os.path.normpath, folders)):
        with suppress(Unreadable):
            match_attributes([folder], shards)
            found.append(folder)
    return found


def match_attributes(
    paths: Sequence[str], shards: Sequence[SourceFile], listed: Sequence[list[SourceFile]] = ()
) -> dict[str, tuple[AttributeFile, ...]]:
    """Find, by each shard's path, the attribute files that are named after it. Each path must have one.

    Of shards with the same name, a file goes with the one whose folders end most like its own.
    `listed` has the files of each path, where they are known.
    """
    by_stem: dict[str, list[SourceFile]] = {}
    for shard in shards:
        by_stem.setdefault(_stem(shard), []).append(shard)
    matched: dict[str, tuple[AttributeFile, ...]] = {shard.path: () for shard in shards}
    for path, files in zip(paths, listed or list_attributes(paths), strict=True):
        found: dict[str, list[tuple[int, AttributeFile]]] = {shard.path: [] for shard in shards}
        for file in files:
            name = os.path.basename(file.path)
            ends = [each.span() for each in _SUFFIX.finditer(name)][::-1]
            start, stop = next((end for end in ends if name[: end[0]] in by_stem), (0, 0))
            if not (namesakes := by_stem.get(name[:start], [])):
                continue
            alike = [_shared_folders(shard.path, file.path) for shard in namesakes]
            if alike.count(max(alike)) == 1:
                shard = namesakes[alike.index(max(alike))]
                found[shard.path].append((max(alike), _described(file, _stem(file)[stop:], shard)))
        refuse(_lacking(shard, path) for shard, own in found.items() if not own)
        for shard_path, own in found.items():
            best = max(alike for alike, _ in own)
            matched[shard_path] += tuple(each for alike, each in own if alike == best)
    return matched


def _described(file: SourceFile, suffix: str, shard: SourceFile) -> AttributeFile:
    """Name an array for its folder, above any that it has in common with the shard, and its own suffix."""
    if not (file.format.is_plain or file.format.handler.holds_tokens):
        return AttributeFile(file, "")
    folders = file.path.split("/")[:-1]
    folder = folders[-1 - min(_shared_folders(file.path, shard.path), len(folders) - 1)]
    if os.path.dirname(file.path) == os.path.dirname(shard.path):
        return AttributeFile(file, suffix or "label")
    return AttributeFile(file, f"{folder}.{suffix}" if suffix else folder)


def _lacking(shard: str, path: str) -> Problem:
    remedy = "Add one whose name starts with the shard's, in folders like the shard's, or exclude the shard."
    return Problem(shard, "access", f"it has no attribute file in {path}.", remedy)


def read_entries(source: AttributeFile) -> Iterator[Record]:
    """Read each entry as a record. Dolma's attributes are also given under their bare names."""
    file = source.file
    if not source.field:
        for record in file.handler.records(file):
            yield inner | record if isinstance(inner := record.get("attributes"), dict) else record
    elif file.format.is_plain:
        with decoding(file):
            text = "".join(record["text"] for record in file.handler.records(file))
        yield from ({source.field: line.strip()} for line in text.removeprefix("\ufeff").splitlines())
    else:
        array = _load(file)
        for start in range(0, len(array), _ARRAY_ROWS):
            some = array[start : start + _ARRAY_ROWS]
            some = some if some.ndim == 1 else some[:, 0] if some.shape[1] == 1 else some.argmax(axis=1)
            if some.dtype.kind == "f" and some.itemsize < 8:  # so that a stored 3.1 is not under 3.1
                some = some.astype(str).astype(float)
            yield from ({source.field: value} for value in some.tolist())
    require_unchanged(file)


def _load(file: SourceFile) -> Any:
    try:
        with decoding(file):
            array = np.lib.format.open_memmap(file.path, mode="r")
    except ValueError as error:
        remedy = "Save it with numpy.save, as numbers or strings: arrays of Python objects are never loaded."
        raise unreadable(file, "format", f"it is no readable NumPy array ({error}).", remedy) from error
    if array.ndim not in (1, 2) or 0 in array.shape[1:]:
        remedy = "Give one label for each row, or one score for each row and class."
        raise unreadable(file, "format", f"its array has the shape {array.shape}.", remedy)
    return array


def span_score(value: Any) -> Any:
    """Turn `[start, end, score]` spans into their mean score by length, and an empty list into None."""
    if not isinstance(value, list):
        return value
    try:
        if len(value) == 1 and isinstance(value[0], list) and len(value[0]) == 3:
            return value[0][2]
        sizes = [max(stop - start, 1) for start, stop, _ in value]
        return sum(size * span[2] for size, span in zip(sizes, value, strict=True)) / sum(sizes)
    except (TypeError, ValueError, KeyError):
        return value
    except ZeroDivisionError:
        return None


class Attributes:
    """Reads one shard's attribute files in step with its batches."""

    def __init__(self, shard: SourceFile, sources: Sequence[AttributeFile], names: Fields) -> None:
        keys = {key for name in names for key, _ in splits_of(name)}
        self.shard, self.names, self.rows = shard, names, 0
        self.entries = {each: read_entries(each) for each in sources if not each.field or each.field in keys}
        self.counts = dict.fromkeys(self.entries, 0)
        self.mismatch: MixkitError | None = None

    def values(self, rows: BatchValues) -> dict[str, Values]:
        """Give each name's values for the next batch's documents: the attribute, or else the row's own."""
        batch, found = rows.batch, {name: rows.values(name) for name in self.names}
        count, places = len(batch.rows) + batch.empty, self.shard.handler.places(batch).tolist()
        for source, entries in self.entries.items():
            taken = list(islice(entries, count))
            self.counts[source] += len(taken)
            taken += [{}] * (count - len(taken))
            own = [taken[place] for place in places]
            self._check_ids(source, own, rows)
            for name in self.names:
                found[name] = first_given(list(map(span_score, lookup_all(own, name))), found[name])
        self.rows += count
        return found

    def _check_ids(self, source: AttributeFile, entries: Sequence[Record], rows: BatchValues) -> None:
        for entry, expected in zip(entries, rows.values(ID_FIELD), strict=True) if not self.mismatch else ():
            found = entry.get(ID_FIELD)
            if found != expected and None not in (found, expected) and str(found) != str(expected):
                cause = f"it has the id {found!r} where {self.shard.path} has {expected!r}."
                self.mismatch = unreadable(source.file, "field", cause, "Put its rows in the shard's order.")
                return

    def finish(self) -> None:
        """Raise `Unreadable` unless each file had one entry for each row, in the rows' order."""
        for source, entries in self.entries.items():
            blank_line = {source.field: ""}
            count = self.counts[source] + sum(entry != blank_line for entry in entries)
            if count != self.rows:
                cause = f"it has {count:,} rows, but {self.shard.path} has {self.rows:,}."
                raise unreadable(source.file, "field", cause, "Write one for each of the shard's, in order.")
        if self.mismatch:
            raise self.mismatch
