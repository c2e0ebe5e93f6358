"""Read the values of named fields for each document of a file, from its rows and its attribute files."""

import ast
import functools
import json
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from mixkit.corpus.batch import Batch, Positions, Span
from mixkit.corpus.files import SourceFile
from mixkit.corpus.labels.naming import label_text
from mixkit.corpus.names import Fields, splits_of
from mixkit.errors import MixkitError
from mixkit.runtime.shared_reads import shared

Values = list[Any]


def lookup(value: Any, name: str) -> Any:
    """Follow a dotted name into objects, lists of objects, and strings of JSON. None if it is not there."""
    if not name:
        return value
    if isinstance(value, str | bytes):
        value = decoded(value)
    if isinstance(value, list) and value and isinstance(value[0], tuple):  # as Arrow hands out a map
        value = dict(value)
    if isinstance(value, list):
        return [found for each in value if (found := lookup(each, name)) is not None]
    if isinstance(value, dict):
        return next((lookup(value[key], rest) for key, rest in splits_of(name) if key in value), None)
    return None


def decoded(text: str | bytes) -> Any:
    """Read JSON or, as in some dumps of RedPajama's `meta`, the `repr` of a dict. None for other text."""
    parsers: list[Callable[[Any], Any]] = [msgspec.json.decode, json.loads, ast.literal_eval]
    for parse in parsers if text.lstrip()[:1] in ("{", "[", b"{", b"[") else ():
        with suppress(msgspec.DecodeError, ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return parse(text)
    return None


def lookup_all(values: Values, name: str) -> Values:
    """Do `lookup` on each value, sooner for the usual object that has the key."""
    if not name:
        return values
    return [each[name] if type(each) is dict and name in each else lookup(each, name) for each in values]


class BatchValues:
    """One batch with the values of some fields, which are decoded once however many domains ask."""

    def __init__(self, file: SourceFile, batch: Batch, names: Fields) -> None:
        self.file, self.batch, self._names = file, batch, names
        self._values: dict[str, Values] = {}

    @functools.cached_property
    def _columns(self) -> dict[str, Values]:
        return self.file.handler.columns(self.file, self.batch, self._names)

    def values(self, name: str) -> Values:
        if name not in self._values:
            found: Values = [None] * len(self.batch.rows)
            for key, rest in splits_of(name):
                if key in self._columns:
                    found = first_given(found, lookup_all(self._columns[key], rest))
            self._values[name] = found
        return self._values[name]


def first_given(first: Values, second: Values) -> Values:
    """Take each of the first values, or the second where it is None."""
    if (missing := first.count(None)) in (0, len(first)):
        return second if missing else first
    return [other if each is None else each for each, other in zip(first, second, strict=True)]


def read_values(file: SourceFile, on_disk: Span | None, names: Sequence[str]) -> Iterator[BatchValues]:
    """Read a file, or a partition, once for all the tasks of a group that name the same fields."""
    fields = tuple(names)

    def read(readers: int) -> Iterator[BatchValues]:
        return (
            BatchValues(file, batch, fields) for batch in file.handler.batches_with(file, on_disk, fields)
        )

    return shared((file.path, on_disk.start if on_disk else 0, str(file.reading), fields), read)


def first_items(values: Values, kept: Positions, name: str) -> Values:
    """Take the kept values, and of a list its first item."""
    if len(kept) < len(values):
        values = [values[index] for index in kept.tolist()]
    if {list, dict}.isdisjoint(map(type, values)):
        return values
    values = [(each[0] if each else None) if type(each) is list else each for each in values]
    if nested := [each for each in values if isinstance(each, list | dict | tuple) and each]:
        inside = f"{name}.{next(iter(nested[0]))}" if isinstance(nested[0], dict) else ""
        remedy = f"Name a field inside it, such as {inside}." if inside else "Name a field of single values."
        raise MixkitError(
            f"{name!r} holds {repr(nested[0])[:60]}, which is no label.", remedy, setting="split_by"
        )
    return [None if isinstance(each, list | dict) else each for each in values]


def as_numbers(values: Values, name: str, file: SourceFile) -> NDArray[np.float64]:
    """Read values as numbers, with NaN for a missing one."""

    def number(value: Any) -> float:
        try:
            return float(value) if label_text(value) else math.nan
        except (TypeError, ValueError, OverflowError):
            cause = f"{name!r} holds {repr(value)[:60]}, which is no number."
            remedy = "Split it by its values, without edges, or filter out such rows."
            raise MixkitError(cause, remedy, path=file.path, setting="split_by") from None

    try:
        return np.array(values, np.float64)
    except (TypeError, ValueError, OverflowError):
        return np.array(list(map(number, values)), np.float64)
