"""An eval item: its strings, and what part each of them plays."""

import functools
import re
from enum import IntEnum
from typing import Any, NamedTuple

from mixkit.corpus import leaves
from mixkit.leaks.match.ids import is_id_field


class Role(IntEnum):
    """The value is how many symbols a string needs before it alone shows a leak."""

    QUESTION = 24
    ANSWER = 48
    DETAIL = 80


class Field(NamedTuple):
    name: str
    text: str
    role: Role


class Item(NamedTuple):
    fields: list[Field]
    record: dict[str, Any]


_ROLES = {
    Role.DETAIL: "choice|option|ending|distractor|context|system|meta|function|tool|alias|^tests?(_|$)"
    "|(type|kind|category|format|source|language|title|name|role|from)$",
    Role.ANSWER: "answer|solution|completion|response|output|target|code$|^a$",
    Role.QUESTION: "question|prompt|problem|query|instruction|input|text|content|sentence|ctx|premise|goal"
    "|stem|turns|message|conversation|claim|^q$",
}
_SPEAKERS = {"system": Role.DETAIL, "tool": Role.DETAIL, "assistant": Role.ANSWER, "gpt": Role.ANSWER}
_SPEAKER_FIELDS, _SPEECH_FIELDS = (".role", ".from"), (".content", ".value")
_ADDRESS = re.compile(r"\w+://\S*")


def is_question(text: str) -> bool:
    return text.rstrip().endswith(("?", "？", "؟"))


def as_item(record: dict[str, Any], chosen: tuple[str, ...]) -> Item:
    """With `chosen` fields, only those are looked for, and each as if it were the question."""
    strings = list(leaves(record))
    speakers = iter([text for name, text in strings if name.endswith(_SPEAKER_FIELDS)])
    fields: list[Field] = []
    unnamed: list[int] = []
    for name, text in strings:
        role = Role.QUESTION if chosen else _named_role(name)
        if role is Role.QUESTION and name.endswith(_SPEECH_FIELDS):
            role = _SPEAKERS.get(next(speakers, ""), role)
        if text and _wanted(name, chosen) and not _ADDRESS.fullmatch(text):
            unnamed += [] if role else [len(fields)]
            fields.append(Field(name, text, role or (Role.QUESTION if is_question(text) else Role.DETAIL)))
    if fields and all(field.role is not Role.QUESTION for field in fields):
        # No usual name: the question is the first string of some length, or else the longest.
        for place in unnamed:
            fields[place] = fields[place]._replace(role=Role.ANSWER)
        place = max(unnamed or range(len(fields)), key=lambda k: min(len(fields[k].text), Role.QUESTION))
        fields[place] = fields[place]._replace(role=Role.QUESTION)
    return Item(first_questions(fields), record)


def first_questions(fields: list[Field]) -> list[Field]:
    """Later strings of one name, such as the turns of a chat, stay questions only if they ask something."""
    asked: set[str] = set()
    for place, (name, text, role) in enumerate(fields):
        if role is Role.QUESTION:
            if name in asked and not is_question(text):
                fields[place] = Field(name, text, Role.ANSWER)
            asked.add(name)
    return fields


def is_within(name: str, field: str) -> bool:
    return f"{name}.".startswith(f"{field}.")


@functools.lru_cache(4096)
def _wanted(name: str, chosen: tuple[str, ...]) -> bool:
    return any(is_within(name, field) for field in chosen) if chosen else not is_id_field(name)


@functools.lru_cache(4096)
def _named_role(name: str) -> Role | None:
    return next((role for role, words in _ROLES.items() if re.search(words, name.lower())), None)
