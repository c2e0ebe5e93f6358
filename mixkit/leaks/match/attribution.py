"""Say which item each copy belongs to, where the items of one file differ only in a name or a number."""

import numpy as np
from numpy.typing import NDArray

from mixkit.corpus.batch import Bytes, Positions
from mixkit.leaks.index.table import PassageTable
from mixkit.leaks.match.copies import FEWEST_OWN, find_copies
from mixkit.leaks.match.normalize import normalize

Mask = NDArray[np.bool_]

_DIGITS = np.arange(ord("0"), ord("9") + 1)
_OVERHANG = 8
"""An edited copy may run this many symbols into the text around it by chance."""
_MERGE_GAP = 256
"""Copies of one item that are this few symbols apart are one match."""


def find_items(
    table: PassageTable, file_starts: list[int], data: Bytes, offsets: Positions
) -> list[list[int]]:
    """Find the start, stop and item of each match. `file_starts` holds each eval file's first item."""
    text = normalize(data, offsets)
    copies = find_copies(table, text)
    exact_only = np.flatnonzero(table.own[copies[:, 0]] < FEWEST_OWN)
    if len(exact_only):
        first, last = text.byte_spans(copies[exact_only, 1], copies[exact_only, 2])
        copies = np.delete(copies, exact_only[_in_number(data, first) | _in_number(data, last)], axis=0)
    if not len(copies):
        return []
    passages, starts, stops, unchanged = copies.T
    items = table.items[passages]
    files = np.searchsorted(file_starts, items, "right")
    kept = np.flatnonzero(~_inside_unchanged(files, starts, stops, unchanged == 1))
    order = kept[np.lexsort((starts[kept], items[kept]))]
    items, starts, stops = items[order], starts[order], stops[order]
    documents = np.searchsorted(text.bounds, starts, "right")
    apart = (np.diff(items) != 0) | (np.diff(documents) != 0) | (starts[1:] > stops[:-1] + _MERGE_GAP)
    firsts = np.flatnonzero(np.append(True, apart))
    spans = text.byte_spans(starts[firsts], np.maximum.reduceat(stops, firsts))
    return sorted(np.stack([*spans, items[firsts]], axis=1).tolist())


def _in_number(data: Bytes, edges: Positions) -> Mask:
    """Whether each byte offset lies between two digits: "room 17" is no copy of "room 1"."""
    before, after = (np.isin(np.take(data, at, mode="clip"), _DIGITS) for at in (edges - 1, edges))
    return before & after & (edges > 0) & (edges < len(data))


def _inside_unchanged(files: Positions, starts: Positions, stops: Positions, unchanged: Mask) -> Mask:
    """Mark the edited copies that lie within an unchanged copy of an item from the same eval file."""
    apart = files * (stops.max() + 2 * _OVERHANG + 1)
    starts, stops = starts + apart, stops + apart
    order = np.flatnonzero(unchanged)[np.argsort(starts[unchanged])]
    reach = np.append(-_OVERHANG, np.maximum.accumulate(stops[order]))
    covered: Mask = reach[np.searchsorted(starts[order], starts + _OVERHANG, "right")] >= stops - _OVERHANG
    return covered & ~unchanged
