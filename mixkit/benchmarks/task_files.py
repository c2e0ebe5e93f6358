"""Read a task's files as items with answers."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

from mixkit.benchmarks import bfcl
from mixkit.benchmarks.items import Item, as_item
from mixkit.config import Task
from mixkit.corpus import read_records
from mixkit.errors import MixkitError


def task_items(name: str, task: Task, files: Sequence[str]) -> Iterator[Item]:
    """Read every item. Its answer may be empty, but a row with no field for one is refused."""
    for path in (path for path in files if not bfcl.is_answer_file(path)):
        records = read_records(path)
        first = list(islice(records, 1))
        if first and bfcl.lacks_answer(first[0]) and not task.answer:
            yield from bfcl.answered_items(path, chain(first, records), files)
            continue
        for number, record in enumerate(chain(first, records), 1):
            try:
                item = as_item(record, prompt=task.prompt, answer=task.answer)
                missing = "that holds the answer" if item.answer is None else ""
            except KeyError as error:
                missing = repr(error.args[0])
            if missing:
                raise MixkitError(
                    f"row {number} has no field {missing} among {', '.join(map(repr, record))}.",
                    f"Name the fields with `prompt` and `answer` under [tasks.{name}], "
                    "or call them 'prompt' and 'answer'.",
                    path=path,
                )
            yield item
