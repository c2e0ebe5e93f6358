"""Cut an eval file of plain text into items."""

import re
from collections.abc import Iterator
from itertools import pairwise

from mixkit.benchmarks.fields import demote_later_turns
from mixkit.benchmarks.items import Field, Item, Role
from mixkit.benchmarks.notices import without_notices
from mixkit.benchmarks.sets import split_name
from mixkit.corpus import format_of
from mixkit.errors import MixkitError

_BLANK_LINES = re.compile(r"\n\s*\n")
_SENTENCE_END = tuple('.?!。？！؟।"”')
_UNWRAPPED_BREAK = re.compile(r"\n(?![a-z])|(?<=[.?!])\n")
_PROSE = ("", ".txt", ".text", ".md", ".markdown", ".rst")
_LINES_IN_A_PARAGRAPH = 20
_ONE_ITEM_FILE = 8_000


def plain_items(path: str, text: str, file_is_item: bool) -> Iterator[Item]:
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
