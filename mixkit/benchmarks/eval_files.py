"""Read the files of an eval set as items."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, pairwise

from mixkit.benchmarks.bfcl import is_answer_file
from mixkit.benchmarks.items import Field, Item, Record, Role, as_item, demote_later_turns, is_within
from mixkit.benchmarks.notices import without_notices
from mixkit.benchmarks.sets import EvalFile, set_name, split_name
from mixkit.benchmarks.thinning import thinned
from mixkit.config import EvalSet
from mixkit.corpus import format_of, leaves, read_records
from mixkit.errors import MixkitError, suggest

_BLANK_LINES = re.compile(r"\n\s*\n")
_SENTENCE_END = tuple('.?!。？！؟।"”')
_UNWRAPPED_BREAK = re.compile(r"\n(?![a-z])|(?<=[.?!])\n")
_PROSE = ("", ".txt", ".text", ".md", ".markdown", ".rst")
_LINES_IN_A_PARAGRAPH = 20
_ONE_ITEM_FILE, _FOLDER_OF_ITEMS = 8_000, 3


@dataclass(frozen=True)
class EvalReader:
    """Reads one eval set, and refuses one in which nothing could be looked for."""

    key: str
    settings: EvalSet
    files: list[EvalFile]

    def items(self, file: EvalFile) -> Iterator[Item]:
        has_text = False
        for item in map(self._item, self._rows(file.path)):
            has_text = has_text or bool(item.fields)
            yield item
        if not has_text and file.path in self.settings.path and not self._only_answers(file):
            raise self._no_items(file.path)

    def sample(self, limit: int) -> tuple[list[Item], int]:
        """Take up to `limit` items from all through the set, and count them all."""
        paths = (file.path for file in self.files if not self._only_answers(file))
        rows, total = thinned(chain.from_iterable(map(self._rows, paths)), limit)
        records = (row for row in rows if self.settings.field and isinstance(row, dict))
        names = dict.fromkeys(name for record in records for name, _ in leaves(record))
        for field in self.settings.field:
            if rows and not any(is_within(name, field) for name in names):
                cause = f"no row of eval set {set_name(self.key)} has text in {field!r}."
                raise MixkitError(cause, suggest(field, names), path=self.settings.path[0])
        items = list(map(self._item, rows))
        if not any(item.fields for item in items):
            raise self._no_items(self.settings.path[0])
        return items, total

    def _rows(self, path: str) -> Iterator[Record | Item]:
        """One row for each item. Plain text has no rows, and comes as items."""
        records, stored_as = read_records(path), format_of(path)
        if stored_as.is_plain:
            return (item for row in records for item in _plain_items(path, row["text"], self._file_is_item))
        first = list(islice(records, 2))
        return chain(
            _unwrapped(first[0]) if len(first) == 1 and stored_as.may_be_one_value else first, records
        )

    def _item(self, row: Record | Item) -> Item:
        return row if isinstance(row, Item) else as_item(row, self.settings.field)

    @cached_property
    def _file_is_item(self) -> bool:
        return sum(format_of(file.path).is_plain for file in self.files) >= _FOLDER_OF_ITEMS

    def _only_answers(self, file: EvalFile) -> bool:
        """Whether a file holds the answers to another file's questions."""
        return is_answer_file(file.path) and sum(other.label == file.label for other in self.files) > 1

    def _no_items(self, path: str) -> MixkitError:
        cause = f"eval set {set_name(self.key)} holds no items with text, so nothing could be looked for."
        return MixkitError(cause, "Correct its path, or download it again.", path=path)


def _unwrapped(record: Record) -> list[Record]:
    """The rows of a file such as `{"version": 1, "examples": [...]}`, which is nearly all one list."""
    for rows in record.values():
        if isinstance(rows, list) and len(rows) > 1 and len(str(rows)) > 0.9 * len(str(record)):
            return [row if isinstance(row, dict) else {"text": row} for row in rows]
    return [record]


def _plain_items(path: str, text: str, file_is_item: bool) -> Iterator[Item]:
    """Cut text at its blank lines, or at each line where it has few. A small file may be one item."""
    if "\0" in text:
        raise MixkitError(
            "not UTF-8 text.", "Save the eval set as JSON Lines, CSV, Parquet or UTF-8 text.", path=path
        )
    if not format_of(path).known and text.lstrip("\ufeff \n").startswith(('{"', '[{"')):
        raise MixkitError(
            "it holds JSON, but its name does not say so.", "Link it under a .jsonl name.", path=path
        )
    text = "\n".join(without_notices(re.sub(r"\r\n?", "\n", text))).strip()
    blocks = _BLANK_LINES.split(text) if text else []
    if blocks and file_is_item and len(text) <= _ONE_ITEM_FILE:
        whole = [Field("file", text, Role.ANSWER)] if len(blocks) > 1 else []
        yield Item(demote_later_turns(whole + [f for block in blocks for f in _fields(block)]), question=text)
    elif split_name(path)[1].lower() in _PROSE and (
        len(blocks) == 1 or text.count("\n") > _LINES_IN_A_PARAGRAPH * len(blocks)
    ):
        lines = _UNWRAPPED_BREAK.split(text) if text[0].isupper() else text.split("\n")
        yield from (
            Item((Field("line", line, Role.QUESTION),), question=line) for line in lines if line.strip()
        )
    else:
        yield from (Item(demote_later_turns(_fields(block)), question=block) for block in blocks)


def _fields(block: str) -> list[Field]:
    """A paragraph, and those of its lines that are not just where it was wrapped."""
    lines = block.rstrip().split("\n")
    role = Role.QUESTION if lines[-1].endswith(_SENTENCE_END) else Role.ANSWER
    breaks = [a.rstrip().endswith(_SENTENCE_END) or b[:1].isupper() for a, b in pairwise(lines)]
    ends = pairwise([True, *breaks, True])
    whole = (line for line, both in zip(lines, ends, strict=True) if breaks and all(both))
    return [Field("paragraph", block, role), *(Field("line", line, Role.QUESTION) for line in whole)]
