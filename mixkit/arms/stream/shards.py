"""Gather each shard's documents from the spills, and write them in the trainer's files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mixkit import corpus
from mixkit.arms.layouts import DOMAIN_FIELD, Layout
from mixkit.arms.stream.order import copies_between, interleave
from mixkit.arms.stream.spill import Spill, sizes_of, strings, take
from mixkit.corpus.batch import Positions, joined
from mixkit.corpus.names import TEXT_FIELD
from mixkit.corpus.tokenizer import Tokenizer
from mixkit.stored import replacing

ROW = np.dtype(
    [(name, "<i8") for name in ("start", "stop")]
    + [(name, "<i4") for name in ("domain", "source", "repeat", "text_bytes", "tokens")]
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
    token_bytes: int | None
    """The width of a token, where the amounts are tokens."""


class Written(NamedTuple):
    """A finished file of the arm, the indexes beside it, and the files of its `ROW`s."""

    path: Path
    indexes: list[Path]
    rows: list[Path]


def write_shard(stem: Path, number: int, split: Split) -> list[Path]:
    """Write one shard and its rows, unless it is empty. Tokens are left bare, for `join_tokens`."""
    layout, gathered = split.layout, [_gather(index, number, split) for index in range(len(split.domains))]
    rows = np.concatenate([rows for rows, _, _ in gathered])
    if not len(rows):
        return []
    values = pa.concat_arrays([array for _, _, arrays in gathered for array in arrays])
    firsts = np.cumsum([0, *(len(rows) for rows, _, _ in gathered)])
    by_position = np.concatenate(
        [first + order for first, (_, order, _) in zip(firsts, gathered, strict=False)]
    )
    amounts = np.split(
        rows["tokens" if split.token_bytes else "text_bytes"][by_position].astype(np.int64), firsts[1:-1]
    )
    del gathered
    ranks = layout.ranks(1)[-1]
    groups = [
        by_position[group] for group in interleave(amounts, int(rows["text_bytes"].sum()), ranks, number)
    ]
    path = stem.with_suffix(".ids" if layout.token_format else Path(layout.training).suffix)
    if layout.token_format:
        with replacing(path, durable=False) as scratch, scratch.open("wb") as file:
            for ids in (take(values, group) for group in groups):
                file.write(ids.buffers()[2][: sizes_of(ids).sum()])
    else:
        names = text_array([domain.name for domain in split.domains])
        columns = ([take(values, group), take(names, rows["domain"][group])] for group in groups)
        corpus.write_rows(
            path,
            (
                pa.record_batch([a.cast(pa.string()) for a in both], [TEXT_FIELD, DOMAIN_FIELD])
                for both in columns
            ),
        )
    with replacing(stem.with_suffix(".rows"), durable=False) as scratch:
        rows[np.concatenate(groups)].tofile(scratch)
    return [path, stem.with_suffix(".rows")]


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
            "file": take(text_array([name]), np.zeros(len(each), np.int64)),
            "domain": take(text_array(domains), each["domain"]),
            "source": take(sources, each["source"]),
        }
        for field in ("start", "stop", "repeat", "text_bytes", "tokens"):
            numbers = pa.py_buffer(each[field].astype(np.int64))
            columns[field] = pa.Array.from_buffers(pa.int64(), len(each), [None, numbers])
        yield pa.record_batch(list(columns.values()), list(columns))


def text_array(texts: Sequence[str]) -> Any:
    encoded = [text.encode(errors="backslashreplace") for text in texts]
    return strings(*joined(encoded), pa.large_string())


def _gather(domain: int, shard: int, split: Split) -> tuple[Rows, Positions, list[Any]]:
    """Take a domain's copies for one shard: their rows, their order by position, and their text or tokens."""
    _, spills, edges = split.domains[domain]
    rows, positions, keys, values = [np.empty(0, ROW)], [edges[:0]], [np.empty(0, np.uint64)], []
    for spill in spills:
        for chosen, repeats, places in copies_between(spill, edges[shard], edges[shard + 1]):
            documents, text, some = spill.documents()[chosen], spill.text(), np.zeros(len(chosen), ROW)
            for field in ("source", "start", "stop"):
                some[field] = documents[field]
            some["domain"], some["repeat"], some["text_bytes"] = domain, repeats, sizes_of(text)[chosen] + 1
            if split.tokenizer:
                some["tokens"] = spill.amounts(split.tokenizer.dtype.itemsize)[chosen]
            values.append(take(spill.tokens() if split.layout.token_format else text, chosen))
            rows.append(some)
            positions.append(places)
            keys.append(documents["key"])
    return np.concatenate(rows), np.lexsort((np.concatenate(keys), np.concatenate(positions))), values
