"""Join the questions of all eval sets into the one table that a scan searches."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

import numpy as np

from mixkit.corpus.batch import Positions
from mixkit.leaks.reworded.pairs import PairTable, choose_pairs, pair_table
from mixkit.leaks.reworded.questions import Questions, weigh_questions

SetSizes = Sequence[Sequence[int]]
"""For each eval set, the number of items in each of its files."""

_SMALL_FILE, _LARGEST_GROUP = 50, 2000


class QuestionTable(NamedTuple):
    """The questions of all eval sets, with the pairs of words that lead to them."""

    questions: Questions
    pairs: PairTable
    sources: Positions
    """For each question: its item, and its start and stop in the UTF-8 of the item's text."""
    group_bounds: Positions
    """Group `g` has the questions `group_bounds[g] : group_bounds[g + 1]`."""


def build_table(texts: Sequence[str], set_sizes: SetSizes) -> QuestionTable:
    """Tabulate each item's text. Sets never meet, so adding one changes nothing that is found of another."""
    sets, keys, owners, group_sizes = [], [], [], [0]
    sources: list[Positions] = []
    for first, sizes in zip(accumulate(map(sum, set_sizes), initial=0), set_sizes, strict=False):
        groups, places = zip(*(_weigh(texts, *group) for group in _groups(first, sizes)), strict=True)
        sets.append(_joined(groups))
        its_keys, its_owners = choose_pairs(sets[-1])
        keys.append(its_keys)
        owners.append(its_owners + np.uint32(sum(group_sizes)))
        sources += places
        group_sizes += map(len, places)
    pairs = pair_table(np.concatenate(keys), np.concatenate(owners))
    return QuestionTable(_joined(sets), pairs, np.concatenate(sources), np.cumsum(group_sizes))


def _groups(first: int, sizes: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Divide a set's items into groups to count words in: a file, a part of a large one, or several small.

    Counted in a whole set of many subjects, the everyday words of each would seem rare.
    """
    for small, files in groupby(sizes, lambda size: size < _SMALL_FILE):
        for size in [sum(files)] if small else files:
            parts = max(1, -(-size // _LARGEST_GROUP))
            yield from pairwise(first + size * k // parts for k in range(parts + 1))
            first += size


def _weigh(texts: Sequence[str], first: int, stop: int) -> tuple[Questions, Positions]:
    """Weigh a group's texts. Of items with the same text, the first stands for all."""
    items: dict[str, int] = {}
    for item in range(first, stop):
        items.setdefault(texts[item], item)
    questions, sources = weigh_questions([text.encode(errors="replace") for text in items])
    sources[:, 0] = np.fromiter(items.values(), np.int64)[sources[:, 0]]
    return questions, sources


def _joined(parts: Sequence[Questions]) -> Questions:
    hashes, rarities, kinds, bounds = zip(*parts, strict=True)
    sizes = np.concatenate([[0], *map(np.diff, bounds)])
    return Questions(
        np.concatenate(hashes), np.concatenate(rarities), np.concatenate(kinds), np.cumsum(sizes)
    )
