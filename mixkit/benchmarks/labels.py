"""Find which choice a label means. Whether indices count from 0 or 1 shows only in a whole file."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from mixkit.benchmarks.choices import Choices
from mixkit.benchmarks.items import ChoiceLabel, Item, as_text

KEY, LETTER, FROM_0, FROM_1, TEXT = CONVENTIONS = ("key", "letter", "from 0", "from 1", "text")
"""How labels may point to choices. Of those that fit a file equally well, the first counts."""

NUMBERS = "numbers"
"""In place of a convention: what looks like an index in some rows is an answer, as in the others."""

_LEAD_IN = r"(?:(?:the )?(?:correct )?(?:option|choice|answer|ending|sol)(?: is)?:?[ _]?)?"
_LETTER = re.compile(_LEAD_IN + r"[(\[]?([a-z])[):\]]?\.?", re.IGNORECASE)
_LETTERS = re.compile(r"([A-H])(?:,? ?[A-H])+")
_NUMBER = re.compile(_LEAD_IN + r"\(?(\d{1,3})(?:\.0)?\)?", re.IGNORECASE)
_LETTERED_TEXT = re.compile(r"\(?([A-Za-z])[.):]\s*(.+)", re.DOTALL)
_WITHHELD = ("", "-1", "-1.0", "None", "NaN", "nan", "?")
_ROWS_TO_DECIDE = 200


def is_letter(text: str) -> bool:
    """Say whether a text is one letter, perhaps in brackets or after "Answer:"."""
    return bool(_LETTER.fullmatch(text.strip()))


def is_early_letter(text: str) -> bool:
    """Say whether a text is one of the letters that usually label choices, and not the likes of `x`."""
    letter = _LETTER.fullmatch(text.strip())
    return bool(letter and letter[1].lower() <= "j")


def as_index(text: str) -> int | None:
    """Read a text as a small whole number, if it is one."""
    number = _NUMBER.fullmatch(text.strip())
    return int(number[1]) if number else None


def is_label(text: str) -> bool:
    """Say whether a text is no more than a letter or a small number."""
    return is_letter(text) or as_index(text) is not None


def is_withheld(label: ChoiceLabel) -> bool:
    """Say whether a label stands for none, as those of a hidden test set do."""
    return label.value in _WITHHELD and not label.readings


def read_label(field: str, value: Any, choices: Choices) -> ChoiceLabel:
    """Read a value under every convention. Of several right choices, the first counts."""
    texts = [text.strip().casefold() for text in choices.texts]
    if isinstance(value, list):
        if len(value) == len(texts) > 1 and all(each in (0, 1) for each in value) and 1 in value:
            return ChoiceLabel(field, str(value), {KEY: value.index(1)})
        value = value[0] if value else None
    text = as_text(value).strip()
    readings = {}
    if text in choices.keys:
        readings[KEY] = choices.keys.index(text)
    if letter := _LETTER.fullmatch(text) or (text.casefold() not in texts and _LETTERS.fullmatch(text)):
        readings[LETTER] = ord(letter[1].lower()) - ord("a")
    elif (index := as_index(text)) is not None:
        readings |= {FROM_0: index, FROM_1: index - 1}
    spellings = [text.casefold(), *(["yes" if value else "no"] if isinstance(value, bool) else [])]
    spellings += [lettered[2].casefold()] if (lettered := _LETTERED_TEXT.fullmatch(text)) else []
    if text and (found := next((each for each in spellings if each in texts), None)):
        readings[TEXT] = texts.index(found)
    return ChoiceLabel(
        field, text, {name: index for name, index in readings.items() if 0 <= index < len(texts)}
    )


def find_convention(items: Iterable[Item]) -> str | None:
    """Find the convention that fits most labels, reading only as far as needed. None if it cannot be told."""
    fits: Counter[str] = Counter()
    has_doubt = has_plain_answer = False
    for number, item in enumerate(items, 1):
        has_doubt = has_doubt or bool(item.answer and item.label)
        has_plain_answer = has_plain_answer or bool(item.answer and not item.label)
        fits.update(item.label.readings.keys() if item.label else ())
        if number % _ROWS_TO_DECIDE == 0 and (not fits or _best(fits)):
            break
    return NUMBERS if has_doubt and has_plain_answer else _best(fits) if fits else KEY


def _best(fits: Counter[str]) -> str | None:
    best = [name for name in CONVENTIONS if fits[name] == max(fits.values())]
    if best[:2] == [FROM_0, FROM_1]:
        return TEXT if TEXT in best else None
    return best[0]


def answered(items: Iterable[Item], convention: str | None) -> Iterator[Item]:
    """Give each item the text of the choice that its label means. One that means none keeps its label."""
    for item in items:
        if convention == NUMBERS and item.answer and item.label:
            yield item._replace(choices=(), label=None)
            continue
        readings = item.label.readings if item.label else {}
        fitting = (name for name in (convention, KEY, LETTER) if name in readings)
        name = next(fitting, TEXT if readings.keys() == {TEXT} else None)
        yield item._replace(answer=item.choices[readings[name]], label=None) if name else item
