"""A task's rows as prompts and answers: GSM8K, HumanEval, BFCL, chats and any table with usual names."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from mixkit.benchmarks.sets import is_answer_file
from mixkit.benchmarks.task_files import ANSWER_FOLDER
from mixkit.config import Task
from mixkit.corpus import read_records
from mixkit.errors import MixkitError

PROMPT_FIELDS = ("system", "context", "passage", "instruction", "prompt", "question", "problem", "query",
                 "input", "inputs", "text")  # fmt: skip
"""All of these that a row has make its prompt, in this order."""
ANSWER_FIELDS = ("canonical_solution", "solution", "answer", "answers", "completion", "response", "output",
                 "target", "targets", "reference", "ground_truth", "code")  # fmt: skip
"""The first of these that a row has is its answer."""
_CHAT_FIELDS = ("messages", "conversations")
_CALCULATOR_NOTE = re.compile(r"<<[^<>]*=[^<>]*>>")

Record = Mapping[str, Any]


class Item(NamedTuple):
    prompt: str
    answer: str


def read_items(name: str, task: Task, files: Sequence[str]) -> Iterator[Item]:
    """Every item of a task's files. An item's answer is empty where its row has none."""
    for path in files:
        if is_answer_file(path):
            continue  # read with its questions
        records = read_records(path)
        first = next(records, None)
        if first is None:
            continue
        rows = chain([first], records)
        if {"id", "question", "function"} <= first.keys() and "ground_truth" not in first and not task.answer:
            yield from _bfcl_items(name, path, rows, files)
            continue
        for number, record in enumerate(rows, 1):
            try:
                yield _item(record, task)
            except LookupError as error:
                raise MixkitError(
                    f"{path}, row {number}: no field {error.args[0]} among {', '.join(map(repr, record))}. "
                    f"Name the fields with `prompt` and `answer` under [tasks.{name}], "
                    "or call them 'prompt' and 'answer'."
                ) from None


def _item(record: Record, task: Task) -> Item:
    fields = {str(key).strip().lower(): value for key, value in record.items()}
    prompts = [_named(record, task.prompt)] if task.prompt else [fields.get(key) for key in PROMPT_FIELDS]
    chat = next((fields[key] for key in _CHAT_FIELDS if isinstance(fields.get(key), list)), None)
    if task.answer:
        answer = _named(record, task.answer)
        prompts = [prompt for prompt in prompts if prompt is not answer]
    elif key := next((key for key in ANSWER_FIELDS if key in fields), None):
        answer = fields[key]
    elif chat:
        *prompts, answer = chat
    elif "text" in fields and not task.prompt:  # a validation set: all of it is scored
        prompts, answer = [], fields["text"]
    else:
        raise LookupError("holds the answer")
    choices = fields.get("choices")
    if isinstance(choices, list) and type(answer) is int and 0 <= answer < len(choices):
        answer = choices[answer]
    text = _text(answer)
    if "\n#### " in text:  # GSM8K's notes for a calculator are no part of the answer
        text = _CALCULATOR_NOTE.sub("", text)
    return Item("\n".join(filter(None, map(_text, prompts))), text)


def _named(record: Record, dotted: str) -> Any:
    if dotted in record:
        return record[dotted]
    value: Any = record
    for key in dotted.split("."):
        if not isinstance(value, Mapping) or key not in value:
            raise LookupError(repr(dotted))
        value = value[key]
    return value


def _text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    if isinstance(value, list):
        return "\n".join(filter(None, map(_text, value)))
    if isinstance(value, Mapping) and (key := next((k for k in ("content", "value") if k in value), None)):
        return _text(value[key])
    return json.dumps(value, ensure_ascii=False, default=str)


def _bfcl_items(name: str, path: str, questions: Iterator[Record], files: Sequence[str]) -> Iterator[Item]:
    """The prompt is the functions and the request. The answer is the call, with its first accepted values."""
    answers_path = os.path.join(os.path.dirname(path), ANSWER_FOLDER, os.path.basename(path))
    if answers_path in files:
        truths = {str(row.get("id")): row.get("ground_truth") for row in read_records(answers_path)}
    elif any(map(is_answer_file, files)):
        truths = {}  # some of BFCL's categories have no answers
    else:
        raise MixkitError(
            f"Task {name}: {path} holds BFCL's questions, but their answers are not at {answers_path}. "
            f"Copy BFCL's {ANSWER_FOLDER} folder beside the file."
        )
    for row in questions:
        prompt = f"{json.dumps(row.get('function'), ensure_ascii=False)}\n{_text(row.get('question'))}"
        yield Item(prompt, _calls(truths.get(str(row.get("id")))))


def _calls(truth: Any) -> str:
    if isinstance(truth, list):
        return "\n".join(filter(None, map(_calls, truth)))
    if not isinstance(truth, Mapping) or not all(isinstance(given, Mapping) for given in truth.values()):
        return _text(truth)
    return "\n".join(
        f"{function}({', '.join(f'{key}={value!r}' for key, value in _accepted(given).items())})"
        for function, given in truth.items()
    )


def _accepted(value: Any) -> Any:
    """Each key of a mapping lists its accepted values, where "" means that it may be left out."""
    if isinstance(value, list):
        return [_accepted(item) for item in value]
    if not isinstance(value, Mapping):
        return value
    firsts = {key: each[0] if isinstance(each, list) and each else each for key, each in value.items()}
    return {key: _accepted(first) for key, first in firsts.items() if first != ""}
