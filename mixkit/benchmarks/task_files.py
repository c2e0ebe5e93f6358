"""Read a task's items for scoring, and refuse a task whose answers are missing or are only labels.

A label is never scored, only the text of the choice that it means: a proxy would be rewarded for knowing the
letters A to D.
"""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from mixkit.benchmarks import bfcl
from mixkit.benchmarks.downloads import task_paths
from mixkit.benchmarks.eval_files import EvalReader
from mixkit.benchmarks.items import Item
from mixkit.benchmarks.labels import FROM_0, FROM_1, as_index, is_early_letter, is_letter
from mixkit.benchmarks.remote_sets import set_on_disk
from mixkit.benchmarks.sets import EvalFile, list_files
from mixkit.benchmarks.thinning import thinned
from mixkit.config import Task
from mixkit.corpus import format_of, read_records
from mixkit.errors import MixkitError

LARGEST_TEXT = 4_000_000
"""A larger task is thinned evenly to about this many bytes, since every run scores all of it."""

_MOST_CLASSES = 10
_SHOWN = 5
_FEWEST_TO_JUDGE, _ROWS_TO_JUDGE = 20, 1000
"""One file of a folder is refused for its labels if it has enough rows to tell."""


@dataclass
class TaskItems:
    """What is scored of a task, and what was left out."""

    reader: EvalReader
    pairs: list[tuple[str, str]] = field(default_factory=list)
    """The prompts and answers that are scored."""
    first: list[Item] = field(default_factory=list)
    """The first few of those, as whole items."""
    total: int = 0
    """How many items have an answer, before any thinning."""
    unanswered: int = 0
    skipped: dict[str, MixkitError] = field(default_factory=dict)
    """Why each file that has no field for answers would be refused, if it were the only one."""
    without_answers: list[str] = field(default_factory=list)
    """The files in BFCL's folder for which it publishes none."""

    @property
    def skipped_files(self) -> list[str]:
        return [os.path.basename(path) for path in (*self.without_answers, *self.skipped)]


def read_task(name: str, task: Task, state: Path) -> TaskItems:
    """Read the items that have an answer, thinned to about `LARGEST_TEXT`."""
    settings = set_on_disk(task.eval_set(task_paths(name, task, state)), state)
    read = TaskItems(EvalReader(name, settings, list_files({name: settings})))
    read.without_answers = bfcl.without_answers([file.path for file in read.reader.files])
    files = [file for file in read.reader.files if file.path not in read.without_answers]
    items = (item for file in files for item in _answered(read, file))
    kept, read.total = thinned(items, LARGEST_TEXT, lambda item: len(item.prompt) + len(item.answer or ""))
    if not kept:
        remedy = "Give a split whose answers are published, with a prompt and an answer in each row."
        empty = MixkitError(f"task {name} holds no answers.", remedy, path=settings.path[0])
        raise next(iter(read.skipped.values()), empty)
    if not task.classes:
        _refuse_labels(name, kept, settings.path[0])
    if any(item.choices for item in kept):  # a few rows' choices may be too malformed to find
        scored = [item for item in kept if item.choices or not is_letter(item.answer or "")]
        left_out, kept = len(kept) - len(scored), scored
        read.total, read.unanswered = read.total - left_out, read.unanswered + left_out
    read.pairs, read.first = [(item.prompt, item.answer or "") for item in kept], kept[:_SHOWN]
    return read


def _answered(read: TaskItems, file: EvalFile) -> Iterator[Item]:
    """Yield a file's items that have an answer. Refuse it where only some rows have a field for one."""
    name, first, lacking = read.reader.key, list[Item](), None
    for number, item in enumerate(_items(read.reader, file), 1):
        if item.label:
            raise _unclear_label(name, file, number, item)
        if item.answer is None:
            lacking = lacking or _no_answer(read.reader, file, number)
        if item.answer and item.answer.strip():
            first += [item] if len(first) < _ROWS_TO_JUDGE else []
            yield item
        else:
            read.unanswered += 1
    if lacking and first:
        raise lacking
    if lacking:
        read.skipped[file.path] = lacking
    if len(first) >= _FEWEST_TO_JUDGE and not read.reader.settings.classes:
        _refuse_labels(name, first, file.path)


def _refuse_labels(name: str, items: list[Item], path: str) -> None:
    if label := _bare_label(items):
        cause = f"the answers are labels such as {label!r}, and no choices were found for them."
        raise MixkitError(cause, _name_the_choices(name), path=path)


def _items(reader: EvalReader, file: EvalFile) -> Iterator[Item]:
    """Read a file's items. All of a plain file is scored, as a validation set is."""
    if format_of(file.path).is_plain and isinstance(next(reader.rows(file), None), Item):
        return (Item((), answer=row["text"]) for row in read_records(file.path))
    return reader.items(file)


def _bare_label(items: list[Item]) -> str | None:
    """Find an example, if the answers are letters, or indices of a few classes that recur."""
    answers = Counter((item.answer or "").strip() for item in items)
    letters = [answer for answer in answers if is_letter(answer)]
    if 2 * sum(map(answers.__getitem__, letters)) > len(items):
        early = list(filter(is_early_letter, letters))
        return early[0] if 2 * len(early) >= len(letters) else None
    indices = {as_index(answer) for answer in answers}
    counts_up = any(indices == set(range(first, first + len(indices))) for first in (0, 1))
    if counts_up and 1 < len(indices) <= _MOST_CLASSES and len({item.choices for item in items}) == 1:
        return next(iter(answers))
    return None


def _name_the_choices(name: str) -> str:
    return (
        f"A label is never scored. Under [tasks.{name}], name the fields with `choices` and `label`, "
        'or give each label\'s text, as in classes = ["negative", "positive"].'
    )


def _unclear_label(name: str, file: EvalFile, number: int, item: Item) -> MixkitError:
    assert item.label
    holder, value, readings = item.label
    label = f"row {number} has the label {value!r} in {holder!r}"
    if not item.choices:
        return MixkitError(f"{label}, and no choices were found.", _name_the_choices(name), path=file.path)
    if readings.keys() >= {FROM_0, FROM_1}:
        cause = f"{label}, and no label shows whether they count from 0 or from 1."
        return MixkitError(cause, f"Set first_index = 0 or 1 under [tasks.{name}].", path=file.path)
    cause = f"{label}, which is none of its {len(item.choices)} choices as the other rows count them."
    return MixkitError(
        cause, f"Fix the row, or name `choices` and `label` under [tasks.{name}].", path=file.path
    )


def _no_answer(reader: EvalReader, file: EvalFile, number: int) -> MixkitError:
    row = next(row for place, row in enumerate(reader.rows(file), 1) if place == number)
    assert isinstance(row, dict)
    if bfcl.is_question_row(row):
        return MixkitError(
            f"it holds BFCL's questions, but their answers are not at {bfcl.other_half(file.path)}.",
            f"Copy BFCL's {bfcl.ANSWER_FOLDER} folder beside the file.",
            path=file.path,
        )
    return MixkitError(
        f"row {number} has no field that holds the answer among {', '.join(map(repr, row))}.",
        f"Under [tasks.{reader.key}], name the fields: `prompt` and `answer`, or `choices` and `label`.",
        path=file.path,
    )
