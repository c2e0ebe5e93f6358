"""Find the choices of a row by their shape: a list, a mapping, objects, columns, or lines of the question."""

import ast
import functools
import re
import string
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from mixkit.benchmarks.items import Record, as_text, text_key
from mixkit.benchmarks.names import CHATS, CONTEXTS, QUESTIONS, is_descriptive, may_hold_label

_CHOICE_NAME = re.compile(r"choice|option|ending|candidate|alternative|^target_scores$|^mc\d?_targets$")
_CHOICE_STEM = re.compile(rf"{_CHOICE_NAME.pattern}|answer|^(sol|solution|ans|op|opt|)$")
_PAIR_STEM = re.compile(r"(sent|sentence|question|text|premise|passage|context|input|fact|turn|step|s|q)s?")
"""Numbered columns with these stems are parts of the question, as in a task about pairs of sentences."""
_WRONG_NAME = re.compile(r"(best_)?(distractor|incorrect|wrong|false)s?(_?answers?)?_?\d?")
_RIGHT_NAMES = ("best_answer", "correct_answer", "answer", "correct", "right_answer")
_COLUMN = re.compile(r"(.*?)_?(\d{1,2})|(|.*_|op|option|choice|answer)([a-j])")
_FLAG_NAME = re.compile(r"(?<!in)correct|score|gold|right|true|answer$|label")
_MARK = re.compile(r"(?:^|(?<=[\s,;]))[(\[（]?([A-Za-z]) ?[.):\]）．] ?")
_SECOND_MARK = re.compile(r"[Bb](?<![^\W_][Bb]) ?[.):\]）．]")  # far quicker to rule out than `_MARK`
_QUOTED = r"'(?:[^'\\]|\\.)*'" + r'|"(?:[^"\\]|\\.)*"'
_MOST_CHOICES = 200


class Choices(NamedTuple):
    """The choices of one row."""

    texts: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()
    """What the row itself calls each choice, if anything."""
    right: int | None = None
    """The right one, where the choices themselves mark it."""
    fields: tuple[str, ...] = ()
    """The plain names of the fields that hold them."""


def find_choices(row: Record) -> Choices:
    """Find the choices under a name that says what they are. `row` has plain names."""
    lists, columns, _, wrong = _shapes(tuple(row))
    for name in lists:
        if (found := choices_in(row[name])).texts:
            return found._replace(fields=(name,))
    if isinstance(row.get("answers"), list) and (found := choices_in(row["answers"])).right is not None:
        return found._replace(fields=("answers",))
    if wrong and (right := next((name for name in _RIGHT_NAMES if row.get(name)), None)):
        others = [each for name in wrong for each in _as_list(row[name])]
        return Choices(tuple(filter(None, map(as_text, [row[right], *others]))), (), 0, (right, *wrong))
    return _in_columns(row, columns[0]) if columns else Choices()


def guess_choices(row: Record) -> Choices:
    """Find choices under any name: the only list of them, or else the last numbered or lettered columns."""
    _, _, columns, _ = _shapes(tuple(row))
    lists = [
        found._replace(fields=(name,))
        for name, value in row.items()
        if isinstance(value, list | dict)
        and not is_descriptive(name)
        and name not in (*CONTEXTS, *QUESTIONS, *CHATS)
        and (found := choices_in(value)).texts
    ]
    if len(lists) == 1:
        return lists[0]
    return _in_columns(row, columns[-1]) if columns and not lists else Choices()


def choices_in(value: Any) -> Choices:
    """Read one field's value as choices. The result is empty where it has no such shape."""
    if isinstance(value, str):
        value = _parsed(value)
    if isinstance(value, str):
        parts = tuple(filter(None, map(str.strip, re.split(r"[|\n]", value))))
        lettered = choices_in_text(value)
        return Choices(parts) if len(parts) > 1 and not lettered.texts else lettered
    if isinstance(value, Mapping) and value and all(isinstance(each, list) for each in value.values()):
        value = [dict(zip(value, members, strict=True)) for members in zip(*value.values(), strict=False)]
    if isinstance(value, list) and value and all(map(_is_pair, value)):
        value = dict(value)
    if not isinstance(value, list | Mapping) or not 2 <= len(value) <= _MOST_CHOICES:
        return Choices()
    if isinstance(value, Mapping):
        return _in_mapping({str(key): each for key, each in value.items() if each is not None})
    if all(isinstance(each, Mapping) for each in value):
        return _in_objects(value)
    return Choices(_without_marks(tuple(map(as_text, value))))


def choices_in_text(text: str) -> Choices:
    """Read the last run of lettered choices in a text, such as `(A) red (B) blue`."""
    marks = lettered_marks(text)
    ends = [mark.start() for mark in marks[1:]]
    texts = [text[mark.end() : end] for mark, end in zip(marks, [*ends, None], strict=False)]
    if texts:
        texts[-1] = texts[-1].strip().partition("\n")[0]
    return Choices(tuple(each.strip().removesuffix(",").rstrip() for each in texts))


def lettered_marks(text: str) -> list[re.Match[str]]:
    """Find the marks of the last run of two or more that are lettered A, B and so on, in one style."""
    found: list[re.Match[str]] = []
    runs: dict[str, list[re.Match[str]]] = {}
    for mark in _MARK.finditer(text) if _SECOND_MARK.search(text) else ():
        style = mark[0].replace(mark[1], "A" if mark[1].isupper() else "a").strip()
        run = runs.get(style)
        if mark[1] in "Aa":
            runs[style] = [mark]
        elif run and ord(mark[1]) == ord(run[-1][1]) + 1:
            run.append(mark)
            found = run
    return found


def _parsed(text: str) -> Any:
    """Read a list or a mapping that was saved as text, as in a CSV cell."""
    if text.startswith(("[", "{")) and len(text) < 100_000:
        with suppress(ValueError, SyntaxError, RecursionError, MemoryError, TypeError):
            if re.fullmatch(rf"\[(?:(?:{_QUOTED})\s*)+\]", text):  # numpy puts no commas between strings
                return list(map(ast.literal_eval, re.findall(_QUOTED, text)))
            return ast.literal_eval(text)
    return text


def _is_pair(value: Any) -> bool:
    """Whether a value is a key with its text, or an entry of an Arrow map."""
    is_keyed = (
        isinstance(value, list) and len(value) == 2 and isinstance(value[0], str) and len(value[0]) == 1
    )
    return is_keyed or (isinstance(value, tuple) and len(value) == 2 and isinstance(value[0], str))


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _without_marks(texts: tuple[str, ...]) -> tuple[str, ...]:
    """Strip `(A)`, `(B)` and so on, where every choice starts with its own letter."""
    marks = list(map(_MARK.match, texts))
    letters = "".join(mark[1].upper() for mark in marks if mark)
    if letters != string.ascii_uppercase[: len(texts)]:
        return texts
    return tuple(text[mark.end() :] or text for text, mark in zip(texts, marks, strict=True) if mark)


def _in_mapping(value: Mapping[str, Any]) -> Choices:
    """Read `{text: score}`, or `{key: text}`."""
    members = list(value.values())
    is_lettered = "".join(value).upper() == string.ascii_uppercase[: len(value)]
    if members and all(isinstance(each, int | float) for each in members):
        if not is_lettered or set(members) <= {0, 1}:
            return Choices(tuple(value), right=members.index(max(members)) if max(members) > 0 else None)
    elif not all(len(key) <= 2 or _COLUMN.fullmatch(key.lower()) for key in value):
        return Choices()
    return Choices(tuple(map(as_text, members)), tuple(value))


def _in_objects(objects: Sequence[Mapping[str, Any]]) -> Choices:
    """Read objects that each hold a text, and perhaps a key or a mark of being right."""
    columns = {name: [each.get(name) for each in objects] for name in objects[0]}
    sizes = {
        name: sum(len(each) for each in column if isinstance(each, str)) for name, column in columns.items()
    }
    by_name = text_key(objects[0]) or next(filter(_CHOICE_NAME.search, sizes), None)
    name = by_name or max(sizes, key=sizes.__getitem__, default="")
    if "role" in columns or not (by_name or sizes.get(name)):
        return Choices()
    found = Choices(tuple(map(as_text, columns.pop(name))))
    for name, column in columns.items():
        if _FLAG_NAME.search(name.lower()) and all(each in (0, 1) for each in column):
            found = found._replace(right=column.index(1) if 1 in column else None)
        if len(set(keys := tuple(map(as_text, column)))) == len(keys) and max(map(len, keys)) <= 2:
            found = found._replace(keys=keys)
    return found


def _in_columns(row: Record, names: tuple[str, ...]) -> Choices:
    texts = [as_text(row[name]).strip() for name in names]
    while texts and not texts[-1]:  # a row with fewer choices than the widest
        texts.pop()
    keys = tuple(map(str, range(len(texts)))) if names[0].endswith("0") else ()
    return Choices(tuple(texts), keys, fields=names) if len(texts) > 1 else Choices()


class _Shapes(NamedTuple):
    lists: list[str]
    columns: list[tuple[str, ...]]
    """Runs of columns, such as `option1` and `option2`, whose stem says that they are choices."""
    other_columns: list[tuple[str, ...]]
    wrong: tuple[str, ...]


@functools.lru_cache(256)
def _shapes(names: tuple[str, ...]) -> _Shapes:
    """Sort a row's names by the kind of choices that they may hold."""
    runs: dict[tuple[str, bool], list[tuple[int, str]]] = defaultdict(list)
    wrong = tuple(filter(_WRONG_NAME.fullmatch, names))
    for name in names:
        if (column := _COLUMN.fullmatch(name)) and name not in wrong:
            stem, place = (column[1], int(column[2])) if column[2] else (column[3], ord(column[4]) - ord("a"))
            runs[stem.rstrip("_"), bool(column[2])].append((place, name))
    shapes = _Shapes([], [], [], wrong)
    for (stem, _), run in runs.items():
        places, members = zip(*sorted(run), strict=True)
        if len(run) > 1 and places[0] <= 1 and places[-1] - places[0] == len(run) - 1:
            if len(run) == len(names):  # the numbered columns of a table without a header
                continue
            if _CHOICE_STEM.search(stem):
                shapes.columns.append(members)
            elif not (_PAIR_STEM.fullmatch(stem) or may_hold_label(stem) or is_descriptive(stem)):
                shapes.other_columns.append(members)
    in_columns = {name for run in shapes.columns for name in run}
    shapes.lists.extend(name for name in names if _CHOICE_NAME.search(name) and name not in in_columns)
    shapes.lists.sort(key=lambda name: name not in ("choices", "options"))
    return shapes
