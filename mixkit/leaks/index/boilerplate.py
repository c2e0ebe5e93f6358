"""Text in an eval item that is not the item's own, since its set repeats it."""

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

    many: int
    """Text that this many of the sampled items hold is common."""
    strings: frozenset[str]
    """Whole strings that are common: an instruction, a subject, a speaker's role."""
    frames: dict[str, tuple[str, str]]
    """For each question field, the sentences with which every item starts and ends it."""

    def unframed(self, name: str, text: str) -> str:
        start, end = self.frames.get(name, ("", ""))
        return text.removeprefix(start).removesuffix(end)


def find_boilerplate(sample: Sequence[Item]) -> Boilerplate:
    many = max(2, min(_MANY_ITEMS, (len(sample) + 1) // 2))
    counts = Counter(text for item in sample for text in {field.text for field in item.fields})
    strings = frozenset(
        text
        for text, count in counts.items()
        # A few rows may put the same question with other answers.
        if count >= many and (2 * count > len(sample) or not is_question(text))
    )
    questions = defaultdict(set)
    for item in sample:
        for name, text, role in item.fields:
            if role is Role.QUESTION and text not in strings:
                questions[name].add(text)
    frames = {name: _frame(list(texts)) for name, texts in questions.items() if len(texts) > 1}
    return Boilerplate(many, strings, frames)


def _frame(texts: list[str]) -> tuple[str, str]:
    start = _LAST_BREAK.match(os.path.commonprefix(texts))  # noqa: RUF071
    ending = os.path.commonprefix([text[::-1] for text in texts])[::-1]  # noqa: RUF071
    end = _FIRST_BREAK.search(ending)
    return start[0] if start else "", ending[end.start() :] if end else ""
