"""List the strings of a benchmark's row, each with its role in the item."""

import functools
import re
from collections.abc import Mapping

from mixkit.benchmarks.items import Field, Record, Role, is_question
from mixkit.benchmarks.names import is_id_field, is_within
from mixkit.corpus import leaves

_ROLE_PATTERNS = {
    Role.OTHER: "choice|option|ending|distractor|context|system|meta|function|tool|alias|^tests?(_|$)"
    "|(type|kind|category|format|source|language|title|name|role|from|concept)$",
    Role.ANSWER: "solution|answer|completion|continuation|response|output|target|code$|^a$",
    Role.QUESTION: "instruction|prompt|question|problem|query|input|text|content|sentence|ctx|premise|goal"
    "|stem|turns|message|conversation|claim|^q$",
}
"""What a string's dotted name may contain to have each role. The first that fits counts."""
_SPEAKERS = {"system": Role.OTHER, "tool": Role.OTHER, "assistant": Role.ANSWER, "gpt": Role.ANSWER}
_SPEAKER_FIELDS, _TURN_FIELDS = (".role", ".from"), (".content", ".value")
_URL = re.compile(r"\w+://\S*")
_SHORT_STRING = 24


def fields_of(record: Record, known: Mapping[str, Role], only: tuple[str, ...]) -> tuple[Field, ...]:
    """List a row's strings. `known` has the roles of some texts, and the rest go by their names.

    With `only`, just the strings under those names are listed, each as a question.
    """
    strings = list(leaves(record))
    speakers = iter([text for name, text in strings if name.endswith(_SPEAKER_FIELDS)])
    fields: list[Field] = []
    unnamed: list[int] = []
    for name, text in strings:
        role = Role.QUESTION if only else known.get(text) or _role_by_name(name)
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


def demote_later_turns(fields: list[Field]) -> tuple[Field, ...]:
    """Make answers of a name's later questions, such as the turns of a chat, unless they ask something."""
    asked: set[str] = set()
    for place, (name, text, role) in enumerate(fields):
        if role is Role.QUESTION:
            if name in asked and not is_question(text):
                fields[place] = Field(name, text, Role.ANSWER)
            asked.add(name)
    return tuple(fields)


@functools.lru_cache(4096)
def _role_by_name(name: str) -> Role | None:
    return next((role for role, words in _ROLE_PATTERNS.items() if re.search(words, name.lower())), None)
