"""Where a Parquet file's text lies, as far as its footer tells."""

import bisect
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from typing import Any, NamedTuple

from mixkit.corpus.batch import Block, Span
from mixkit.corpus.files import SourceFile
from mixkit.corpus.formats import columnar, columns, parquet_pages
from mixkit.corpus.ranges import Entrance
from mixkit.corpus.reader import blocks


class Group(NamedTuple):
    number: int
    start: int
    rows: int
    text_bytes: int
    stored_bytes: int


def row_groups(file: SourceFile) -> list[Group]:
    """The footer gives the size of the text's pages, in which four bytes of length stand for each newline.

    Pages that only point into a dictionary hide how often they repeat it, so their rows are sampled.
    """
    groups, pointing = list[Group](), list[int]()
    with columnar.open_parquet(file) as parquet:
        chosen = columnar.text_columns(file, parquet)
        for number in range(parquet.num_row_groups):
            group = parquet.metadata.row_group(number)
            if group.num_rows:
                chunks = [group.column(column) for column in chosen]
                pointing += [len(groups)] if any(map(_only_points, chunks)) else []
                text = max(0, sum(chunk.total_uncompressed_size - 3 * chunk.num_values for chunk in chunks))
                groups.append(
                    Group(number, columnar.group_start(group), group.num_rows, text, group.total_byte_size)
                )
    if pointing:
        middle = groups[pointing[len(pointing) // 2]]
        sample = list(islice(blocks(file, Span(middle.start, middle.start + 1)), 2))
        row_bytes = sum(len(block.batch.data) for block in sample) / sample[-1].rows_passed
        for i in pointing if row_bytes * middle.rows > 1.5 * middle.text_bytes else ():
            groups[i] = groups[i]._replace(text_bytes=round(row_bytes * groups[i].rows))
    return groups


def _only_points(chunk: Any) -> bool:
    dictionary = chunk.data_page_offset - chunk.dictionary_page_offset if chunk.has_dictionary_page else 0
    return bool(dictionary and chunk.total_compressed_size - dictionary < 3 * chunk.num_values + 4096)


def entrances(file: SourceFile, text_bytes: int, offsets: Sequence[int]) -> list[Entrance]:
    """The row groups, and the pages of those that hold an offset, if the text is taken to be `text_bytes`."""
    groups = row_groups(file)
    scale = text_bytes / max(1, sum(group.text_bytes for group in groups))
    starts = [round(scale * size) for size in accumulate((group.text_bytes for group in groups), initial=0)]
    found = [Entrance(group.start, start) for group, start in zip(groups, starts, strict=False)]
    with columnar.open_parquet(file) as parquet:
        for i in {bisect.bisect_right(starts, offset) - 1 for offset in offsets if offset < starts[-1]}:
            pages = parquet_pages.pages(file, parquet, groups[i].number)
            before = list(accumulate((page.stored_bytes for page in pages), initial=0))
            found += (
                Entrance(pages[n].start, starts[i] + (starts[i + 1] - starts[i]) * before[n] // before[-1])
                for n in range(1, len(pages))
                if pages[n - 1].rows
            )
    return sorted(found)


def enter(file: SourceFile, part: Span | None) -> Iterator[Block]:
    """The text from one of `entrances` on."""
    if part:
        yield from columns.to_blocks(file, parquet_pages.rest_of_group(file, part.start), ())
    yield from blocks(file, part)
