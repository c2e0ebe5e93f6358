"""Where one item of an eval file ends and the next begins."""

import re
from collections.abc import Iterator
from itertools import chain, islice, pairwise
from typing import Any

from mixkit.benchmarks.items import Field, Item, Role, first_questions
from mixkit.benchmarks.sets import split_name
from mixkit.corpus import format_of, read_records
from mixkit.errors import MixkitError
from mixkit.leaks.index.notices import without_notices

Record = dict[str, Any] | Item
"""A row as it was read, or an item of a plain file."""

_BLANK_LINES = re.compile(r"\n\s*\n")
_SENTENCE_END = tuple('.?!。？！؟।"”')
_UNWRAPPED_BREAK = re.compile(r"\n(?![a-z])|(?<=[.?!])\n")
_PROSE = ("", ".txt", ".text", ".md", ".markdown", ".rst")
_LINES_IN_A_PARAGRAPH = 20
_ONE_ITEM_FILE = 8_000


def read_items(path: str, alone: bool) -> Iterator[Record]:
    """A file's rows. A small plain file is one item, unless it is `alone` in its set. Any other is cut at its
    blank lines, or at each line where it has few of those."""
    records, container = read_records(path), format_of(path).container
    if container == "text":
        return chain.from_iterable(_plain_items(path, record["text"], alone) for record in records)
    if container in ("csv", "tsv"):
        return (record for record in records if any(record.values()))
    first = list(islice(records, 2))
    return chain(_unwrapped(first[0]) if len(first) == 1 and container == "json" else first, records)


def _unwrapped(record: dict[str, Any]) -> list[dict[str, Any]]:
    """The rows of a file such as `{"version": 1, "examples": [...]}`, which is nearly all one list."""
    for rows in record.values():
        if isinstance(rows, list) and len(rows) > 1 and len(str(rows)) > 0.9 * len(str(record)):
            return [row if isinstance(row, dict) else {"text": row} for row in rows]
    return [record]


def _plain_items(path: str, text: str, alone: bool) -> Iterator[Item]:
    if "\0" in text:
        raise MixkitError(
            f"{path}: not UTF-8 text. Save the eval set as JSON Lines, CSV, Parquet or UTF-8 text."
        )
    if not format_of(path).known and text.lstrip("\ufeff \n").startswith(('{"', '[{"')):
        raise MixkitError(
            f"{path}: it holds JSON, but its name does not say so. Link it under a .jsonl name."
        )
    text = "\n".join(without_notices(re.sub(r"\r\n?", "\n", text))).strip()
    blocks = _BLANK_LINES.split(text) if text else []
    if blocks and not alone and len(text) <= _ONE_ITEM_FILE:
        whole = [Field("file", text, Role.ANSWER)] if len(blocks) > 1 else []
        yield Item(first_questions(whole + [field for block in blocks for field in _fields(block)]), {})
    elif split_name(path)[1].lower() in _PROSE and (
        len(blocks) == 1 or text.count("\n") > _LINES_IN_A_PARAGRAPH * len(blocks)
    ):
        lines = _UNWRAPPED_BREAK.split(text) if text[0].isupper() else text.split("\n")
        yield from (Item([Field("line", line, Role.QUESTION)], {}) for line in lines if line.strip())
    else:
        yield from (Item(first_questions(_fields(block)), {}) for block in blocks)


def _fields(block: str) -> list[Field]:
    """A paragraph, and those of its lines that are not just where it was wrapped."""
    lines = block.rstrip().split("\n")
    role = Role.QUESTION if lines[-1].endswith(_SENTENCE_END) else Role.ANSWER
    breaks = [
        True,
        *(a.rstrip().endswith(_SENTENCE_END) or b[:1].isupper() for a, b in pairwise(lines)),
        True,
    ]
    whole = (line for line, ends in zip(lines, pairwise(breaks), strict=True) if all(ends) and len(lines) > 1)
    return [Field("paragraph", block, role), *(Field("line", line, Role.QUESTION) for line in whole)]
