"""Read the values of named fields for each document of a file, from its rows and its attribute files."""

import ast
import functools
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from mixkit.corpus.batch import Batch, Span
from mixkit.corpus.files import SourceFile
from mixkit.corpus.names import Fields, splits_of
from mixkit.runtime.together import shared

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


class Rows:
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


def read_rows(file: SourceFile, on_disk: Span | None, names: Sequence[str]) -> Iterator[Rows]:
    """Read a file, or a partition, once for all the tasks of a group that name the same fields."""
    fields = tuple(names)

    def read(readers: int) -> Iterator[Rows]:
        return (Rows(file, batch, fields) for batch in file.handler.batches_with(file, on_disk, fields))

    return shared((file.path, on_disk.start if on_disk else 0, str(file.reading), fields), read)
