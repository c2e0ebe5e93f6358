"""Drawing blocks of text from all through a domain, and moving their edges to where a file may be cut."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from mixkit.arms.select.slices import FileSlice, count_holding, total
from mixkit.corpus import Around, Span, boundaries
from mixkit.runtime import Memo, Runtime
from mixkit.seeds import fingerprint

NEAR_BLOCKS = 4
"""A document that ends within this many blocks' length is kept whole at every level."""

_LEAST_BLOCKS = 192
_SPARE = 1.25  # snapping moves edges, so more is drawn than is needed
_SPARE_FILES = 64
_LADDERS = 4
_ENDLESS_LINE = 65_536

_BOUNDARIES = Memo("boundaries", list[Around])


class Level(IntEnum):
    """How finely text is cut. Each level is used only where the one before it is too coarse."""

    WHOLE = 0
    DOCUMENTS = 1
    LINES = 2
    WORDS = 3


@dataclass(frozen=True)
class Chunking:
    block: int
    """The size of a block, before its edges move."""
    whole: int
    """Parts up to this size are drawn whole."""
    donors: int
    """How many of the larger files give blocks, unless more are needed. Each one costs a read."""
    reach: float = math.inf
    """How far an edge moves to keep a document whole."""


class _Block(NamedTuple):
    part: FileSlice
    within: Span
    """The span of `part` that holds it. Its two ends are cuts already."""
    edges: tuple[int, ...]
    """Where it is to be cut, in rising order."""

    @property
    def size(self) -> int:
        return self.edges[-1] - self.edges[0]


class _Reach(NamedTuple):
    """How far an edge moves to keep a document whole, and a line."""

    document: float
    line: float


def draw_chunks(
    parts: Sequence[FileSlice],
    need: int,
    grain: Chunking,
    level: Level,
    rng: np.random.Generator,
    runtime: Runtime,
) -> list[FileSlice]:
    """Disjoint parts in a drawn order: any prefix stands for the whole of `parts`, which come shuffled.

    They hold a little more than `need`, or everything.
    """
    near = min(grain.reach, NEAR_BLOCKS * grain.block)
    return _cut(_draw(parts, need, grain, rng), _reach(grain, level, near), runtime)


def make_change(
    blocks: Sequence[FileSlice], grain: Chunking, level: Level, runtime: Runtime
) -> tuple[list[FileSlice], list[FileSlice]]:
    """Break a few of the last blocks into coins: a half, a quarter and so on. Return the rest, and them."""
    last = range(len(blocks))[-8 * _LADDERS :]
    broken = sorted(last, key=lambda index: blocks[index].size)[-_LADDERS:]
    ladders = [
        _Block(
            blocks[index],
            span,
            tuple(span.stop - (span.size >> n) for n in range(span.size.bit_length() + 1)),
        )
        for index in broken
        for span in blocks[index].spans
    ]
    coins = _cut(ladders, _reach(grain, level, 0), runtime)
    return [block for index, block in enumerate(blocks) if index not in broken], coins


def _reach(grain: Chunking, level: Level, near: float) -> _Reach:
    return _Reach(
        grain.reach if level <= Level.DOCUMENTS else near,
        max(grain.reach, _ENDLESS_LINE) if level <= Level.LINES else near,
    )


def _cut(blocks: Sequence[_Block], reach: _Reach, runtime: Runtime) -> list[FileSlice]:
    found = _look_up(blocks, runtime)
    parts = []
    for part, within, edges in blocks:
        file = part.file
        cuts = {
            edge
            if edge in within
            else min(_next_cut(edge, found[file.path][edge], file.plain, reach), within.stop)
            for edge in edges
        }
        for span in map(Span._make, pairwise(sorted(cuts))):
            parts.append(part if (span,) == part.spans else part.only([span]))
    return parts


def _next_cut(offset: int, around: Around, plain: bool, reach: _Reach) -> int:
    """The coarsest cut within reach. Edges only move forward, so blocks never come to overlap."""
    units = (around.document, around.line, around.word)
    document, line, word = (offset if unit.start == offset else unit.stop for unit in units)
    if not plain and document - offset <= reach.document:
        return document
    return line if line - offset <= reach.line else word


def _draw(parts: Sequence[FileSlice], need: int, grain: Chunking, rng: np.random.Generator) -> list[_Block]:
    """Small parts and blocks of large ones, interleaved so that each kind keeps its share of the bytes."""
    small = [part for part in parts if part.size <= grain.whole]
    large = [part for part in parts if part.size > grain.whole]
    small_bytes, large_bytes = total(small), total(large)
    needed = _SPARE * need / (small_bytes + large_bytes)
    drawn = max(needed, _LEAST_BLOCKS * grain.block / (small_bytes + large_bytes))
    small = small[: count_holding(small, drawn * small_bytes) + _SPARE_FILES]
    donors = large[: max(grain.donors, count_holding(large, needed * large_bytes))]
    kinds = (
        ([_Block(part, span, span) for part in small for span in part.spans], small_bytes),
        (_grid(donors, grain.block, drawn * large_bytes, rng), large_bytes),
    )
    placed = [
        ((end - block.size / 2) / kind_bytes, block)
        for blocks, kind_bytes in kinds
        for block, end in zip(blocks, accumulate(block.size for block in blocks), strict=True)
    ]
    return [block for _, block in sorted(placed, key=lambda pair: pair[0])]


def _grid(donors: Sequence[FileSlice], block: int, size: float, rng: np.random.Generator) -> list[_Block]:
    """About `size` bytes of blocks, spread evenly over the donors' text, then shuffled."""
    if not donors:
        return []
    spans = [(part, span) for part in donors for span in part.spans]
    counts = [max(1, round(span.size / block)) for _, span in spans]
    firsts = np.cumsum([0, *counts])
    cells = int(firsts[-1])
    wanted = min(cells, math.ceil(cells * size / total(donors)))
    strata = [index * cells // wanted for index in range(wanted + 1)]
    blocks = []
    for cell in rng.permutation(rng.integers(strata[:-1], strata[1:])).tolist():
        owner = int(firsts.searchsorted(cell, side="right")) - 1
        (part, span), place = spans[owner], cell - int(firsts[owner])
        start, stop = (span.start + step * span.size // counts[owner] for step in (place, place + 1))
        blocks.append(_Block(part, span, Span(start, stop)))
    return blocks


def _look_up(blocks: Sequence[_Block], runtime: Runtime) -> dict[str, dict[int, Around]]:
    """What lies around each edge, by file and offset, from one cached pass over each file."""
    parts: dict[str, FileSlice] = {}
    offsets: dict[str, set[int]] = {}
    for block in blocks:
        if inner := set(block.edges) - set(block.within):
            parts[block.part.file.path] = block.part
            offsets.setdefault(block.part.file.path, set()).update(inner)
    asked = [(part, sorted(offsets[path])) for path, part in parts.items()]
    found = runtime.map(
        _boundaries,
        asked,
        label="Finding cuts",
        cost=lambda item: item[0].file.stamp.size,
        memo=_BOUNDARIES,
        key=lambda item: item[0].file.key and fingerprint(item[0].file.key, item[1]),
    )
    return {
        part.file.path: dict(zip(of, arounds, strict=True))
        for (part, of), arounds in zip(asked, found, strict=True)
    }


def _boundaries(item: tuple[FileSlice, list[int]]) -> list[Around]:
    part, offsets = item
    return boundaries(part.file, offsets, part.scan.parts)
