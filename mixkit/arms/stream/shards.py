"""Gather each shard's documents from the spills, and write them in the trainer's files."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mixkit import corpus
from mixkit.arms.layouts import DOMAIN_FIELD, Layout
from mixkit.arms.stream.flush import start_flush
from mixkit.arms.stream.order import copies_between, interleave
from mixkit.arms.stream.resume import Checksums
from mixkit.arms.stream.spill import DOCUMENT, Documents, Spill, large_buffer
from mixkit.corpus.batch import Bytes, Positions, Strings, joined
from mixkit.corpus.copying import copy_ranges
from mixkit.corpus.formats.parquet import Parquet
from mixkit.corpus.names import TEXT_FIELD
from mixkit.corpus.tokenizer import Tokenizer
from mixkit.seeds import file_digest
from mixkit.stored import replacing

ROW = np.dtype(
    [(name, "<i8") for name in ("start", "stop")]
    + [(name, "<i4") for name in ("domain", "source", "repeat", "text_bytes", "tokens")]
    + [("whole", "?")],
    align=True,
)
"""What the row index records of each document in a shard. `domain` and `source` are numbers."""

Rows = NDArray[np.void]

_UNCOMPRESSED = Parquet(compression="none", page_checksums=False)
"""Even LZ4 would add a quarter to the time of a build. The manifest has a checksum of the whole file."""
_INDEX_ROWS = 1 << 17
_TOKEN_FILE_BYTES = 400_000_000
"""The text in one file of tokens, which is then about the 100 million tokens that these trainers use."""


class DomainOrder(NamedTuple):
    """A domain's spills, and the positions at which each shard starts and stops."""

    name: str
    spills: list[Spill]
    edges: Positions


@dataclass(frozen=True)
class Split:
    """The training text or the validation text, ready to be written."""

    layout: Layout
    domains: list[DomainOrder]
    tokenizer: Tokenizer | None
    """Given where the documents were tokenised. It describes the ids, and need not be able to encode."""
    in_tokens: bool


class _Taken(NamedTuple):
    """The copies that one shard takes from one spill."""

    domain: int
    spill: Spill
    documents: Documents
    repeats: Positions
    positions: Positions


class _Shard(NamedTuple):
    """A shard's rows and their text or ids, in order, and the number of rows in each row group."""

    rows: Rows
    content: Strings
    groups: list[int]


def group_into_files(layout: Layout, shards: int, pattern: str, text_bytes: int) -> list[range]:
    """Say which shards each file holds. Where tokens may be in several files, there are two at least."""
    per_file = shards if "{" not in pattern else min(_TOKEN_FILE_BYTES * shards // text_bytes, shards // 2)
    per_file = max(per_file, 1) if layout.token_format else 1
    return [range(first, min(first + per_file, shards)) for first in range(0, shards, per_file)]


def write_file(stem: Path, numbers: range, split: Split) -> Checksums:
    """Write these shards as one file, unless they are empty. Give it, its indexes and its file of `ROW`s."""
    layout, tokenizer, rows = split.layout, split.tokenizer, list[Rows]()
    path, indexes = stem.with_suffix(Path(layout.training).suffix), []

    def noted(shard: _Shard) -> _Shard:
        rows.append(shard.rows)
        return shard

    shards = map(noted, filter(None, (_gather(number, split) for number in numbers)))
    if layout.token_format and tokenizer:
        parts = map(partial(_ids, tokenizer), shards)  # a loop would hold each shard until the next is made
        indexes = corpus.write_tokens(path, layout.token_format, tokenizer, parts)
    else:
        for shard in shards:
            _write_text(path, shard, text_array([domain.name for domain in split.domains]))
    if not rows:
        return {}
    start_flush(path)
    with replacing(stem.with_suffix(".rows"), durable=False) as scratch:
        np.concatenate(rows, dtype=ROW).tofile(scratch)
    return {each: file_digest(each) for each in (path, *indexes, stem.with_suffix(".rows"))}


def _ids(tokenizer: Tokenizer, shard: _Shard) -> tuple[Any, Positions]:
    return shard.content.data.view(tokenizer.dtype), shard.rows["tokens"]


def _write_text(path: Path, shard: _Shard, names: Any) -> None:
    (data, offsets), domains = shard.content, _take(names, shard.rows["domain"])
    # Arrow's own file takes each page without a copy, and without the GIL.
    with replacing(path, durable=False) as scratch, pa.OSFile(os.fsencode(scratch), "wb") as out:
        handler = corpus.format_of(path.name).handler
        writer = (_UNCOMPRESSED if isinstance(handler, Parquet) else handler).writer(out)
        for first, stop in pairwise(accumulate(shard.groups, initial=0)):
            columns = [_strings(data, offsets[first : stop + 1]), domains[first:stop]]
            writer.add_rows(pa.record_batch(columns, [TEXT_FIELD, DOMAIN_FIELD]))
        writer.finish()


def _gather(number: int, split: Split) -> _Shard | None:
    """Take one shard's documents from the spills, and interleave their domains. None if it has none."""
    taken = [
        _Taken(domain, spill, spill.documents()[rows], repeats, positions)
        for domain, (_, spills, edges) in enumerate(split.domains)
        for spill in spills
        for rows, repeats, positions in copies_between(spill, edges[number], edges[number + 1])
    ]
    if not taken:
        return None
    layout, documents = split.layout, np.concatenate([each.documents for each in taken], dtype=DOCUMENT)
    rows = np.zeros(len(documents), ROW)
    for field in ("source", "start", "stop", "text_bytes", "tokens", "whole"):
        rows[field] = documents[field]
    rows["domain"] = np.repeat([each.domain for each in taken], [len(each.repeats) for each in taken])
    rows["repeat"] = np.concatenate([each.repeats for each in taken])
    positions = np.concatenate([each.positions for each in taken])
    by_position = np.lexsort((documents["key"], positions, rows["domain"]))
    amounts = np.split(
        rows["tokens" if split.in_tokens else "text_bytes"][by_position].astype(np.int64),
        rows["domain"].searchsorted(range(1, len(split.domains))),
    )
    groups = interleave(amounts, int(rows["text_bytes"].sum()), layout.ranks(1)[-1], number)
    order = by_position[np.concatenate(groups)]
    width = split.tokenizer.dtype.itemsize if split.tokenizer and layout.token_format else 0
    sizes = rows["tokens"] * np.int64(width) if width else rows["text_bytes"] - np.int64(1)
    return _Shard(rows[order], _in_order(taken, sizes, order), list(map(len, groups)))


def _in_order(taken: Sequence[_Taken], sizes: Positions, order: Positions) -> Strings:
    """Copy each document from its spill straight to its place in the shard."""
    offsets, places, first = np.r_[0, sizes[order].cumsum()], np.empty_like(order), 0
    data, places[order] = large_buffer(offsets[-1]), offsets[:-1]
    for each in taken:
        own = slice(first, first := first + len(each.documents))
        copy_ranges(each.spill.content(), each.documents["place"], sizes[own], data, places[own])
    return Strings(data, offsets)


def read_rows(path: Path) -> Iterator[Rows]:
    """Read a file of `ROW`s, a row group of the row index at a time."""
    with path.open("rb") as file:
        while len(rows := np.fromfile(file, ROW, _INDEX_ROWS)):
            yield rows


def index_batches(name: str, rows: Path, domains: Sequence[str], sources: Any) -> Iterator[Any]:
    """Spell out the rows of the file `name` for the row index. `sources` is from `text_array`."""
    for each in read_rows(rows):
        columns = {
            "file": _take(text_array([name]), np.zeros(len(each), np.int64)),
            "domain": _take(text_array(domains), each["domain"]),
            "source": _take(sources.cast(pa.large_string()), each["source"]),
            **{field: _numbers(each[field]) for field in ("start", "stop", "repeat", "text_bytes", "tokens")},
            "whole": _numbers(each["whole"]).cast(pa.bool_()),
        }
        yield pa.record_batch(list(columns.values()), list(columns))


# `pa.array` imports pandas, which is slow, so these go through buffers.


def text_array(texts: Sequence[str]) -> Any:
    return _strings(*joined([text.encode(errors="backslashreplace") for text in texts]))


def _strings(data: Bytes, offsets: Positions) -> Any:
    buffers = map(pa.py_buffer, ((offsets - offsets[0]).astype(np.int32), data[offsets[0] : offsets[-1]]))
    return pa.Array.from_buffers(pa.string(), len(offsets) - 1, [None, *buffers])


def _numbers(values: NDArray[Any]) -> Any:
    return pa.Array.from_buffers(pa.int64(), len(values), [None, pa.py_buffer(values.astype(np.int64))])


def _take(array: Any, rows: NDArray[np.integer]) -> Any:
    return array.take(_numbers(rows))
