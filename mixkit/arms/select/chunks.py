"""Draw chunks from all through a domain, and move their edges to where a file may be cut."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from mixkit.arms.select.slices import FileSlice, count_holding, total
from mixkit.corpus import Span, TextUnits, boundaries
from mixkit.corpus.duplicates.hashes import HASHED
from mixkit.runtime import Memo, Runtime
from mixkit.runtime.shared_reads import pooled
from mixkit.seeds import fingerprint

NEAR_CHUNKS = 4
"""A document that ends within this many chunks' length is kept whole, whatever the boundary."""

_LEAST_CHUNKS = 192
_SPARE = 1.25  # edges move, so more is drawn than is needed
_SPARE_FILES = 64
_HALVED, _HALVED_AMONG = 4, 32
_ENDLESS_LINE = 65_536

_BOUNDARIES = Memo("boundaries", list[TextUnits])


class Boundary(IntEnum):
    """The smallest unit of text that is kept whole."""

    FILE = 0
    DOCUMENT = 1
    LINE = 2
    WORD = 3


@dataclass(frozen=True)
class Chunking:
    """How a domain is divided into chunks."""

    size: int
    """Of a chunk, before its edges move."""
    uncut: int
    """A slice up to this size is drawn as it is."""
    files: int
    """How many of the larger slices give chunks, unless more are needed. Each one costs a read."""
    max_shift: float = math.inf
    """How far an edge moves to keep a document whole."""
    plain_uncut: int = 0
    plain_size: int = 0
    """These stand for `uncut` and `size`, where they are larger, in a file that is one document."""

    def keeps_whole(self, source: FileSlice) -> bool:
        return source.size <= max(self.uncut, self.plain_uncut if source.file.plain else 0)

    def size_in(self, source: FileSlice) -> int:
        return max(self.size, self.plain_size if source.file.plain else 0)


class _Cuts(NamedTuple):
    """Where to cut one span of a slice. Each two neighbouring offsets bound a chunk."""

    source: FileSlice
    within: Span
    offsets: tuple[int, ...]

    @property
    def size(self) -> int:
        return self.offsets[-1] - self.offsets[0]


def draw_chunks(
    slices: Sequence[FileSlice],
    need: int,
    chunking: Chunking,
    boundary: Boundary,
    rng: np.random.Generator,
    runtime: Runtime,
) -> list[FileSlice]:
    """Draw disjoint chunks that hold a little more than `need` bytes, or all of the text.

    `slices` come shuffled. Any prefix of the result is a fair sample of them.
    """
    near = min(chunking.max_shift, NEAR_CHUNKS * chunking.size)
    return _cut(_draw(slices, need, chunking, rng), chunking, boundary, near, runtime)


def halve_last(
    chunks: Sequence[FileSlice], chunking: Chunking, boundary: Boundary, runtime: Runtime
) -> tuple[list[FileSlice], list[FileSlice]]:
    """Cut a few of the last chunks into a half, a quarter and so on, which can add up to any remainder.

    Return the other chunks, and these small ones.
    """
    halved = sorted(range(len(chunks))[-_HALVED_AMONG:], key=lambda index: chunks[index].size)[-_HALVED:]
    cuts = [
        _Cuts(chunk, span, tuple(span.stop - (span.size >> n) for n in range(span.size.bit_length() + 1)))
        for chunk in map(chunks.__getitem__, halved)
        for span in chunk.spans
    ]
    others = [chunk for index, chunk in enumerate(chunks) if index not in halved]
    return others, _cut(cuts, chunking, boundary, 0, runtime)


def _draw(
    slices: Sequence[FileSlice], need: int, chunking: Chunking, rng: np.random.Generator
) -> list[_Cuts]:
    """Interleave small slices with chunks of large ones, so that each kind keeps its share of the bytes."""
    small = [each for each in slices if chunking.keeps_whole(each)]
    large = [each for each in slices if not chunking.keeps_whole(each)]
    small_bytes, large_bytes = total(small), total(large)
    needed = _SPARE * need / (small_bytes + large_bytes)
    drawn = max(needed, _LEAST_CHUNKS * chunking.size / (small_bytes + large_bytes))
    small = small[: count_holding(small, drawn * small_bytes) + _SPARE_FILES]
    large = large[: max(chunking.files, count_holding(large, needed * large_bytes))]
    kinds = (
        ([_Cuts(each, span, span) for each in small for span in each.spans], small_bytes),
        (_spread(large, chunking, drawn * large_bytes, rng) if large else [], large_bytes),
    )
    placed = [
        ((end - chunk.size / 2) / kind_bytes, chunk)
        for chunks, kind_bytes in kinds
        for chunk, end in zip(chunks, accumulate(chunk.size for chunk in chunks), strict=True)
    ]
    return [chunk for _, chunk in sorted(placed, key=lambda pair: pair[0])]


def _spread(
    slices: Sequence[FileSlice], chunking: Chunking, size: float, rng: np.random.Generator
) -> list[_Cuts]:
    """Take a stratified sample of about `size` bytes from a grid of chunks, and shuffle it."""
    spans = [(each, span) for each in slices for span in each.spans]
    counts = [max(1, round(span.size / chunking.size_in(each))) for each, span in spans]
    firsts = np.cumsum([0, *counts])
    cells = int(firsts[-1])
    wanted = min(cells, math.ceil(cells * size / total(slices)))
    strata = [index * cells // wanted for index in range(wanted + 1)]
    chunks = []
    for cell in rng.permutation(rng.integers(strata[:-1], strata[1:])).tolist():
        owner = int(firsts.searchsorted(cell, side="right")) - 1
        (source, span), place = spans[owner], cell - int(firsts[owner])
        edges = tuple(span.start + step * span.size // counts[owner] for step in (place, place + 1))
        chunks.append(_Cuts(source, span, edges))
    return chunks


def _cut(
    cuts: Sequence[_Cuts], chunking: Chunking, boundary: Boundary, near: float, runtime: Runtime
) -> list[FileSlice]:
    """Move each offset forward to the end of its unit, so that chunks never come to overlap.

    The end of a larger unit than `boundary` is taken where it is `near`.
    """
    to_document = chunking.max_shift if boundary <= Boundary.DOCUMENT else near
    to_line = max(chunking.max_shift, _ENDLESS_LINE) if boundary <= Boundary.LINE else near
    wanted = [(source, set(offsets) - set(within)) for source, within, offsets in cuts]
    ends = _document_ends(wanted, to_document)
    unknown = ((source, {at for at in inner if at not in ends[source.file.id]}) for source, inner in wanted)
    around = look_up(unknown, runtime)

    def moved(source: FileSlice, offset: int) -> int:
        if offset in ends[source.file.id]:
            return ends[source.file.id][offset]
        units = around[source.file.id][offset]
        document, line, word = (offset if unit.start == offset else unit.stop for unit in units)
        if not source.file.plain and document - offset <= to_document:
            return document
        return line if line - offset <= to_line else word

    chunks = []
    for source, within, offsets in cuts:
        edges = {
            offset if offset in within else min(moved(source, offset), within.stop) for offset in offsets
        }
        for span in map(Span._make, pairwise(sorted(edges))):
            chunks.append(source if (span,) == source.spans else source.only([span]))
    return chunks


def _document_ends(wanted: Iterable[tuple[FileSlice, set[int]]], near: float) -> dict[str, dict[int, int]]:
    """Move offsets to the ends of their rows, where those are `near` and the scan has each row's size."""
    found: dict[str, dict[int, int]] = defaultdict(dict)
    for source, offsets in _by_source(wanted):
        sizes = np.frombuffer(source.scan.hashes, HASHED)["size"]
        if len(sizes) == source.scan.documents and not source.file.plain:
            ends = np.append(0, sizes.cumsum(dtype=np.int64))
            pairs = zip(offsets, ends[ends.searchsorted(offsets)].tolist(), strict=True)
            found[source.file.id] = {offset: end for offset, end in pairs if end - offset <= near}
    return found


def _by_source(wanted: Iterable[tuple[FileSlice, set[int]]]) -> list[tuple[FileSlice, list[int]]]:
    by_id: dict[str, tuple[FileSlice, set[int]]] = {}
    for source, inner in wanted:
        if inner:
            by_id.setdefault(source.file.id, (source, set()))[1].update(inner)
    return [(source, sorted(offsets)) for source, offsets in by_id.values()]


def look_up(
    wanted: Iterable[tuple[FileSlice, set[int]]], runtime: Runtime
) -> dict[str, dict[int, TextUnits]]:
    """Find the document, line and word around each offset, in one cached pass over each file."""
    jobs = _by_source(wanted)
    find = partial(
        runtime.map,
        _boundaries,
        label="Choosing where to cut files",
        cost=lambda job: job[0].file.stamp.size,
        memo=_BOUNDARIES,
        group=lambda job: job[0].file.group,
        key=lambda job: job[0].file.key and fingerprint(job[0].file.key, job[1]),
    )
    found: list[list[TextUnits]] = pooled("cuts", jobs, find)
    return {
        source.file.id: dict(zip(offsets, units, strict=True))
        for (source, offsets), units in zip(jobs, found, strict=True)
    }


def _boundaries(job: tuple[FileSlice, list[int]]) -> list[TextUnits]:
    source, offsets = job
    return boundaries(source.file, offsets, source.scan.partitions)
