"""Which bytes of the held-out text the corpus also holds elsewhere."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import xxhash
from numpy.typing import NDArray

from mixkit.corpus import Batch, Hit, SourceFile, Span
from mixkit.corpus.reader import PART_BYTES, blocks, placed
from mixkit.corpus.scanning.small_files import count_small, is_small
from mixkit.runtime import Memo, Runtime
from mixkit.seeds import fingerprint

if TYPE_CHECKING:
    from mixkit.leaks.match.stretches import Stretches

_REVISION = 1
_FILE_BYTES = 16_000
_GROUP_BYTES = 16_000_000


class _Part(NamedTuple):
    file: SourceFile
    on_disk: Span | None
    start: int
    """The text offset at which it begins."""
    own: Sequence[Span]

    @property
    def cost(self) -> int:
        return _FILE_BYTES + (self.on_disk.size if self.on_disk else self.file.stamp.size)


def find_repeats(
    texts: Mapping[str, bytes],
    files: Sequence[SourceFile],
    own_spans: Mapping[str, Sequence[Span]],
    runtime: Runtime,
    parts: Mapping[str, Sequence[int]] | None = None,
) -> dict[str, NDArray[np.bool_]]:
    """For each text, True at the bytes that `files` repeat outside `own_spans`, in one cached pass.

    A repeat is about 13 words in a row, compared as eval text is. `own_spans` and `parts` are by a file's
    path; with its `FileScan.parts`, a large file is shared among the workers.
    """
    digest = fingerprint(_REVISION, [xxhash.xxh3_128_hexdigest(text) for text in texts.values()])
    groups = list(_groups(files if any(texts.values()) else (), own_spans, parts or {}))
    keys = {id(group): _key(group) for group in groups}
    memo = Memo(f"repeats {digest}", list[int])
    whole = fingerprint(*keys.values()) if all(keys.values()) else None
    (edges,) = runtime.cache.get(memo, [whole])
    if edges is None:
        from mixkit.leaks.match.stretches import Stretches

        stretches = Stretches.of(list(texts.values()))
        runtime.workers.require_visible([file.path for file in files])
        found = runtime.map(
            _search,
            groups,
            stretches,
            label="Looking for repeats of held-out text",
            cost=lambda group: sum(part.cost for part in group),
            memo=Memo(f"repeated stretches {digest}", list[int]),
            key=lambda group: keys[id(group)],
        )
        edges = stretches.repeated_bytes(found)
        runtime.cache.put(memo, [(whole, edges)])
    bounds = list(accumulate(map(len, texts.values()), initial=0))
    repeated = np.zeros(bounds[-1], np.bool_)
    for start, stop in zip(edges[::2], edges[1::2], strict=True):
        repeated[start:stop] = True
    return {name: repeated[start:stop] for name, (start, stop) in zip(texts, pairwise(bounds), strict=True)}


def _groups(
    files: Sequence[SourceFile], own_spans: Mapping[str, Sequence[Span]], parts: Mapping[str, Sequence[int]]
) -> Iterator[list[_Part]]:
    """Many small files share a task and a result, since most of them repeat the same boilerplate."""
    group: list[_Part] = []
    filled = 0
    for file in files:
        starts = parts.get(file.path) or [0]
        for k, start in enumerate(starts):
            on_disk = Span(k * PART_BYTES, min((k + 1) * PART_BYTES, file.stamp.size))
            group.append(
                _Part(file, on_disk if len(starts) > 1 else None, start, own_spans.get(file.path, ()))
            )
            filled += group[-1].cost
            if filled >= _GROUP_BYTES:
                yield group
                group, filled = [], 0
    if group:
        yield group


def _key(group: list[_Part]) -> str | None:
    keys = [(part.file.key, part.on_disk, part.own) for part in group]
    return fingerprint(keys) if all(key[0] for key in keys) else None


class _Searcher:
    """An inspector that remarks on nothing, so that small files are searched many at a time."""

    key, overlap, id_fields = "", 0, ()

    def __init__(self, stretches: "Stretches") -> None:
        self.stretches, self.found = stretches, stretches.none_found()

    def inspect(self, batch: Batch) -> list[Hit]:
        self.stretches.search(batch.data, batch.offsets, self.found)
        return []


def _search(group: list[_Part], stretches: "Stretches") -> list[int]:
    searcher = _Searcher(stretches)
    small = {i: part.file for i, part in enumerate(group) if not part.own and is_small(part.file)}
    settled = dict(count_small(small, searcher))
    for file, on_disk, start, own in (part for i, part in enumerate(group) if i not in settled):
        for block in placed(blocks(file, on_disk), start, file.plain):
            batch = block.batch
            inside = [span for span in own if span.start < batch.stop and span.stop > batch.start]
            data = batch.data.copy() if inside else batch.data
            for span in inside:
                data[max(0, span.start - batch.start) : span.stop - batch.start] = ord(" ")
            stretches.search(data, batch.offsets, searcher.found)
    return stretches.edges(searcher.found)
