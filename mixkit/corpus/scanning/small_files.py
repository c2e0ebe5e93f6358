"""The scan's short cut for little plain, JSON Lines and Parquet files: many are read and inspected at once.

It settles only the usual file: sound, and with nothing that the inspector remarks on. Any other is left to
the full reader, which has the words for a fault and places each hit.
"""

import codecs
import io
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
import xxhash

from mixkit.corpus.batch import Batch, Positions, plain_documents
from mixkit.corpus.files import ReadOptions, SourceFile, Unreadable
from mixkit.corpus.formats.streams import BLOCK_BYTES, first_bytes, signature
from mixkit.corpus.names import is_text
from mixkit.corpus.scanning.matcher import Matcher

_SMALL_BYTES = BLOCK_BYTES // 4
_TURN_S = 0.005
_turn = threading.Lock()


class Counts(NamedTuple):
    text_bytes: int
    documents: int
    stored_bytes: int
    digest: str
    empty: int


_Counter = Callable[[SourceFile, list[bytes], Matcher | None], Iterator[Counts | None]]


def is_small(file: SourceFile) -> bool:
    if file.stamp.size >= _SMALL_BYTES:
        return False
    return file.reading.fasta_headers if file.plain else file.format.container in ("jsonl", "json", "parquet")


def count_small(files: dict[int, SourceFile], matcher: Matcher | None) -> Iterator[tuple[int, Counts]]:
    """The counts of those files that it could settle, under their keys."""
    alike: dict[tuple[_Counter, ReadOptions], list[int]] = {}
    for key, file in files.items():
        rows = _parquet if file.format.container == "parquet" else _lines
        alike.setdefault((_plain if file.plain else rows, file.reading), []).append(key)
    for (count, _), keys in alike.items():
        waiting = keys[::-1]
        while waiting:
            if contents := _load(files, waiting):
                group = count(files[keys[0]], list(contents.values()), matcher)
                yield from ((key, counts) for key, counts in zip(contents, group, strict=False) if counts)


def _load(files: dict[int, SourceFile], waiting: list[int]) -> dict[int, bytes]:
    """Take files off `waiting` until they nearly fill a block.

    Threads take turns, because handing the GIL to and fro at each system call doubles the cost. A turn is
    short, so that reads from a slow disk still overlap.
    """
    contents, size = {}, 0
    held, until = _turn.acquire(), time.monotonic() + _TURN_S
    try:
        while waiting and size < BLOCK_BYTES - _SMALL_BYTES - 1:
            key = waiting.pop()
            data, is_whole = first_bytes(files[key], _SMALL_BYTES)
            expected = "parquet" if files[key].format.container == "parquet" else None
            if is_whole and signature(data) == expected:
                contents[key], size = data, size + len(data) + 1
            if held and time.monotonic() > until:
                held = False
                _turn.release()
    finally:
        if held:
            _turn.release()
    return contents


def _with_hits(batch: Batch, text_bounds: Positions, matcher: Matcher | None) -> set[int]:
    starts = [match.span.start for match in matcher.inspect(batch)] if matcher and len(batch.data) else []
    return set((np.searchsorted(text_bounds, starts, "right") - 1).tolist())


def _plain(like: SourceFile, texts: list[bytes], matcher: Matcher | None) -> Iterator[Counts | None]:
    remarked: set[int] = set()
    if matcher:
        bounds = np.cumsum([0, *map(len, texts)])
        data = np.frombuffer(bytearray().join(texts), np.uint8)
        remarked = _with_hits(
            plain_documents(data, np.unique(bounds), len(matcher.id_fields)), bounds, matcher
        )
    for i, text in enumerate(texts):
        size = len(text)
        yield None if i in remarked else Counts(size, min(size, 1), size, xxhash.xxh3_128_hexdigest(text), 0)


def _lines(like: SourceFile, contents: list[bytes], matcher: Matcher | None) -> Iterator[Counts | None]:
    from mixkit.corpus.formats import json_rows

    lines = [data.removeprefix(codecs.BOM_UTF8) for data in contents]
    try:
        stream = io.BytesIO(b"\n".join(lines))
        block, *more = json_rows.line_blocks(like, stream, matcher.id_fields if matcher else ())
    except Unreadable:
        return
    if more:
        return
    batch, stored = block.batch, block.source
    starts = list(accumulate((len(data) + 1 for data in lines), initial=json_rows.LEAD))
    first_rows, first_empty = np.searchsorted(stored.starts, starts), np.searchsorted(stored.empty, starts)
    yield from _shared_out(batch, first_rows, np.diff(first_empty), list(map(len, contents)), matcher)


def _parquet(like: SourceFile, contents: list[bytes], matcher: Matcher | None) -> Iterator[Counts | None]:
    from mixkit.corpus.formats import columnar, columns

    id_fields = matcher.id_fields if matcher else ()
    wanted = columns.wanted_names(like, id_fields)
    found = list(columnar.small_tables(contents, lambda name, kind: name in wanted or is_text(name)))
    rows = np.cumsum([0, *(table.num_rows for table, _ in found)])
    if rows[-1]:
        with suppress(Unreadable):
            batch = columns.one_block(like, [table for table, _ in found], id_fields).batch
            first_rows = np.searchsorted(batch.rows, rows, "right")
            empty = np.diff(rows - first_rows)
            yield from _shared_out(batch, first_rows, empty, [stored for _, stored in found], matcher)


def _shared_out(
    batch: Batch, first_rows: Positions, empty: Positions, stored: Sequence[int], matcher: Matcher | None
) -> Iterator[Counts | None]:
    """Each file's counts, given the index of its first document in a batch that holds them all."""
    bounds, text = batch.offsets[first_rows], batch.data.data
    remarked, documents = _with_hits(batch, bounds, matcher), np.diff(first_rows).tolist()
    for i, (start, stop) in enumerate(pairwise(bounds.tolist())):
        digest = xxhash.xxh3_128_hexdigest(text[start:stop])
        yield None if i in remarked else Counts(stop - start, documents[i], stored[i], digest, int(empty[i]))


def scan_small_files(files: dict[int, SourceFile], matcher: Matcher | None) -> dict[int, Counts]:
    return dict(count_small({key: file for key, file in files.items() if is_small(file)}, matcher))
