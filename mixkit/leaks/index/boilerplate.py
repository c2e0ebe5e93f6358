"""Find the text that the items of one eval set share, which is no evidence of a leak."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from mixkit.benchmarks.items import Item, Role, is_question

_MANY_ITEMS = 5
_LAST_BREAK = re.compile(r".*(?:\n|[.:?!] |[。：？！])", re.DOTALL)
_FIRST_BREAK = re.compile(r"\n|(?<=[.:?!]) |(?<=[。：？！])")


@dataclass(frozen=True)
class Boilerplate:
    """What the items of one set have in common."""

    threshold: int
    """Text that this many of the sampled items hold is common."""
    strings: frozenset[str]
    """Whole strings that are common: an instruction, a subject, a speaker's role."""
    templates: dict[str, tuple[str, str]]
    """For each question field, the sentences with which every item starts and ends it."""

    def without_template(self, name: str, text: str) -> str:
        start, end = self.templates.get(name, ("", ""))
        return text.removeprefix(start).removesuffix(end)


def find_boilerplate(sample: Sequence[Item]) -> Boilerplate:
    threshold = max(2, min(_MANY_ITEMS, (len(sample) + 1) // 2))
    counts = Counter(text for item in sample for text in {field.text for field in item.fields})
    strings = frozenset(
        text
        for text, count in counts.items()
        # A few rows may put the same question with other answers.
        if count >= threshold and (2 * count > len(sample) or not is_question(text))
    )
    questions = defaultdict(set)
    for item in sample:
        for name, text, role in item.fields:
            if role is Role.QUESTION and text not in strings:
                questions[name].add(text)
    templates = {name: _template(list(texts)) for name, texts in questions.items() if len(texts) > 1}
    return Boilerplate(threshold, strings, templates)


def _template(texts: list[str]) -> tuple[str, str]:
    """The whole sentences with which all the texts start, and those with which they end."""
    start = _LAST_BREAK.match(os.path.commonprefix(texts))  # noqa: RUF071
    ending = os.path.commonprefix([text[::-1] for text in texts])[::-1]  # noqa: RUF071
    end = _FIRST_BREAK.search(ending)
    return start[0] if start else "", ending[end.start() :] if end else ""
