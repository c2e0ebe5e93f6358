"""Read files of token ids as rows: the ids between two end-of-text tokens, decoded, are one document."""

import bisect
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixkit.corpus.batch import Batch, Positions, Span, no_ids, without_empty
from mixkit.corpus.files import SourceFile, Unreadable
from mixkit.corpus.formats.handler import TextRowsHandler
from mixkit.corpus.formats.problems import MAX_DOCUMENT_BYTES, decoding, require_unchanged, unreadable
from mixkit.corpus.formats.token_layouts import TokenLayout, check_index, index_paths, read_layout
from mixkit.corpus.tokenizer import Tokenizer, load_tokenizer
from mixkit.errors import Message, Setting
from mixkit.runtime import Stamp

MAX_DOCUMENT_TOKENS = MAX_DOCUMENT_BYTES // 5

_BATCH_TOKENS, _INDEX_STEP = 1 << 19, 1 << 13
_SAMPLED_DOCUMENTS, _SAMPLED_TOKENS = 16, 512
_LOST_AT_THE_ENDS = 4
"""A sample may begin and end inside a word or a character, where its ids differ with any tokenizer."""
_LOST_SHARE = 0.02
_GIVE_ITS_TOKENIZER = Message("Give the ", Setting("tokenizer"), " that it was written with.")
_NAME_THE_END = "Give the tokenizer that it was written with, and its end-of-text token as NAME#TOKEN."


class _Documents(NamedTuple):
    """Whole documents with their end-of-text tokens. Document `i` is `ids[offsets[i] : offsets[i + 1]]`."""

    ids: NDArray[Any]
    offsets: Positions


class TokenIds(TextRowsHandler):
    """Bare ids, NumPy arrays, and the files of llm.c, Megatron and datatrove, told apart by their content."""

    name = "tokens"
    endings = ("bin", "npy", "ds")
    holds_tokens = True
    read_cost = 2

    def batches(self, file: SourceFile, on_disk: Span | None, id_fields: Sequence[str]) -> Iterator[Batch]:
        tokenizer, rows = _tokenizer(file), 0
        for documents in _documents(file, tokenizer, on_disk):
            if not rows:
                _check_encoding(file, tokenizer, documents)
            text = tokenizer.decode(*documents)
            kept = np.diff(text.offsets) > 0
            numbers = np.flatnonzero(kept) + rows + 1
            rows += len(kept)
            yield Batch(
                text.data,
                without_empty(text.offsets, kept),
                numbers,
                ids=no_ids(len(numbers), len(id_fields)),
                stored_bytes=documents.ids.nbytes,
                rows_read=rows,
                empty=len(kept) - len(numbers),
            )

    def other_inputs(self, file: SourceFile) -> str | None:
        keys = [file.path[-3:], file.reading.tokenizer and load_tokenizer(file.reading.tokenizer).digest]
        for path in index_paths(file.path):
            with suppress(OSError):
                if not (key := Stamp.of(os.stat(path)).key):
                    return None
                keys.append(key)
        return f" {keys}"

    def can_seek(self, file: SourceFile) -> bool:
        return True


def token_counts(file: SourceFile) -> Positions:
    """Count each row's tokens with its end-of-text token, without decoding them.

    Rows without text are among them, so `Batch.rows - 1` indexes the counts, and they add up to the file's.
    """
    counts = (np.diff(documents.offsets) for documents in _documents(file, _tokenizer(file), None))
    joined = np.concatenate([np.zeros(0, np.int64), *counts])
    require_unchanged(file)
    return joined


def _tokenizer(file: SourceFile) -> Tokenizer:
    if not file.reading.tokenizer:
        remedy = Message(
            "Give the ", Setting("tokenizer"), " that it was written with, or set the domain's own in ",
            "mixkit.toml. If it is something else, exclude it, or give text a name that ends in .txt.",
        )  # fmt: skip
        raise unreadable(file, "field", "it is a file of token ids, and no tokenizer is given.", remedy)
    return load_tokenizer(file.reading.tokenizer)


def _documents(file: SourceFile, tokenizer: Tokenizer, on_disk: Span | None) -> Iterator[_Documents]:
    """Read the documents that start in a range of bytes, and check them against the vocabulary and index."""
    with decoding(file):
        layout = read_layout(file, tokenizer)
        stored, (first, last) = layout.ids, on_disk or (0, file.stamp.size)
        first, last = (
            min(len(stored), max(0, -((stored.offset - byte) // stored.dtype.itemsize)))
            for byte in (first, last)
        )
        if not first:
            check_index(file, layout)
        held: list[NDArray[Any]] = []
        start = None if first else 0  # of the document that is not yet whole
        begin = max(0, first - 1)
        batches, ends = stored.chunks(begin, _BATCH_TOKENS), _indexed_ends(layout, begin)
        for at in range(begin, len(stored), _BATCH_TOKENS):
            if (at if start is None else start) >= last:
                return
            _check_ids(file, tokenizer, layout, at, ids := next(batches), ends)
            starts = np.flatnonzero(ids == tokenizer.end_of_text) + at + (not layout.end_comes_first)
            starts = starts[(starts >= max(1, first)) & (starts < len(stored))]
            starts = np.append(starts, len(stored)) if at + len(ids) == len(stored) else starts
            if start is None:
                if not len(starts):
                    continue
                start, starts, ids = int(starts[0]), starts[1:], ids[starts[0] - at :]
            held.append(ids)
            if len(starts) and start < last:
                offsets = np.append(start, starts[: starts.searchsorted(last) + 1]) - start
                ids = np.concatenate(held, dtype=ids.dtype.newbyteorder("="))
                yield _Documents(ids[: offsets[-1]], offsets)
                start, held = start + int(offsets[-1]), [ids[offsets[-1] :]]
            elif at - start > MAX_DOCUMENT_TOKENS:
                cause = f"it has no end-of-text token in the {MAX_DOCUMENT_TOKENS:,} tokens after {start:,}."
                raise unreadable(file, "limit", cause, _NAME_THE_END)


def _indexed_ends(layout: TokenLayout, start: int) -> Iterator[Positions]:
    """Yield the index's places between documents, in tokens, for each batch of ids from `start` on."""
    bounds, unit, ahead = layout.bounds, layout.bounds_per_token, np.zeros(0, np.int64)
    assert bounds is not None
    read = bisect.bisect_right(bounds, start * unit)
    for at in range(start, len(layout.ids), _BATCH_TOKENS):
        stop = min(at + _BATCH_TOKENS, len(layout.ids)) * unit
        while read < len(bounds) and not (len(ahead) and ahead[-1] > stop):
            ahead, read = np.append(ahead, bounds.read(read, read + _INDEX_STEP)), read + _INDEX_STEP
        within, ahead = np.split(ahead, [ahead.searchsorted(stop, "right")])
        yield within // unit


def _check_ids(
    file: SourceFile,
    tokenizer: Tokenizer,
    layout: TokenLayout,
    at: int,
    ids: NDArray[Any],
    indexed: Iterator[Positions],
) -> None:
    """Check one batch of ids. The index must put an end-of-text token last in each document."""
    if ids.max() >= tokenizer.vocab_size or (ids.dtype.kind == "i" and ids.min() < 0):
        i = int(np.argmax((ids < 0) | (ids.astype(np.int64) >= tokenizer.vocab_size)))
        cause = f"token {at + i:,} is the id {ids[i]}, but {tokenizer.name} has {tokenizer.vocab_size:,} ids."
        raise unreadable(file, "format", cause, _GIVE_ITS_TOKENIZER)
    if bounds := layout.bounds:
        stop = at + len(ids)
        ends = np.zeros(0, np.int64) if layout.splits_documents else next(indexed)
        ends = np.append(ends, stop) if stop == len(layout.ids) else ends
        if len(wrong := ends[ids.take(ends - at - 1, mode="clip") != tokenizer.end_of_text]):
            raise _no_end(file, tokenizer, bounds.path, int(wrong[0]))


def _no_end(file: SourceFile, tokenizer: Tokenizer, index: str, place: int) -> Unreadable:
    cause = (
        f"{os.path.basename(index)} ends a document after {place:,} tokens, where the end-of-text token of "
        f"{tokenizer.name} ({tokenizer.end_of_text}) does not stand."
    )
    return unreadable(file, "format", cause, f"{_NAME_THE_END} If it has none, tokenise the text again.")


def _check_encoding(file: SourceFile, tokenizer: Tokenizer, documents: _Documents) -> None:
    """Refuse ids whose text does not encode back to them, since another tokenizer wrote those."""
    spans = list(pairwise(documents.offsets.tolist()))
    heads = [
        documents.ids[start : min(stop, start + _SAMPLED_TOKENS)]
        for start, stop in spans[:: len(spans) // _SAMPLED_DOCUMENTS + 1]
    ]
    ids = np.concatenate(heads)
    is_special = np.isin(ids, tokenizer.special_ids)
    is_gap = is_special & (ids != tokenizer.end_of_text)  # such as <unk>: its text is lost
    parts = np.union1d(np.cumsum([0, *map(len, heads)]), np.flatnonzero(is_gap))
    again, _ = tokenizer.encode(tokenizer.decode(ids, parts).texts())
    ids = ids[~(is_special | np.roll(is_gap, 1) | np.roll(is_gap, -1))]
    lost = (Counter(ids.tolist()) - Counter(again.tolist())).total()
    if lost > _LOST_AT_THE_ENDS + _LOST_SHARE * len(ids):
        cause = (
            f"it was written with another tokenizer than {tokenizer.name}: {lost / len(ids):.0%} of the ids "
            "in a sample change when their text is encoded again."
        )
        raise unreadable(file, "format", cause, _GIVE_ITS_TOKENIZER)
