"""Gather each shard's documents from the spills, and write them in the trainer's files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mixkit import corpus
from mixkit.arms.layouts import DOMAIN_FIELD, Layout
from mixkit.arms.stream.order import copies_between, interleave
from mixkit.arms.stream.spill import DOCUMENT, Documents, Spill
from mixkit.corpus.batch import Bytes, Positions, Strings, joined
from mixkit.corpus.copying import copy_ranges
from mixkit.corpus.names import TEXT_FIELD
from mixkit.corpus.tokenizer import Tokenizer
from mixkit.stored import replacing

ROW = np.dtype(
    [(name, "<i8") for name in ("start", "stop")]
    + [(name, "<i4") for name in ("domain", "source", "repeat", "text_bytes", "tokens")]
    + [("whole", "?")],
    align=True,
)
"""What the row index records of each document in a shard. `domain` and `source` are numbers."""

Rows = NDArray[np.void]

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
    """Given where the documents were tokenised."""
    in_tokens: bool


class Written(NamedTuple):
    """A finished file of the arm, the indexes beside it, and the files of its `ROW`s."""

    path: Path
    indexes: list[Path]
    rows: list[Path]


class _Taken(NamedTuple):
    """The copies that one shard takes from one spill."""

    domain: int
    spill: Spill
    documents: Documents
    repeats: Positions
    positions: Positions


def write_shard(stem: Path, number: int, split: Split) -> list[Path]:
    """Write one shard and its rows, unless it is empty. Tokens are left bare, for `join_tokens`."""
    taken = [
        _Taken(domain, spill, spill.documents()[rows], repeats, positions)
        for domain, (_, spills, edges) in enumerate(split.domains)
        for spill in spills
        for rows, repeats, positions in copies_between(spill, edges[number], edges[number + 1])
    ]
    if not taken:
        return []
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
    content, rows = _in_order(taken, sizes, order), rows[order]

    path = stem.with_suffix(".ids" if layout.token_format else Path(layout.training).suffix)
    if layout.token_format:
        with replacing(path, durable=False) as scratch:
            scratch.write_bytes(content.data.data)
    else:
        names = text_array([domain.name for domain in split.domains])
        columns = (
            [
                _strings(content.data, content.offsets[first : stop + 1]),
                _take(names, rows["domain"][first:stop]),
            ]
            for first, stop in pairwise(accumulate(map(len, groups), initial=0))
        )
        corpus.write_rows(path, (pa.record_batch(both, [TEXT_FIELD, DOMAIN_FIELD]) for both in columns))
    with replacing(stem.with_suffix(".rows"), durable=False) as scratch:
        rows.tofile(scratch)
    return [path, stem.with_suffix(".rows")]


def _in_order(taken: Sequence[_Taken], sizes: Positions, order: Positions) -> Strings:
    """Copy each document from its spill straight to its place in the shard."""
    offsets, places, first = np.r_[0, sizes[order].cumsum()], np.empty_like(order), 0
    data, places[order] = np.empty(offsets[-1], np.uint8), offsets[:-1]
    for each in taken:
        own = slice(first, first := first + len(each.documents))
        copy_ranges(each.spill.content(), each.documents["place"], sizes[own], data, places[own])
    return Strings(data, offsets)


def group_into_files(
    shards: Sequence[list[Path]], pattern: str, text_bytes: int
) -> list[Sequence[list[Path]]]:
    """Say which shards of tokens are joined in each file. Where there may be several files, there are two."""
    per_file = (
        min(_TOKEN_FILE_BYTES * len(shards) // text_bytes, len(shards) // 2)
        if "{" in pattern
        else len(shards)
    )
    return [shards[first : first + max(per_file, 1)] for first in range(0, len(shards), max(per_file, 1))]


def join_tokens(job: tuple[Path, Sequence[list[Path]]], split: Split) -> Written:
    """Write one file of tokens from some shards, with the header or index that its format has."""
    path, shards = job
    assert split.layout.token_format
    assert split.tokenizer
    parts = [(ids, read_rows(rows)["tokens"].astype(np.int64)) for ids, rows in shards]
    indexes = corpus.write_tokens(path, split.layout.token_format, split.tokenizer, parts)
    return Written(path, indexes, [rows for _, rows in shards])


def read_rows(path: Path) -> Rows:
    return np.fromfile(path, ROW)


def index_batches(name: str, rows: Sequence[Path], domains: Sequence[str], sources: Any) -> Iterator[Any]:
    """Spell out the rows of the file `name` for the row index. `sources` is from `text_array`."""
    for each in map(read_rows, rows):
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
