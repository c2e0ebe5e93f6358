"""Read the layout of BFCL, which keeps each file's answers under the same name in a folder beside it."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from mixkit.benchmarks.items import Item, Record, as_text
from mixkit.corpus import read_records

ANSWER_FOLDER = "possible_answer"


def is_answer_file(path: str) -> bool:
    """Say whether a file lies in BFCL's folder of answers."""
    return Path(path).parent.name == ANSWER_FOLDER


def other_half(path: str) -> str:
    """Give the path at which a file of questions has its answers, or a file of answers its questions."""
    folder, name = os.path.split(path)
    folder = os.path.dirname(folder) if is_answer_file(path) else os.path.join(folder, ANSWER_FOLDER)
    return os.path.join(folder, name)


def with_other_halves(path: str) -> tuple[str, ...]:
    """Give the path, and the other half of each BFCL file that it names."""
    is_answer_folder = os.path.basename(path) == ANSWER_FOLDER and os.path.isdir(path)
    halves = sorted(map(str, Path(path).iterdir())) if is_answer_folder else [path]
    return (path, *filter(os.path.isfile, map(other_half, halves)))


def without_answers(paths: Sequence[str]) -> list[str]:
    """List the files in a folder of BFCL that have no other half: indexes, tools and unscored questions."""
    known = set(paths)
    halves = {path for path in paths if other_half(path) in known}
    folders = tuple({os.path.dirname(path) + os.sep for path in halves if not is_answer_file(path)})
    return [path for path in paths if path not in halves and path.startswith(folders)]


def is_question_row(record: Record) -> bool:
    """Say whether a row is one of BFCL's questions: an id, and a list of turns, each a list of messages."""
    turns = record.get("question")
    is_nested = isinstance(turns, list) and all(isinstance(turn, list) for turn in turns)
    return "id" in record and turns is not None and (is_nested or "function" in record)


def with_answers(questions: Iterable[Record], answer_file: str) -> Iterator[Record]:
    """Join each question to the row of the same id."""
    answers = {str(row.get("id")): row for row in read_records(answer_file)}
    return (row | answers.get(str(row.get("id")), {"ground_truth": ""}) | row for row in questions)


def as_call(item: Item, record: Record) -> Item:
    """Make the functions a question's context, and the call its answer."""
    functions = json.dumps(record["function"], ensure_ascii=False) if "function" in record else ""
    truth = record.get("ground_truth")
    if truth and isinstance(truth, list) and all(isinstance(each, str) and "(" not in each for each in truth):
        truth = truth[0]  # no calls, but the spellings of one answer
    return item._replace(context=functions, answer=_calls(truth) if truth is not None else item.answer)


def _calls(truth: Any) -> str:
    """Write a ground truth as Python calls."""
    if isinstance(truth, list):
        return "\n".join(filter(None, map(_calls, truth)))
    if not isinstance(truth, Mapping) or not all(isinstance(given, Mapping) for given in truth.values()):
        return as_text(truth)
    return "\n".join(
        f"{function}({', '.join(f'{key}={value!r}' for key, value in _accepted(given).items())})"
        for function, given in truth.items()
    )


def _accepted(value: Any) -> Any:
    """Take each argument's first accepted value. Leave it out where that is "", which marks it optional."""
    if isinstance(value, list):
        return [_accepted(item) for item in value]
    if not isinstance(value, Mapping):
        return value
    firsts = {key: each[0] if isinstance(each, list) and each else each for key, each in value.items()}
    return {key: _accepted(first) for key, first in firsts.items() if first != ""}
