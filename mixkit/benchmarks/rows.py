"""Turn a benchmark's file into one row for each question, however it wraps, nests or repeats them."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, groupby, islice
from typing import Any

import msgspec
import xxhash

from mixkit.benchmarks import names
from mixkit.benchmarks.items import Record, as_text
from mixkit.benchmarks.labels import is_label, is_letter
from mixkit.benchmarks.row_parser import has_answer, has_question, members
from mixkit.corpus import format_of, leaves, read_records
from mixkit.errors import MixkitError

LABELS_ENDING = "-labels.lst"
"""AI2 publishes the labels of `dev.jsonl` in `dev-labels.lst`, one on each line."""

_SINGULAR = {"questions": "question", "answers": "answer", "labels": "label"}
_USUAL = frozenset((*names.CONTEXTS, *names.QUESTIONS, *names.RARE_QUESTIONS, *names.ANSWERS))
_SETTINGS_FILE = re.compile(r"(.*[._-])?(config|metadata)\.json")
_ID_CELL = re.compile(r"[\w./:#-]*", re.ASCII)
_WORDS_OF_PROSE = 4
_ROWS_AHEAD, _ENTRIES_AHEAD = 50, 4


def question_rows(path: str, among_others: bool) -> Iterator[Record]:
    """Read a file that has rows. `among_others` lets a file of settings or ids in a folder have none."""
    records = read_records(path)
    first = list(islice(records, _ROWS_AHEAD))
    rows: Iterable[Record] = chain(first, records)
    if not first:
        return iter(())
    if len(first) == 1 and format_of(path).handler.may_be_one_value:
        return iter(() if among_others and _is_settings(path, first[0]) else _in_document(first[0]))
    if first[0].keys() >= {"doc", "request"}:
        rows = _of_requests(rows)
    elif all(isinstance(cell, str) for cell in first[0].values()):
        rows = _with_column_names(first, rows)
    return (question for row in _with_labels(path, rows) for question in _questions(row))


def rows_in_text(text: str) -> list[Record]:
    """Read the questions of a `.txt` file that is really JSON, as RACE's are. Empty for any other text."""
    if (text := text.lstrip("\ufeff \n")).startswith("{"):
        with suppress(msgspec.DecodeError, RecursionError):
            records = msgspec.json.Decoder(Record).decode_lines(text)
            return (
                [row for each in records for row in _questions(each)] if _holds_questions(records[0]) else []
            )
    return []


def _is_settings(path: str, record: Record) -> bool:
    if _holds_questions(record):
        return False
    has_prose = any(len(text.split()) >= _WORDS_OF_PROSE or not text.isascii() for _, text in leaves(record))
    return not has_prose or bool(_SETTINGS_FILE.fullmatch(os.path.basename(path)))


def _in_document(record: Record) -> Iterable[Record]:
    """Find the rows of a file that is one JSON object. Of its other members, they take only a context."""
    row, values = members(record), list(record.values())
    columns = [list(each.values()) if isinstance(each, dict) else each for each in values]
    is_table = len(values) > 1 and all(isinstance(each, list) for each in columns)
    if is_table and len(set(map(len, columns))) == 1 and not _USUAL.isdisjoint(map(names.plain, record)):
        return (dict(zip(record, cells, strict=True)) for cells in zip(*columns, strict=True))
    if values and all(isinstance(each, dict) for each in values) and "question" not in record:
        is_keyed = all(map(_holds_questions, values)) or len({tuple(each) for each in values}) == 1
        if is_keyed:
            return (question for each in values for question in _questions(each))
    if has_question(row) and has_answer(row):
        return [record]
    if asked := _in_parallel(record):
        return asked
    if any(map(_nested, values)):
        kept = (*names.CONTEXTS, *names.ORIGIN_FIELDS, "text")
        return _questions({k: v for k, v in record.items() if names.plain(k) in kept or _nested(v)})
    for rows in values if row.keys().isdisjoint(names.CHATS) else ():
        if isinstance(rows, list) and len(rows) > 1 and len(str(rows)) > 0.8 * len(str(record)):
            return [each if isinstance(each, dict) else {"text": each} for each in rows]
    return [record]


def _holds_questions(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    return has_question(members(value)) or bool(_in_parallel(value)) or any(map(_nested, value.values()))


def _nested(value: Any) -> list[Record]:
    """Find the rows in a member: a list or a mapping of objects with questions, or an object around one."""
    if isinstance(value, list):
        return (
            [each for each in value if isinstance(each, dict)]
            if any(map(_holds_questions, value[:_ENTRIES_AHEAD]))
            else []
        )
    if not isinstance(value, dict) or not value:
        return []
    if all(isinstance(each, dict) and has_question(members(each)) for each in islice(value.values(), 2)):
        return _nested(list(value.values()))
    return [value] if any(isinstance(each, list) and _nested(each) for each in value.values()) else []


def _questions(record: Record) -> Iterator[Record]:
    """Split a row into its questions, each with the fields that they share, such as their passage."""
    if all(not isinstance(value, list | dict) for value in record.values()):
        yield record
        return
    row = members(record)
    is_whole = has_question(row) and (has_answer(row) or "question" in row)
    inner = [] if is_whole else _in_parallel(record)
    nested = {} if is_whole or inner else {k: rows for k, v in record.items() if (rows := _nested(v))}
    if not nested:
        yield from inner or [record]
        return
    shared = {"context" if k == "text" else k: v for k, v in record.items() if k not in nested}
    for each in chain.from_iterable(nested.values()):
        if _holds_questions(each) or [] not in each.values():  # a passage may have no questions
            yield from _questions(shared | each)


def _in_parallel(record: Record) -> list[Record]:
    """Split a row that has a list of `questions`, and their answers and choices in lists beside it."""
    asked = next((value for name, value in record.items() if names.plain(name) == "questions"), None)
    if not isinstance(asked, list) or not asked or (_nested(asked) and has_answer(members(asked[0]))):
        return []

    def part(value: Any, number: int) -> Any:
        if isinstance(value, Mapping):
            return {name: part(each, number) for name, each in value.items()}
        return value[number] if isinstance(value, list) and len(value) == len(asked) else value

    return [
        {_SINGULAR.get(names.plain(name), name): part(value, number) for name, value in record.items()}
        for number in range(len(asked))
    ]


def _of_requests(requests: Iterable[Record]) -> Iterator[Record]:
    """Take each question once from a harness's requests, of which it has one or two for each choice."""
    seen = set()
    for key, group in groupby(requests, lambda row: f"{row.get('native_id')} {row.get('doc')}"):
        if (digest := xxhash.xxh3_64_intdigest(key.encode(errors="replace"))) not in seen:
            seen.add(digest)
            rows = list(group)
            right = next((row for row in rows if row.get("idx") == row.get("label")), rows[0])
            doc, request = (
                each if isinstance(each, dict) else {} for each in map(right.get, ("doc", "request"))
            )
            if has_question(members(doc)) and has_answer(members(doc)):
                yield doc
            else:
                answer = request.get("continuation", right.get("label"))
                yield doc | {"prompt": request.get("context"), "completion": answer}


def _with_column_names(first: list[Record], rows: Iterable[Record]) -> Iterable[Record]:
    """Name the columns of a table without a header: the question, any choices, and the answer."""
    header, cells = list(first[0]), list(first[0].values())
    if header == [str(number) for number in range(1, len(header) + 1)]:
        if len(_USUAL.intersection(map(names.plain, cells))) > 1:  # a header with unusual names in it
            return (dict(zip(cells, row.values(), strict=False)) for row in islice(rows, 1, None))
    elif len(header) > 3 and is_letter(header[-1]) and _USUAL.isdisjoint(map(names.plain, header)):
        if not all(is_letter(as_text(row.get(header[-1]))) for row in first):
            return rows
        rows = chain([dict(zip(header, header, strict=True))], rows)  # a first row that looked like a header
    else:
        return rows
    columns = _column_names([[as_text(row.get(name)).strip() for row in first] for name in header])
    if not columns:
        return rows
    # The columns keep their numbers too, by which settings may name them.
    return (_Cells(zip(columns, row.values(), strict=False)) for row in rows)


def _column_names(columns: list[list[str]]) -> list[str]:
    """Name columns by their first cells, past any ids or subject in front and any empty ones behind."""
    start, stop = 0, max(number for number, cells in enumerate(columns, 1) if any(cells) or number == 1)
    while stop - start > 2 and _is_descriptive(columns[start]):
        start += 1
    if stop - start == 2:
        named = ["question", "answer"]
    elif stop - start > 3 and all(map(is_label, columns[stop - 1])):
        named = ["question", *(f"choice{number}" for number in range(1, stop - start - 1)), "answer"]
    else:
        return []
    return [*(f"meta_{number}" for number in range(start)), *named]


def _is_descriptive(cells: list[str]) -> bool:
    is_constant = len(cells) > _ENTRIES_AHEAD and len(set(cells)) == 1
    return is_constant or all(_ID_CELL.fullmatch(cell) for cell in cells)


class _Cells(dict[str, Any]):
    """A row of a table without a header. A cell can also be looked up by its column's number, from 1."""

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or name in [str(k + 1) for k in range(len(self))]

    def __missing__(self, name: str) -> Any:
        return list(self.values())[int(name) - 1]


def _with_labels(path: str, rows: Iterable[Record]) -> Iterator[Record]:
    beside = re.sub(r"\.jsonl(\.\w+)?$", LABELS_ENDING, path)
    if beside == path or not os.path.isfile(beside):
        yield from rows
        return
    labels = iter(next(read_records(beside))["text"].lstrip("\ufeff").split())
    is_short = False
    for row in rows:
        label = next(labels, None)
        is_short = label is None
        yield {"label": label} | row
    if is_short or next(labels, None):
        cause = f"it does not have one label for each row of {os.path.basename(path)}."
        raise MixkitError(cause, "Download both files again.", path=beside)
