"""Find a row that two domains over the same file both hold."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mixkit.corpus.files import SourceFile
from mixkit.corpus.labels.selection import RowSelection
from mixkit.corpus.reader import read


class SharedRow(NamedTuple):
    """Two domains, and the first row of a file that is in both. 0 where both have the whole file."""

    first: str
    second: str
    row: int


def shared_rows(holders: Sequence[tuple[str, SourceFile]]) -> Iterator[SharedRow]:
    """Check the domains that have one file, each with the rows that it reads of it."""
    whole = [name for name, file in holders if not file.rows]
    yield from (SharedRow(whole[0], name, 0) for name in whole[1:])
    chosen = {name: file.rows for name, file in holders if file.rows}
    if whole and chosen:
        name, file = next(holder for holder in holders if holder[1].rows)
        yield SharedRow(whole[0], name, int(next(read(file)).rows[0]))
    elif chosen and not _are_labels_of_one_split(list(chosen.values())):
        names, passed = list(chosen), 0
        for partitions in zip(*(each.partitions for each in chosen.values()), strict=True):
            owners = np.full(partitions[0].rows, -1, np.int32)
            for number, partition in enumerate(partitions):
                if len(taken := np.flatnonzero((mask := partition.mask) & (owners >= 0))):
                    yield SharedRow(names[owners[taken[0]]], names[number], passed + int(taken[0]) + 1)
                    return
                owners[mask] = number
            passed += partitions[0].rows


def _are_labels_of_one_split(selections: Sequence[RowSelection]) -> bool:
    for partitions in zip(*(each.partitions for each in selections), strict=True):
        codes = [partition.code for partition in partitions if partition.code > 0]
        if any(partition.packed is not partitions[0].packed for partition in partitions) or len(
            set(codes)
        ) < len(codes):
            return False
    return True
