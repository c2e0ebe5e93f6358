"""Choose an item's passages: the parts of its text whose copy alone shows that it leaked.

Each string is looked for by itself if it is long enough for its role, so `return len(string)` and "Which of
the following is correct?" are no leaks. A question is also looked for without the instruction, examples and
choices around it. One that is too short is looked for in a *chain*: beside its context, its answer or its
choices.
"""

import re
import string
from collections.abc import Iterator
from typing import NamedTuple

from mixkit.benchmarks.items import Field, Item, Role, is_question
from mixkit.benchmarks.notices import without_notices
from mixkit.leaks.index.boilerplate import WORD, Boilerplate
from mixkit.leaks.index.prompts import asks, split_prompt
from mixkit.leaks.index.shingles import SHINGLE
from mixkit.leaks.index.table import CHAIN, EXCERPT, LOOSE_CHAIN, WHOLE
from mixkit.leaks.match.alphabet import count_symbols

SHORTEST = {Role.QUESTION: 24, Role.ANSWER: 48, Role.CONTEXT: 48, Role.CHOICE: 80, Role.OTHER: 80}
"""How many symbols a string of each role needs to be a passage."""
_ASKING = (Role.QUESTION, Role.CONTEXT)
_SHORTEST_CHAIN = 12
"""The fewest symbols in a chain's parts. Below a shingle's, a copy must have a word such as "Answer" too."""
_SURELY_LONG = 400
_WORDS, _OWN_WORDS = 5, 3
_LONG_WORD, _FEWEST_UNSPACED = 12, 30
_JOINED_SYMBOLS = 120
_LONGEST_LINK = 160
"""A chain takes no more than so many characters of each string."""
_MOST_LINKS = 10
_LEAD_INS = ("Answer", "A", "The answer is", "Choices A", "Options A")
_BLANK = re.compile(r"(?<!\w)_+(?!\w)")
_CUT_TAGS = re.compile(r"\A[^<>]{0,160}>|</?(?:[A-Za-z][^<>]{0,160})?\Z")
_STOP_WORDS = frozenset(
    """
    a about above all an and answer are as at be below best by can choose correct describes did do does
    example false following for from given has have how i if in incorrect is it its least likely me most my
    not of on one option options or please question s select statement statements that the their
    these this those to true was we were what when where which who why will with would you your
    had he her him his she them there they
    """.split()  # noqa: SIM905
)


class Passage(NamedTuple):
    """A text to look for. A chain has several parts, which a copy holds unchanged and close together."""

    parts: tuple[str, ...]
    shortest: int
    """The fewest symbols that a copy must match."""
    kind: int = WHOLE

    @property
    def characters(self) -> int:
        return sum(map(len, self.parts))


def passages(item: Item, boilerplate: Boilerplate) -> tuple[list[Passage], bool]:
    """Choose an item's passages, and say whether its question is too short to be found in any way.

    Each string that is long enough for its role is one. A short question is chained to its neighbours.
    """
    own = [
        Field(name, part, role)
        for name, text, role in item.fields
        if text not in boilerplate.strings
        for part in without_notices(text)
    ]
    has_context = any(field.role is Role.CONTEXT for field in own)
    stock_words = boilerplate.stock_words if has_context else None
    found: dict[str, Passage] = {}

    def add(text: str, role: Role, kind: int = WHOLE, stock: frozenset[str] | None = stock_words) -> bool:
        if text not in found and text not in boilerplate.strings and _stands_alone(text, role, stock):
            found[text] = Passage((text,), SHORTEST[role], kind)
        return text in found

    chains: list[Passage] = []
    short: list[str] = []
    is_found = False
    for name, text, role in own:
        if "<" in text or ">" in text:  # a string that was cut out of a page may start or end inside a tag
            add(_CUT_TAGS.sub("", text), role)
        if role is not Role.QUESTION:
            add(text, role)
            continue
        before, asked, likely = split_prompt(text)
        if (bare := boilerplate.without_template(name, text)) != text:
            asked = min(asked, split_prompt(bare).asked or asked, key=len)
        # The start of a sentence that the choices finish is a mere phrase, unless it is long.
        role = Role.ANSWER if item.choices and not asks(asked) else role
        if add(asked, role):
            is_found = True
        else:
            short.append(asked)
        add(text, role)
        add(bare, role)
        if item.choices and item.answer and "_" in asked:
            add(_BLANK.sub(item.answer.replace("\\", r"\\"), asked, count=1), Role.ANSWER)
        follows_passage = len(before) >= _SURELY_LONG
        if not follows_passage:  # a longer one is found in part
            add(before, Role.OTHER, EXCERPT)
        for part in likely:
            if is_question(part):
                add(part, Role.QUESTION if follows_passage else Role.ANSWER, WHOLE, boilerplate.stock_words)
            else:
                add(part, Role.OTHER, EXCERPT)
        if follows_passage and likely and likely[0] not in found:
            chains += _chains(before, likely[0], item)
    shared = [field.text for field in item.fields if field.role is Role.QUESTION]
    if own and shared and not is_found:
        question = next((each for each in reversed(short) if each in item.question), (short or shared)[0])
        chains += (*_joined(question, own), *_chains(item.context if has_context else "", question, item))
        is_found = bool(chains) or any(text in found for _, text, role in own if role in _ASKING)
    return [*found.values(), *dict.fromkeys(chains)], not (is_found if shared else found)


def _joined(question: str, own: list[Field]) -> Iterator[Passage]:
    """Join a short question to a short context and the strings after it, so that an edited copy is found."""
    context = [text for _, text, role in own if role is Role.CONTEXT and len(text) < _LONGEST_LINK]
    place = next((k for k, field in enumerate(own) if question in field.text), -1)
    parts = [*context[:1], question[-_SURELY_LONG:]]
    first = len(parts)
    for _, text, role in own[place + 1 :] + own[: max(place, 0)]:
        has_room = len(parts) == first or sum(map(count_symbols, parts)) < _JOINED_SYMBOLS
        if has_room and role is not Role.CONTEXT and (len(text) > 1 or text.isdigit()):
            parts.append(text[:_SURELY_LONG])
    if len(parts) > 1 and _stands_alone(text := "\n".join(parts), Role.QUESTION):
        yield Passage((text,), SHORTEST[Role.QUESTION])


def _chains(context: str, question: str, item: Item) -> Iterator[Passage]:
    """Chain a short question to its context, to its answer, to each choice and to all of them."""
    context = context[-_LONGEST_LINK:]
    if context and len(question.split()) == 1 and question.isascii():  # no question, but its kind: "cause"
        question, context = context, ""
    choices = tuple(choice[:_LONGEST_LINK] for choice in item.choices[:_MOST_LINKS])
    answers = [item.answer[:_LONGEST_LINK]] if item.answer else []
    endings = [*((answer,) for answer in answers), *([choices] if choices else [])]
    if context:
        for ending in ((), *endings):
            yield from _chain((context, question, *ending), CHAIN, _OWN_WORDS)
    for ending in endings:
        # Without its context, a stock question and a short answer may be part of another item.
        kind = LOOSE_CHAIN if context and len(ending) == 1 else CHAIN
        yield from _chain((question, *ending), kind, _OWN_WORDS if context and not choices else 2)
    for choice in () if context else choices:  # choices may be shuffled, and the right one withheld
        if choice not in answers and _stands_alone(f"{question} {choice}", Role.QUESTION):
            yield from _chain((question, choice), CHAIN, _OWN_WORDS)


def _chain(parts: tuple[str, ...], kind: int, own_words: int) -> Iterator[Passage]:
    """Make a chain. Where no part can hold a shingle, one must span the usual words between the parts."""
    sizes, words = list(map(count_symbols, parts)), WORD.findall(" ".join(parts).lower())
    is_unspaced = sum(sizes) > _LONG_WORD * len(words)
    if sum(sizes) < _SHORTEST_CHAIN or not (is_unspaced or len(set(words) - _STOP_WORDS) >= own_words):
        return
    yield from [Passage(parts, SHINGLE, kind)] if sum(sizes) >= SHINGLE else ()
    if max(sizes) < SHINGLE:
        question, first, *rest = parts
        lettered = [text for pair in zip(string.ascii_uppercase[1:], rest, strict=False) for text in pair]
        yield from (Passage((question, lead, first, *lettered), SHINGLE, kind) for lead in _LEAD_INS)


def _stands_alone(text: str, role: Role, stock_words: frozenset[str] | None = None) -> bool:
    """Whether a text is long enough for its role and, if short, more than a stock phrase.

    An item with a context has `stock_words`: its question needs more words of its own, and those are none.
    """
    symbols = len(text) if len(text) >= _SURELY_LONG else count_symbols(text)
    if not SHORTEST[role] <= symbols < SHORTEST[Role.OTHER]:
        return symbols >= SHORTEST[role]
    words = WORD.findall(text.lower())
    if symbols > _LONG_WORD * len(words):  # a script without spaces
        return symbols >= _FEWEST_UNSPACED
    own = set(words) - _STOP_WORDS
    if stock_words is not None and role is not Role.CONTEXT:
        return len(words) >= _WORDS and len(own - stock_words) > _OWN_WORDS
    return len(words) >= _WORDS and len(own) >= _OWN_WORDS
