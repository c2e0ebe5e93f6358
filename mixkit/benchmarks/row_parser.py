"""Read one row of a benchmark as an item: find its context, question, choices, and answer or label."""

import re
from collections.abc import Mapping
from typing import Any

from mixkit.benchmarks import names
from mixkit.benchmarks.choices import Choices, choices_in, choices_in_text, find_choices, guess_choices
from mixkit.benchmarks.fields import fields_of
from mixkit.benchmarks.items import ChoiceLabel, Item, Record, Role, as_text, text_key
from mixkit.benchmarks.labels import FROM_0, FROM_1, is_label, is_letter, is_withheld, read_label
from mixkit.config import EvalSet

_ASKING = frozenset((*names.QUESTIONS, *names.RARE_QUESTIONS)) - {"text"}
_ALTERNATIVES = re.compile(r"answers?$|targets?$|ideal|reference|gold")
"""A list under such a name holds answers of which any one is right."""
_PLAIN_ANSWERS = frozenset(("answer", "completion", "response", "output"))
"""These outrank a mark among the choices, which may only be a mapping of some options to numbers."""
_LABEL_WRAPPERS = frozenset(("answer", "target", "output", "gold", "ground_truth", "solution"))
_IN_LABEL_WRAPPER = frozenset(("label", "index", "idx", "key", "letter", "choices", "options"))
_CALCULATOR_NOTE = re.compile(r"<<[^<>]*=[^<>]*>>")
_NO_YES = Choices(("no", "yes"), ("0", "1"))


def as_item(record: Record, settings: EvalSet) -> Item:
    """Read a row by its shape, or by the fields that `settings` names. Raises `KeyError` for a missing one.

    A label is left for `labels.answered`, since its meaning depends on the other rows.
    """
    row = members(record)
    named = settings.label or settings.answer
    stated = {named: _lookup(record, named)} if named else None
    if named:
        row.pop(names.plain(named), None)
    answer: str | None
    context, question = ([], [_lookup(record, settings.prompt)]) if settings.prompt else _prompt(row)
    choices = _named_choices(record, settings) or find_choices(row)
    is_named = bool(named or settings.prompt or choices.texts)
    if "text" in row and not is_named and row.keys().isdisjoint((*names.ANSWERS, *names.CHATS)):
        context, question, answer, label = [], [], as_text(row["text"]), None  # a validation set
    else:
        choices, answer, label = _answer(row, stated, choices, as_text(question))
    chat = next((row[name] for name in names.CHATS if isinstance(row.get(name), list)), None)
    if chat and answer is None and not choices.texts:
        context, question = [], chat[:-1]
        choices, answer, label = _answer({}, {"answer": as_text(chat[-1])}, choices, as_text(question))
    if not question and not settings.prompt:
        context, question = [], context or _other_sentences(row, choices, answer)

    known = dict.fromkeys(choices.texts, Role.CHOICE)
    for values, role in ((context, Role.CONTEXT), (question, Role.QUESTION)):
        known |= {value: role for value in values if isinstance(value, str)}
    ids = {
        name: " ".join(str(value).split())
        for name, value in (*_wrapped(record).items(), *record.items())
        if isinstance(value, str | int) and (name in names.ORIGIN_FIELDS or names.is_id_field(name))
    }
    fields = fields_of(record, known, settings.field)
    if settings.field:
        return Item(fields, question="\n".join(field.text for field in fields), ids=ids)
    context = context if settings.prompt else [row.get("system"), *context]
    return Item(fields, as_text(context), as_text(question), choices.texts, answer, ids, label)


def members(record: Record) -> Record:
    """Give a row's fields under plain names, with those of an object that wraps its question or its label."""
    row = {names.plain(str(name)): value for name, value in record.items()}
    if inner := _wrapped(record):
        row = {name: value for name, value in row.items() if value is not inner} | members(inner)
    for name in _LABEL_WRAPPERS.intersection(row):
        if isinstance(row[name], dict) and row[name] and _IN_LABEL_WRAPPER.issuperset(row[name]):
            row |= {
                key if key in ("choices", "options") else f"answer_{key}": v
                for key, v in row.pop(name).items()
            }
    return row


def has_question(row: Record) -> bool:
    """Say whether a row, under plain names, has a question of its own."""
    return any(row[name] and not isinstance(row[name], Mapping) for name in _ASKING.intersection(row))


def has_answer(row: Record) -> bool:
    """Say whether a row, under plain names, has choices or a field that may hold its answer."""
    return any(map(names.may_hold_label, row)) or bool(find_choices(row).texts)


def _wrapped(record: Record) -> Record:
    """Find the object that holds the question of a row with none of its own, such as `doc`."""
    objects = {name: value for name, value in record.items() if isinstance(value, dict)}
    if not objects or has_question({names.plain(str(name)): value for name, value in record.items()}):
        return {}
    asking = (each for name, each in objects.items() if not names.may_hold_label(names.plain(str(name))))
    return next((each for each in asking if has_question(members(each))), {})


def _prompt(row: Record) -> tuple[list[Any], list[Any]]:
    context = [row[name] for name in names.CONTEXTS if row.get(name)]
    question = [row[name] for name in names.QUESTIONS if row.get(name)]
    question = question or [row[name] for name in names.RARE_QUESTIONS if row.get(name)][:1]
    if len(parts := [*context, *question]) > 1:  # a harness's `query` repeats the other parts
        repeats = [a for a in parts for b in parts if a is not b and _holds(a, b)]
        question = [each for each in question if each not in repeats] or question
    return context, question


def _holds(whole: Any, part: Any) -> bool:
    return isinstance(whole, str) and isinstance(part, str) and 20 < len(part) < len(whole) and part in whole


def _other_sentences(row: Record, choices: Choices, answer: str | None) -> list[Any]:
    """Take as the question the strings of several words, in a row where no name says which it is."""
    strings = [
        value
        for name, value in row.items()
        if isinstance(value, str) and (" " in value.strip() or not value.isascii()) and value != answer
        if not (name in choices.fields or names.is_descriptive(name) or names.may_hold_label(name))
    ]
    return strings if choices.texts or answer else strings[:1]


def _named_choices(record: Record, settings: EvalSet) -> Choices | None:
    if settings.classes:
        return Choices(settings.classes)
    if not settings.choices:
        return None
    values = [_lookup(record, name) for name in settings.choices]
    found = choices_in(values[0] if len(values) == 1 else values)
    return found._replace(fields=tuple(map(names.plain, settings.choices)))


def _answer(
    row: Record, stated: Record | None, choices: Choices, question: str
) -> tuple[Choices, str | None, ChoiceLabel | None]:
    """Find the choices, and either the answer's text or the label that points to it."""
    if choices.right is not None and not stated and row.keys().isdisjoint(_PLAIN_ANSWERS - {*choices.fields}):
        right = choices.texts[choices.right]
        if not is_letter(right) or not choices_in_text(question).texts:
            return choices, right, None
        stated = {"choices": right}
    usual = [name for name in names.ANSWERS if name in row]
    fields = dict.fromkeys([*usual, *filter(names.may_hold_label, row)])
    values = stated or {name: row[name] for name in fields if name not in choices.fields}
    is_guess = not choices.texts
    if is_guess or all(map(is_letter, choices.texts)):
        choices = _unnamed_choices(row, values, question) or choices
    if choices.texts:
        values = {name: value for name, value in values.items() if name not in choices.fields}
        labels = [read_label(name, value, choices) for name, value in (values or _label_like(row)).items()]
        if fitting := [label for label in labels if label.readings]:
            label = min(fitting, key=lambda each: each.readings.keys() <= {FROM_0, FROM_1})
            # A number beside some list may be the answer itself, which only the other rows can show.
            may_be_answer = is_guess and label.field in usual and not is_letter(label.value)
            return choices, label.value if may_be_answer else None, label
    if "label" in values and as_text(values["label"]) == "-1":
        return choices, "", None
    answers = stated or {name: row[name] for name in usual if name not in choices.fields}
    texts = [_answer_text(name, value) for name, value in answers.items()]
    text = next(filter(None, texts), "" if texts else None)
    if text and not (choices.texts and (is_label(text) or text == "-1")):
        return choices, text, None
    for name, value in values.items():
        if isinstance(value, bool):
            return choices, _answer_text(name, value), None
        if is_withheld(label := read_label(name, value, choices)):
            text = ""
        elif is_label(label.value):
            return choices, None, label
    return choices, text, None


def _unnamed_choices(row: Record, values: Record, question: str) -> Choices | None:
    """Find choices that no name announces, in a row whose answer looks like a label."""
    texts = {name: as_text(value) for name, value in (values or _label_like(row)).items()}
    labels = {name: text for name, text in texts.items() if is_label(text)}
    if not labels:
        return None
    if (inline := choices_in_text(question)).texts:
        return inline
    found = guess_choices({name: value for name, value in row.items() if name not in labels})
    if found.texts and any(read_label(name, text, found).readings for name, text in labels.items()):
        return found
    return _NO_YES if labels.get("label") in _NO_YES.keys and row.keys() >= {"passage", "question"} else None


def _label_like(row: Record) -> Record:
    """Find the label under an unknown name: the only field that is a letter or a small number."""
    found = {
        name: value
        for name, value in row.items()
        if isinstance(value, str | int) and is_label(str(value)) and not names.is_descriptive(name)
    }
    return found if len(found) == 1 else {}


def _answer_text(name: str, value: Any) -> str:
    """Give an answer as text, without GSM8K's notes for a calculator."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if _ALTERNATIVES.search(name):
        if isinstance(value, Mapping) and (key := text_key(value)) in ("text", "aliases"):
            value = value[key]
        value = value[0] if value and isinstance(value, list) else value
    text = as_text(value)
    return _CALCULATOR_NOTE.sub("", text) if "\n#### " in text else text


def _lookup(record: Record, dotted: str) -> Any:
    """Get a field by its dotted name. A list on the way gives a list."""
    if dotted in record:
        return record[dotted]
    key, _, rest = dotted.partition(".")
    inner = record.get(key) if rest else None
    try:
        if isinstance(inner, list) and all(isinstance(each, dict) for each in inner):
            return [_lookup(each, rest) for each in inner]
        # Without the key, the name may start in a wrapper that the row was taken out of.
        if rest and (isinstance(inner, dict) or key not in record):
            return _lookup(record if inner is None else inner, rest)
    except KeyError:
        pass
    raise KeyError(dotted)
