"""Find the text that unrelated items of one eval set share, which is no evidence of a leak.

A passage that a few questions are about, or a prompt that a few rows answer, makes those items related.
It is their own text.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mixkit.benchmarks.items import Field, Item, Role, is_question
from mixkit.leaks.index.prompts import split_prompt

WORD = re.compile(r"[^\W_]+")

_MANY_ITEMS = 5
_MOST_RELATED = 40
"""More items than this are not all about one passage, unless its field says that it is their passage."""
_PASSAGE_CHARACTERS = 160
_STOCK_WORD_SHARE = 0.02
_SHORT_QUESTION = 100
_FRAME = re.compile(r"instruction|system|function|tool|meta|test|licen[cs]e|canary|template", re.IGNORECASE)
"""The names of fields that frame many unrelated questions."""
_LAST_BREAK = re.compile(r".*(?:\n|[.:?!] |[。：？！])", re.DOTALL)
_FIRST_BREAK = re.compile(r"\n|(?<=[.:?!]) |(?<=[。：？！])")


@dataclass(frozen=True)
class Boilerplate:
    """What the unrelated items of one set have in common."""

    threshold: int
    """Text that this many unrelated items of the sample hold is common."""
    strings: frozenset[str]
    """Whole strings and parts of prompts that are common: an instruction, a subject, a speaker's role."""
    templates: dict[str, tuple[str, str]]
    """For each question field, the sentences with which every item starts and ends it."""
    stock_words: frozenset[str]
    """The words of which the set's short questions are often made."""
    groups: list[int]
    """For each sampled item, the first of those that are related to it."""

    def without_template(self, name: str, text: str) -> str:
        start, end = self.templates.get(name, ("", ""))
        return text.removeprefix(start).removesuffix(end)


def find_boilerplate(sample: Sequence[Item]) -> Boilerplate:
    """Find the strings, templates and stock words that unrelated items of a sample share."""
    threshold = max(2, min(_MANY_ITEMS, (len(sample) + 1) // 2))
    held = [dict(_strings(item)) for item in sample]
    counts = Counter(text for strings in held for text in strings)
    shared = [{text: field for text, field in strings.items() if counts[text] > 1} for strings in held]
    own: set[str] = set()
    groups, firsts = [], dict[str, int]()
    for number, (item, strings) in enumerate(zip(sample, shared, strict=True)):
        related = [
            text for text, field in strings.items() if _relates(item, field, counts[text], len(sample))
        ]
        own.update(related)
        groups.append(firsts.setdefault(max(related, key=len), number) if related else number)
    common = frozenset(text for text, count in counts.items() if count >= threshold and text not in own)

    questions = defaultdict(set)
    words: Counter[str] = Counter()
    for item in sample:
        for name, text, role in item.fields:
            if role is Role.QUESTION and text not in common:
                questions[name].add(text)
        words.update(set(WORD.findall(item.question.lower())) if len(item.question) < _SHORT_QUESTION else ())
    templates = {name: _template(list(texts)) for name, texts in questions.items() if len(texts) > 1}
    often = max(_MANY_ITEMS, _STOCK_WORD_SHARE * len(sample))
    stock_words = frozenset(word for word, count in words.items() if count >= often)
    return Boilerplate(threshold, common, templates, stock_words, groups)


def _strings(item: Item) -> Iterator[tuple[str, Field]]:
    """List the parts of an item's prompts, which have no name, and then its whole strings."""
    for field in item.fields:
        if field.role is Role.QUESTION:
            before, asked, likely = split_prompt(field.text)
            lines = [line for line in before.split("\n") if len(line) >= _PASSAGE_CHARACTERS]
            yield from ((text, Field("", text, Role.OTHER)) for text in (before, *lines, *likely) if text)
            yield asked, field._replace(text=asked)
    yield from ((field.text, field) for field in item.fields)


def _relates(item: Item, field: Field, holders: int, items: int) -> bool:
    """Whether a string that `holders` of all the `items` share is what they are about."""
    name, text, role = field
    is_minority = 2 * holders <= items
    if role is Role.CONTEXT:
        return holders <= _MOST_RELATED or is_minority
    if role is Role.QUESTION and is_minority:
        others = (each for each in item.fields if each.role in (Role.QUESTION, Role.CONTEXT))
        if is_question(text) or all(each.name == name for each in others):
            return len(text) >= _SHORT_QUESTION or holders <= _MOST_RELATED
    is_passage = role in (Role.QUESTION, Role.OTHER) and len(text) >= _PASSAGE_CHARACTERS
    return is_passage and is_minority and holders <= _MOST_RELATED and not _FRAME.search(name)


def _template(texts: list[str]) -> tuple[str, str]:
    """The whole sentences with which all the texts start, and those with which they end."""
    start = _LAST_BREAK.match(os.path.commonprefix(texts))  # noqa: RUF071
    ending = os.path.commonprefix([text[::-1] for text in texts])[::-1]  # noqa: RUF071
    end = _FIRST_BREAK.search(ending)
    return start[0] if start else "", ending[end.start() :] if end else ""
