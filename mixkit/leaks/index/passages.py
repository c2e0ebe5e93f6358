"""Choose an item's passages: the parts of its text whose copy alone shows that it leaked."""

import re
import string
from collections.abc import Iterator
from typing import NamedTuple

from mixkit.benchmarks.items import Field, Item, Role
from mixkit.benchmarks.notices import without_notices
from mixkit.leaks.index.boilerplate import Boilerplate
from mixkit.leaks.match.alphabet import count_symbols

SHORTEST = {Role.QUESTION: 24, Role.ANSWER: 48, Role.OTHER: 80}
"""How many symbols a string of each role needs to be a passage."""
_SURELY_LONG = 400
_WORDS, _OWN_WORDS = 5, 3
_LONG_WORD, _FEWEST_UNSPACED = 12, 30
_JOINED_SYMBOLS = 120
_WORD = re.compile(r"[^\W_]+")
_BEFORE_ANSWER = re.compile(
    r"(?<=[?？؟])\s{0,9}\n|(?<=[\n.?？])\s{0,9}(?:answer|a|solution|choices|options) ?[:)]", re.IGNORECASE
)
_STOP_WORDS = frozenset(
    """
    a about above all an and answer are as at be below best by can choose correct describes did do does
    example false following for from given has have how i if in incorrect is it its least likely me most my
    not of on one option options or please question s select statement statements that the their
    these this those to true was we were what when where which who why will with would you your
    """.split()  # noqa: SIM905
)


class Passage(NamedTuple):
    text: str
    shortest: int
    """The fewest symbols that a copy must match."""


def passages(item: Item, boilerplate: Boilerplate) -> tuple[list[Passage], bool]:
    """Choose each string that is long enough for its role, and say whether the item is too short to be
    found by its question. Such a question is joined with the strings that follow it."""
    own = [
        Field(name, part, role)
        for name, text, role in item.fields
        if text not in boilerplate.strings
        for part in without_notices(text)
    ]
    found: dict[str, Role] = {}
    for name, text, role in own:
        for variant in _variants(name, text, boilerplate) if role is Role.QUESTION else [text]:
            if variant not in found and _stands_alone(variant, role):
                found[variant] = role
    has_question = any(field.role is Role.QUESTION for field in item.fields)
    too_short = Role.QUESTION not in found.values() if has_question else not found
    if too_short and own:
        found |= {t: Role.QUESTION for t in _with_next_fields(own, item) if _stands_alone(t, Role.QUESTION)}
    return [Passage(text, SHORTEST[role]) for text, role in found.items()], too_short


def _variants(name: str, text: str, boilerplate: Boilerplate) -> Iterator[str]:
    """A question as it stands, without its set's instruction, and without an answer in the same string."""
    yield text
    yield (text := boilerplate.without_template(name, text))
    if "\n" in text or ":" in text:
        yield _BEFORE_ANSWER.split(text, maxsplit=1)[0]


def _with_next_fields(own: list[Field], item: Item) -> Iterator[str]:
    """Join a short or common question to the item's own strings after it, also as lettered choices."""
    question = next((field for field in (*own, *item.fields) if field.role is Role.QUESTION), None)
    if not question:
        return
    place = own.index(question) if question in own else -1
    parts = [question.text[-_SURELY_LONG:]]
    for field in own[place + 1 :] + own[: max(place, 0)]:
        if len(parts) < 2 or sum(map(count_symbols, parts)) < _JOINED_SYMBOLS:
            parts += [field.text[:_SURELY_LONG]] if len(field.text) > 1 or field.text.isdigit() else []
    if len(parts) > 1:
        yield "\n".join(parts)
    if len(parts) > 2:
        yield "\n".join([parts[0], *map("{}. {}".format, string.ascii_uppercase, parts[1:])])


def _stands_alone(text: str, role: Role) -> bool:
    """Whether a text is long enough for its role and, if short, more than a stock phrase."""
    symbols = len(text) if len(text) >= _SURELY_LONG else count_symbols(text)
    if not SHORTEST[role] <= symbols < SHORTEST[Role.OTHER]:
        return symbols >= SHORTEST[role]
    words = _WORD.findall(text.lower())
    if symbols > _LONG_WORD * len(words):  # a script without spaces
        return symbols >= _FEWEST_UNSPACED
    return len(words) >= _WORDS and len(set(words) - _STOP_WORDS) >= _OWN_WORDS
