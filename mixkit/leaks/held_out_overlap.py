"""Find the *overlap* of held-out text: the bytes that the corpus also holds elsewhere, which go unscored."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np
import xxhash
from numpy.typing import NDArray

from mixkit.corpus import Batch, Match, Partition, SourceFile, Span, partitions_of, read, scan_small_files
from mixkit.runtime import Memo, Runtime
from mixkit.runtime.shared_reads import run_together
from mixkit.seeds import code_digest, fingerprint

if TYPE_CHECKING:
    from mixkit.leaks.match.line_set import LineSet
    from mixkit.leaks.match.ngram_set import NgramSet

K = TypeVar("K")

_LEAST_LINE = 20
_FILE_BYTES = 16_000
_GROUP_BYTES = 16_000_000


class _Source(NamedTuple):
    file: SourceFile
    partition: Partition
    held_out: Sequence[Span]

    @property
    def cost(self) -> int:
        return _FILE_BYTES + (self.partition.on_disk or self.file.stamp).size


def find_overlap(
    texts: Mapping[K, bytes],
    files: Sequence[SourceFile],
    own_spans: Mapping[str, Sequence[Span]],
    runtime: Runtime,
    partitions: Mapping[str, Sequence[int]] | None = None,
) -> dict[K, NDArray[np.bool_]]:
    """Mark the bytes of each text that `files` also hold outside `own_spans`, in one cached pass.

    It takes about 13 words in a row, compared as eval text is, or a whole line of 20 bytes, or a whole short
    row. `own_spans` and `partitions` are by a file's `id`; with its `FileScan.partitions`, a large file is
    shared among the workers.
    """
    digest = fingerprint(code_digest(), [xxhash.xxh3_128_hexdigest(text) for text in texts.values()])
    sources = (
        _Source(file, partition, own_spans.get(file.id, ()))
        for file in (files if any(texts.values()) else ())
        for partition in partitions_of(file, (partitions or {}).get(file.id, ()))
    )
    groups = list(_groups(sources))
    keys = {id(group): _key(group) for group in groups}
    memo = Memo(f"repeats {digest}", list[int])
    whole = fingerprint(*keys.values()) if all(keys.values()) else None
    (edges,) = runtime.cache.get(memo, [whole])
    if edges is None:
        from mixkit.leaks.match.line_set import LineSet
        from mixkit.leaks.match.ngram_set import NgramSet

        ngrams = NgramSet.from_texts(list(texts.values()))
        lines = LineSet.from_texts(ngrams.text.data, ngrams.text.offsets)
        runtime.workers.require_visible([file.path for file in files])
        found = runtime.map(
            _search,
            groups,
            ngrams,
            lines,
            label="Looking for repeats of held-out text",
            cost=lambda group: sum(source.cost for source in group),
            memo=Memo(f"repeated n-grams {digest}", list[int]),
            key=lambda group: keys[id(group)],
        )
        runtime.workers.release(ngrams)
        runtime.workers.release(lines)
        symbols = len(ngrams.text.symbols)
        marked = mask_of(found, symbols + len(lines.hashes))
        spans = (np.stack(ngrams.byte_spans(marked[:symbols]), axis=1), lines.equal_spans(marked[symbols:]))
        edges = np.concatenate(spans).ravel().tolist()
        runtime.cache.put(memo, [(whole, edges)])
    bounds = list(accumulate(map(len, texts.values()), initial=0))
    repeated = mask_of([edges], bounds[-1])
    return {name: repeated[start:stop] for name, (start, stop) in zip(texts, pairwise(bounds), strict=True)}


def mask_of(edge_lists: Iterable[Sequence[int]], size: int) -> NDArray[np.bool_]:
    """Make a mask from lists in which starts and stops alternate."""
    mask = np.zeros(size, np.bool_)
    for edges in edge_lists:
        for start, stop in zip(edges[::2], edges[1::2], strict=True):
            mask[start:stop] = True
    return mask


def edges_of(mask: NDArray[np.bool_]) -> list[int]:
    """List the starts and stops of a mask's runs, in turn."""
    edges: list[int] = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return edges


def _groups(sources: Iterable[_Source]) -> Iterator[list[_Source]]:
    """Group small files into one task and one result, since most of them repeat the same boilerplate.

    The domains that divide a file are one group too.
    """
    group, filled, divided = [], 0, dict[object, list[_Source]]()
    for source in sources:
        if source.file.group:
            divided.setdefault((source.file.group, source.partition.on_disk), []).append(source)
            continue
        group.append(source)
        filled += source.cost
        if filled >= _GROUP_BYTES:
            yield group
            group, filled = [], 0
    if group:
        yield group
    yield from divided.values()


def _key(group: list[_Source]) -> str | None:
    keys = [(file.key, partition, held_out) for file, partition, held_out in group]
    return fingerprint(keys) if all(key[0] for key in keys) else None


class _Searcher:
    """A `Matcher` that marks what it finds and reports no match, so that small files are read together."""

    key, overlap, id_fields = "", 0, ()

    def __init__(self, ngrams: "NgramSet", lines: "LineSet") -> None:
        self.ngrams, self.lines = ngrams, lines
        self.found = mask_of([], len(ngrams.text.symbols) + len(lines.hashes))
        """A mark for each n-gram, and then one for each line."""

    def inspect(self, batch: Batch) -> list[Match]:
        self.ngrams.search(batch.data, batch.offsets, self.found)
        _, places = self.lines.search(batch.data, batch.offsets, _LEAST_LINE, 1)
        self.found[len(self.ngrams.text.symbols) + places] = True
        return []


def _search(group: list[_Source], ngrams: "NgramSet", lines: "LineSet") -> list[int]:
    """List the starts and stops of the runs of n-grams and lines that these files hold."""
    searcher = _Searcher(ngrams, lines)
    done = scan_small_files({i: each.file for i, each in enumerate(group) if not each.held_out}, searcher)

    def search(source: _Source) -> None:
        for batch in read(source.file, partition=source.partition):
            inside = [span for span in source.held_out if span.start < batch.stop and span.stop > batch.start]
            data = batch.data.copy() if inside else batch.data
            for span in inside:
                data[max(0, span.start - batch.start) : span.stop - batch.start] = ord("\n")
            searcher.inspect(replace(batch, data=data))

    run_together(search, [each for i, each in enumerate(group) if i not in done])
    return edges_of(searcher.found)
