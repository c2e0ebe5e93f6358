"""Define the item: one question of a benchmark, as the leak check and a search's tasks both see it."""

import json
from collections.abc import Mapping
from enum import IntEnum
from typing import Any, NamedTuple

from mixkit.benchmarks.names import plain

Record = dict[str, Any]
Role = IntEnum("Role", "QUESTION ANSWER OTHER CONTEXT CHOICE")

_TEXT_KEYS = (
    "content", "value", "text", "input_text", "number", "spans", "date", "aliases", "contexts", "sentences",
)  # fmt: skip
"""Where an object keeps its text: the first of these that is filled."""


class Field(NamedTuple):
    """One string of an item, under its dotted name."""

    name: str
    text: str
    role: Role


class ChoiceLabel(NamedTuple):
    """A value that points to the right choice, such as `B` or `2`."""

    field: str
    value: str
    readings: Mapping[str, int]
    """The choice that it means under each convention that it fits."""


class Item(NamedTuple):
    """One question of a benchmark. A task scores its `answer`, and the leak check looks for its `fields`."""

    fields: tuple[Field, ...]
    """Every string but ids and URLs: those of the parts below, and others such as tests or tools."""
    context: str = ""
    question: str = ""
    choices: tuple[str, ...] = ()
    answer: str | None = None
    """The right answer's text. Empty where the row withholds it, and None where it could not be found."""
    ids: Mapping[str, str] = {}
    """The row's id fields and `ORIGIN_FIELDS`."""
    label: ChoiceLabel | None = None
    """The row's label, for as long as it is not known which choice that is."""

    @property
    def prompt(self) -> str:
        return "\n".join(filter(None, (self.context, self.question)))


def as_text(value: Any) -> str:
    """Give a value as text: a list by lines, an object by the member that holds its text, or else as JSON."""
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    if isinstance(value, list):
        return "\n".join(filter(None, map(as_text, value)))
    if isinstance(value, Mapping) and (key := text_key(value)):
        inner = value[key]
        is_date = key == "date" and isinstance(inner, Mapping)
        return " ".join(filter(None, map(as_text, inner.values()))) if is_date else as_text(inner)
    return json.dumps(value, ensure_ascii=False, default=str)


def text_key(value: Mapping[str, Any]) -> str | None:
    """Find the key under which an object keeps its text, if it has a usual one."""
    own = {plain(str(key)): key for key in value}
    keys = [own[key] for key in _TEXT_KEYS if key in own]
    if (
        keys in (["date"], ["number"]) and len(value) > 1
    ):  # one member among others, such as a call's argument
        return None
    return next((key for key in keys if value[key] not in (None, "", [], {})), keys[0] if keys else None)


def is_question(text: str) -> bool:
    """Say whether a text ends in a question mark."""
    return text.rstrip().endswith(("?", "？", "؟"))
