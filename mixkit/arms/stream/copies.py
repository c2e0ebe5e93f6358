"""Decide how often a stream holds each document of a domain, so that the domain gets exactly its amount.

Every document is taken for each whole pass over the domain. The last pass takes them in the order of their
chunks. What is then left over is made up by one swap near that end or, failing that, by cutting one short.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixkit.arms.stream.documents import Chunk
from mixkit.arms.stream.spill import Spill
from mixkit.corpus import Span
from mixkit.corpus.batch import Positions
from mixkit.corpus.duplicates.hashes import Hashes

_NEAR_END = 512
"""How many documents on each side of the last pass's end may be swapped."""
_CUTS_TRIED, _WIDEST_CHARACTER = 16, 4
_NEAR = np.dtype(
    [(name, "<i8") for name in ("chunk", "start", "source", "text_bytes", "amount", "spill", "row")]
)


class Used(NamedTuple):
    """Text of one source that the stream holds `times` times, and the hashes of its rows."""

    source: int
    times: int
    spans: list[Span]
    hashes: Hashes


def total_amount(spills: Sequence[Spill], in_tokens: bool) -> int:
    return sum(int(spill.amounts(in_tokens).sum()) for spill in spills)


def choose_copies(
    spills: Sequence[Spill],
    target: int,
    slack: int,
    in_tokens: bool,
    measure: Callable[[str], int],
    read: Callable[[int, Span], str],
) -> Chunk | None:
    """Store each document's copies, which add up to `target`, less at most `slack` or a character.

    Returns the start of one more document, where whole ones cannot do that. `measure` gives a text's amount,
    and `read` a span of the source with that number.
    """
    chunks = 1 + max(int(spill.documents()["chunk"].max()) for spill in spills)
    amounts, counts = np.zeros(chunks, np.int64), np.zeros(chunks, np.int64)
    for spill in spills:
        numbers = spill.documents()["chunk"]
        np.add.at(amounts, numbers, spill.amounts(in_tokens))
        counts += np.bincount(numbers, minlength=chunks)
    passes, rest = divmod(target, int(amounts.sum()))
    if passes and rest <= slack:
        rest = 0
    before, last = np.r_[0, counts.cumsum()], int(amounts.cumsum().searchsorted(rest, "right"))
    first = max(int(before.searchsorted(before[last] - _NEAR_END, "right")) - 1, 0)
    stop = int(before.searchsorted(before[last + 1] + _NEAR_END))
    near = _documents_in(spills, first, stop, in_tokens)
    taken, missing = _fill(near["amount"], rest - int(amounts[:first].sum()), slack)
    cut, read = None, cache(read)
    for allowed in (slack, slack + _WIDEST_CHARACTER):
        if missing > allowed and not cut:
            cut = _cut_short(near, taken, missing, allowed, measure, read, chunks)
    for number, spill in enumerate(spills):
        copies = passes + (spill.documents()["chunk"] < first).astype(np.int64)
        copies[near["row"][taken & (near["spill"] == number)]] += 1
        spill.save_copies(copies)
    return cut


def used_text(spill: Spill) -> Iterator[Used]:
    """Join the documents that follow each other in one chunk and are held equally often."""
    every = spill.documents()
    for times, rows, _ in spill.by_copies():
        documents = every[rows[np.lexsort((every["start"][rows], every["source"][rows]))]]
        for own in np.split(documents, np.flatnonzero(np.diff(documents["source"])) + 1):
            breaks = np.diff(own["chunk"]) | (own["start"][1:] - own["stop"][:-1])
            firsts = np.flatnonzero(np.append(1, breaks))
            spans = map(
                Span, own["start"][firsts].tolist(), own["stop"][np.append(firsts[1:], 0) - 1].tolist()
            )
            yield Used(int(own["source"][0]), times, list(spans), own["hash"].copy())


def _documents_in(spills: Sequence[Spill], first: int, stop: int, in_tokens: bool) -> NDArray[np.void]:
    """List the documents of the chunks from `first` up to `stop`, in the selection's order."""
    found = []
    for number, spill in enumerate(spills):
        documents = spill.documents()
        rows = np.flatnonzero((documents["chunk"] >= first) & (documents["chunk"] < stop))
        some = np.empty(len(rows), _NEAR)
        for name in ("chunk", "start", "source", "text_bytes"):
            some[name] = documents[name][rows]
        some["amount"], some["spill"], some["row"] = spill.amounts(in_tokens)[rows], number, rows
        found.append(some)
    near = np.concatenate(found)
    return near[np.lexsort((near["start"], near["chunk"]))]


def _fill(amounts: Positions, target: int, slack: int) -> tuple[NDArray[np.bool_], int]:
    """Take the longest prefix that fits, then add or swap one document if that comes within `slack`."""
    end = int(amounts.cumsum().searchsorted(target, "right"))
    taken, missing = np.arange(len(amounts)) < end, target - int(amounts[:end].sum())
    if missing > slack and end < len(amounts):
        spare = end + np.argsort(amounts[end:], kind="stable")
        given = np.r_[0, amounts[:end][::-1]]  # the first stands for giving none back
        best = amounts[spare].searchsorted(given + missing, "right") - 1
        left = given + missing - amounts[spare[best]]
        for swap in np.flatnonzero((best >= 0) & (left <= slack))[:1]:
            taken[end - swap : end][:1], taken[spare[best[swap]]] = False, True
            return taken, int(left[swap])
    return taken, missing


def _cut_short(
    near: NDArray[np.void],
    taken: NDArray[np.bool_],
    missing: int,
    slack: int,
    measure: Callable[[str], int],
    read: Callable[[int, Span], str],
    number: int,
) -> Chunk | None:
    """Find a document that is not taken and whose start has the missing amount.

    The least amount is 2, so where that fails the last taken document is given back, and `taken` changed.
    Where every such end lies inside a character, the first few characters are skipped.
    """
    for skipped, given in product(range(_WIDEST_CHARACTER), (None, *np.flatnonzero(taken)[-1:])):
        wanted = missing + (0 if given is None else int(near["amount"][given]))
        for document in near[~taken & (near["amount"] > wanted)][:_CUTS_TRIED]:
            source, first = int(document["source"]), int(document["start"])
            text = read(source, Span(first, first + int(document["text_bytes"]) - 1))
            if start := _start_with(text[skipped:], wanted, slack, measure):
                if given is not None:
                    taken[given] = False
                place = first + len(text[:skipped].encode())
                return Chunk(number, source, Span(place, place + len(start.encode())))
    return None


def _start_with(text: str, amount: int, slack: int, measure: Callable[[str], int]) -> str:
    """Find a start of the text whose amount is at most `slack` below `amount`, or else none."""
    end = bisect_left(range(len(text)), amount + 1, key=lambda size: measure(text[:size])) - 1
    ends = (text.rfind("\n", 0, end) + 1, text.rfind(" ", 0, end), *range(end, end - 8, -1))
    return next((text[:at] for at in ends if at > 0 and 0 <= amount - measure(text[:at]) <= slack), "")
