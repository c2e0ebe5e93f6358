"""Read one row of a benchmark as an item: the type that the leak check and a search's tasks share."""

import functools
import json
import re
from collections.abc import Mapping
from enum import IntEnum
from typing import Any, NamedTuple

from mixkit.corpus import leaves
from mixkit.corpus.qa_names import ANSWERS, item_names

Record = dict[str, Any]
Role = IntEnum("Role", "QUESTION ANSWER OTHER")


class Field(NamedTuple):
    """One string of an item, under its dotted name."""

    name: str
    text: str
    role: Role


class Item(NamedTuple):
    """One question of a benchmark. A task scores its `answer`, and the leak check looks for its `fields`."""

    fields: tuple[Field, ...]
    """Every string but ids and URLs: those of the parts below, and others such as tests or tools."""
    context: str = ""
    question: str = ""
    choices: tuple[str, ...] = ()
    answer: str | None = None
    """The right answer's text. None where no field is known to hold it."""
    ids: Mapping[str, str] = {}
    """The row's id fields and `ORIGIN_FIELDS`."""

    @property
    def prompt(self) -> str:
        return "\n".join(filter(None, (self.context, self.question)))


ORIGIN_FIELDS = ("source", "dataset", "split")
_ID_FIELD = re.compile(r"(?i:(?:.*[._ -])?(?:[guq]|uu|gu)?id)|.*[a-z]I[dD]")
_CONTEXTS, _QUESTIONS = item_names("context"), item_names("question")
_CHOICES, _ANSWERS = item_names("choices"), item_names("answer")
_CHATS = ("messages", "conversations")
_ROLE_PATTERNS = {
    Role.OTHER: "choice|option|ending|distractor|context|system|meta|function|tool|alias|^tests?(_|$)"
    "|(type|kind|category|format|source|language|title|name|role|from)$",
    Role.ANSWER: "|".join(name for name in _ANSWERS if name in ANSWERS) + "|code$|^a$",
    Role.QUESTION: "|".join(_QUESTIONS)
    + "|content|sentence|ctx|premise|goal|stem|turns|message|conversation|claim|^q$",
}
"""What a string's dotted name may contain to have each role. The first that fits counts."""
_SPEAKERS = {"system": Role.OTHER, "tool": Role.OTHER, "assistant": Role.ANSWER, "gpt": Role.ANSWER}
_SPEAKER_FIELDS, _TURN_FIELDS = (".role", ".from"), (".content", ".value")
_URL = re.compile(r"\w+://\S*")
_CALCULATOR_NOTE = re.compile(r"<<[^<>]*=[^<>]*>>")
_SHORT_STRING = 24


def as_item(
    record: Record, only: tuple[str, ...] = (), prompt: str | None = None, answer: str | None = None
) -> Item:
    """Read a row by the usual names of its fields, or by the dotted names `prompt` and `answer`.

    With `only`, `fields` holds just those, each as a question. Raises `KeyError` for a name that is missing.
    """
    row = {str(key).strip().lower(): value for key, value in record.items()}
    context = [] if prompt else [row[key] for key in _CONTEXTS if key in row]
    question = [_lookup(record, prompt)] if prompt else [row[key] for key in _QUESTIONS if key in row]
    choices = tuple(map(as_text, _first_list(row, _CHOICES)))
    answers = [row[key] for key in _ANSWERS if key in row]
    if answer:
        answers = [_lookup(record, answer)]
        context, question = ([v for v in part if v is not answers[0]] for part in (context, question))
    elif not answers and (chat := _first_list(row, _CHATS)):
        context, question, answers = [], chat[:-1], chat[-1:]
    elif not answers and "text" in row and not prompt:  # a validation set: all of it is scored
        context, question, answers = [], [], [row["text"]]
    ids = {
        name: " ".join(str(value).split())
        for name, value in record.items()
        if isinstance(value, str | int) and (name in ORIGIN_FIELDS or is_id_field(name))
    }
    right = _answer_text(answers[0], choices) if answers else None
    return Item(_fields(record, only), as_text(context), as_text(question), choices, right, ids)


def as_text(value: Any) -> str:
    """A field's value as text: a list by lines, a chat's turn by its content, other objects as JSON."""
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    if isinstance(value, list):
        return "\n".join(filter(None, map(as_text, value)))
    if isinstance(value, Mapping) and (key := next((k for k in ("content", "value") if k in value), None)):
        return as_text(value[key])
    return json.dumps(value, ensure_ascii=False, default=str)


def is_question(text: str) -> bool:
    return text.rstrip().endswith(("?", "？", "؟"))


def is_within(name: str, field: str) -> bool:
    return f"{name}.".startswith(f"{field}.")


@functools.lru_cache(4096)
def is_id_field(name: str) -> bool:
    return bool(_ID_FIELD.fullmatch(name))


def demote_later_turns(fields: list[Field]) -> tuple[Field, ...]:
    """Make answers of a name's later questions, such as the turns of a chat, unless they ask something."""
    asked: set[str] = set()
    for place, (name, text, role) in enumerate(fields):
        if role is Role.QUESTION:
            if name in asked and not is_question(text):
                fields[place] = Field(name, text, Role.ANSWER)
            asked.add(name)
    return tuple(fields)


def _fields(record: Record, only: tuple[str, ...]) -> tuple[Field, ...]:
    strings = list(leaves(record))
    speakers = iter([text for name, text in strings if name.endswith(_SPEAKER_FIELDS)])
    fields: list[Field] = []
    unnamed: list[int] = []
    for name, text in strings:
        role = Role.QUESTION if only else _role_by_name(name)
        if role is Role.QUESTION and name.endswith(_TURN_FIELDS):
            role = _SPEAKERS.get(next(speakers, ""), role)
        wanted = any(is_within(name, field) for field in only) if only else not is_id_field(name)
        if text and wanted and not _URL.fullmatch(text):
            unnamed += [] if role else [len(fields)]
            fields.append(Field(name, text, role or (Role.QUESTION if is_question(text) else Role.OTHER)))
    if fields and all(field.role is not Role.QUESTION for field in fields):
        # No usual name: the question is the first string of some length, or else the longest.
        for place in unnamed:
            fields[place] = fields[place]._replace(role=Role.ANSWER)
        place = max(unnamed or range(len(fields)), key=lambda k: min(len(fields[k].text), _SHORT_STRING))
        fields[place] = fields[place]._replace(role=Role.QUESTION)
    return demote_later_turns(fields)


@functools.lru_cache(4096)
def _role_by_name(name: str) -> Role | None:
    return next((role for role, words in _ROLE_PATTERNS.items() if re.search(words, name.lower())), None)


def _first_list(row: Record, names: tuple[str, ...]) -> list[Any]:
    return next((row[name] for name in names if isinstance(row.get(name), list)), [])


def _answer_text(value: Any, choices: tuple[str, ...]) -> str:
    """The choice that an index points to, or the value itself without GSM8K's notes for a calculator."""
    text = choices[value] if type(value) is int and 0 <= value < len(choices) else as_text(value)
    return _CALCULATOR_NOTE.sub("", text) if "\n#### " in text else text


def _lookup(record: Record, dotted: str) -> Any:
    value: Any = record
    for key in [dotted] if dotted in record else dotted.split("."):
        if not isinstance(value, Mapping) or key not in value:
            raise KeyError(dotted)
        value = value[key]
    return value
