"""Read the layout of BFCL, which keeps each file's answers under the same name in a folder beside it."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from mixkit.benchmarks.items import Item, Record, as_item, as_text
from mixkit.corpus import read_records
from mixkit.errors import MixkitError

ANSWER_FOLDER = "possible_answer"


def is_answer_file(path: str) -> bool:
    return Path(path).parent.name == ANSWER_FOLDER


def other_half(path: str) -> str:
    """Where the answers of a file of questions would be, or the questions of a file of answers."""
    folder, name = os.path.split(path)
    folder = os.path.dirname(folder) if is_answer_file(path) else os.path.join(folder, ANSWER_FOLDER)
    return os.path.join(folder, name)


def with_other_halves(path: str) -> tuple[str, ...]:
    """The path, and the other half of each BFCL file that it names."""
    is_answer_folder = os.path.basename(path) == ANSWER_FOLDER and os.path.isdir(path)
    halves = sorted(map(str, Path(path).iterdir())) if is_answer_folder else [path]
    return (path, *filter(os.path.isfile, map(other_half, halves)))


def lacks_answer(record: Record) -> bool:
    """Whether a row is one of BFCL's questions, without its answer."""
    return {"id", "question", "function"} <= record.keys() and "ground_truth" not in record


def answered_items(path: str, questions: Iterable[Record], files: Sequence[str]) -> Iterator[Item]:
    """Join questions to their answers by id. The context is the functions, and the answer is the call."""
    if not any(map(is_answer_file, files)):
        raise MixkitError(
            f"it holds BFCL's questions, but their answers are not at {other_half(path)}.",
            f"Copy BFCL's {ANSWER_FOLDER} folder beside the file.",
            path=path,
        )
    answers = read_records(other_half(path)) if other_half(path) in files else ()  # some categories have none
    truths = {str(row.get("id")): row.get("ground_truth") for row in answers}
    for row in questions:
        yield as_item(row)._replace(
            context=json.dumps(row.get("function"), ensure_ascii=False),
            question=as_text(row.get("question")),
            answer=_calls(truths.get(str(row.get("id")))),
        )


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
