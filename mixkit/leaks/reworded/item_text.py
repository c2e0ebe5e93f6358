"""Choose the text of an item that is looked for in other words."""

from mixkit.benchmarks.items import Item, Role
from mixkit.benchmarks.notices import without_notices
from mixkit.leaks.index.prompts import asks, split_prompt

_LONGEST_CLAUSE, _LONGEST_CONTEXT, _LONGEST_TEXT = 120, 600, 4000


def question_text(item: Item) -> str:
    """Give an item's question, behind its context if that is a few sentences, as in a word problem.

    Passages, choices and answers state facts, which other text may well state too. So does the start of a
    sentence that the choices finish.
    """
    context = [text for _, text, role in item.fields if role is Role.CONTEXT]
    asked = [split_prompt(text).asked for _, text, role in item.fields if role is Role.QUESTION]
    parts = context + asked if sum(map(len, context)) <= _LONGEST_CONTEXT else asked
    text = "\n".join(without_notices("\n".join(parts)))[-_LONGEST_TEXT:]
    return "" if item.choices and len(text) <= _LONGEST_CLAUSE and not asks(text) else text
