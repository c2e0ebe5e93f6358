"""Say which item each copy belongs to, where the items of one file differ only in a name or a number."""

import re
import string
from collections.abc import Iterator

import numpy as np
import xxhash
from numpy.typing import NDArray

from mixkit.corpus import Batch, Match, Span
from mixkit.corpus.batch import Bytes, Positions
from mixkit.corpus.scanning.matches import EXCERPT_BYTES, Detail
from mixkit.leaks.common_text import PartialCopy
from mixkit.leaks.index.shingles import SHINGLE
from mixkit.leaks.index.table import CHAIN, EXCERPT, LOOSE_CHAIN, PassageTable
from mixkit.leaks.match.copies import BRIEF, FEWEST_OWN, UNCHANGED, find_copies
from mixkit.leaks.match.normalize import Normalized, normalize

Mask = NDArray[np.bool_]

_DIGITS, _LETTERS = (np.frombuffer(each.encode(), np.uint8) for each in (string.digits, string.ascii_letters))
_MID_SENTENCE = re.compile(rb"(?<!\\)[\w,;)] ?\Z")
_BRIEF_CHAIN = 64
_FEW_LACKING = 32
"""A copy that lacks more symbols than this at the ends of its passage is partial."""
_SURROUNDINGS = 2000
_OVERHANG = 8
"""An edited copy may run this many symbols into the text around it by chance."""
_MERGE_GAP = 256
"""Copies of one item that are this few symbols apart are one match."""


def find_items(
    table: PassageTable, file_starts: list[int], data: Bytes, offsets: Positions, are_rows: bool
) -> Iterator[Match]:
    """Find the matches in some documents. `file_starts` holds each eval file's first item."""
    text = normalize(data, offsets)
    copies = _outside_words(table, text, _outside_sentences(text, find_copies(table, text)))
    if not len(copies):
        return
    passages, starts, stops, exactness = copies.T[:4]
    items = table.items[passages]
    files = np.searchsorted(file_starts, items, "right")
    is_sure = (exactness == UNCHANGED) & (table.kinds[passages] != LOOSE_CHAIN)
    kept = np.flatnonzero(~_inside_unchanged(files, starts, stops, is_sure))
    order = kept[np.lexsort((starts[kept], items[kept]))]
    items, (passages, starts, stops, _, lows, highs) = items[order], copies[order].T
    documents = np.searchsorted(text.bounds, starts, "right")
    apart = (np.diff(items) != 0) | (np.diff(documents) != 0) | (starts[1:] > stops[:-1] + _MERGE_GAP)
    lacking = table.bounds[passages + 1] - table.bounds[passages] - (highs - lows)
    is_whole = (lacking <= _FEW_LACKING) & (table.kinds[passages] != EXCERPT)
    # Copies that lie together are one match if any of them is whole. Partial ones stay apart.
    is_first = np.append(True, apart)
    is_whole = np.maximum.reduceat(is_whole, np.flatnonzero(is_first))[np.cumsum(is_first) - 1]
    firsts = np.flatnonzero(is_first | ~is_whole)
    spans = text.byte_spans(starts[firsts], np.maximum.reduceat(stops, firsts))
    for k, start, stop in np.stack([firsts, *spans], axis=1).tolist():
        detail: Detail = (int(items[k]), "text")
        first, last = offsets[documents[k] - 1 : documents[k] + 1].tolist()
        if is_whole[k]:  # the hash keeps different copies apart, each with its own excerpt
            detail += (xxhash.xxh32_intdigest(data[start:stop].data, (last - first) * are_rows),)
        else:
            around = data[max(first, start - _SURROUNDINGS) : min(last, stop + _SURROUNDINGS)]
            passage = table.symbols[table.bounds[passages[k]] : table.bounds[passages[k] + 1]]
            hashes = xxhash.xxh3_64_hexdigest(passage.data), xxhash.xxh32_intdigest(around.data)
            detail += PartialCopy(hashes[0], int(lows[k]), int(highs[k]), hashes[1])
        yield Match(Span(start, stop), detail)


def find_beside_text(table: PassageTable, file_starts: list[int], batch: Batch) -> Iterator[Match]:
    """Find the matches in the rows' other fields, which come as their ids. Each spans its whole document."""
    if not batch.ids or np.diff(batch.ids.offsets).max(initial=0) < SHINGLE:
        return
    data, offsets = batch.ids
    for (start, stop), (item, _, *rest), *_ in find_items(table, file_starts, data, offsets, True):
        document = np.searchsorted(offsets, start, "right") - 1
        excerpt = data[start:stop][:EXCERPT_BYTES].tobytes().decode(errors="replace")
        span = Span(*batch.offsets[document : document + 2].tolist())
        yield Match(span, (item, "field", *rest), excerpt=excerpt)


def _outside_sentences(text: Normalized, copies: Positions) -> Positions:
    """Remove the brief copies that start in the middle of a sentence, as a phrase does and no question."""
    brief = np.flatnonzero(copies[:, 3] == BRIEF)
    if not len(brief):
        return copies
    starts, _ = text.byte_spans(copies[brief, 1], copies[brief, 2])
    firsts = text.offsets[np.searchsorted(text.offsets, starts, "right") - 1]
    befores = (text.data[max(first, at - 2) : at].tobytes() for first, at in zip(firsts, starts, strict=True))
    return np.delete(copies, brief[[bool(_MID_SENTENCE.search(each)) for each in befores]], axis=0)


def _outside_words(table: PassageTable, text: Normalized, copies: Positions) -> Positions:
    """Remove the copies that must be exact, but end inside a number or, for a chain, inside a word."""
    is_chain = table.kinds[copies[:, 0]] >= CHAIN
    exact = np.flatnonzero(is_chain | (table.own[copies[:, 0]] < FEWEST_OWN))
    if not len(exact):
        return copies
    first, last = text.byte_spans(copies[exact, 1], copies[exact, 2])
    cut = _between(text.data, first, _DIGITS) | _between(text.data, last, _DIGITS)
    passages = copies[exact, 0]
    is_brief = table.bounds[passages + 1] - table.bounds[passages] < _BRIEF_CHAIN
    cut |= is_chain[exact] & is_brief & _between(text.data, last, _LETTERS)
    return np.delete(copies, exact[cut], axis=0)


def _between(data: Bytes, edges: Positions, characters: Bytes) -> Mask:
    """Whether each byte offset lies between two of these: "room 17" is no copy of "room 1"."""
    before, after = (np.isin(np.take(data, at, mode="clip"), characters) for at in (edges - 1, edges))
    return before & after & (edges > 0) & (edges < len(data))


def _inside_unchanged(files: Positions, starts: Positions, stops: Positions, unchanged: Mask) -> Mask:
    """Mark the other copies that lie within an unchanged copy of an item from the same eval file."""
    apart = files * (stops.max() + 2 * _OVERHANG + 1)
    starts, stops = starts + apart, stops + apart
    order = np.flatnonzero(unchanged)[np.argsort(starts[unchanged])]
    reach = np.append(-_OVERHANG, np.maximum.accumulate(stops[order]))
    covered: Mask = reach[np.searchsorted(starts[order], starts + _OVERHANG, "right")] >= stops - _OVERHANG
    return covered & ~unchanged
