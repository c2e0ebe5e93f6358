"""Read chunks of the sources as documents, tokenise them, and spill them to disk."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from mixkit.arms.select.slices import FileSlice
from mixkit.arms.stream.spill import DOCUMENT, Spill, save_columns, save_documents, sizes_of, strings, take
from mixkit.corpus import Span, require_unchanged
from mixkit.corpus.batch import Positions
from mixkit.corpus.formats.plain import starts_character
from mixkit.corpus.ranges import overlaps, read_spans, seek_points
from mixkit.corpus.tokenizer import Tokenizer
from mixkit.errors import MixkitError
from mixkit.seeds import fingerprint

_ENCODED_BYTES = 1_000_000
_FILE_COST = 16_000


class Chunk(NamedTuple):
    """One span of a source, numbered in the order in which the selection takes it."""

    number: int
    source: int
    span: Span


class Extraction(NamedTuple):
    """One task: some chunks of one domain, in the order of their files and places."""

    sources: dict[int, FileSlice]
    chunks: list[Chunk]
    longest: int
    """The most text bytes in a document."""
    seed: int
    spill_bytes: int


class _Run(NamedTuple):
    """Documents that lie in one buffer: their places and sizes in it, and their spans of the source."""

    data: bytes | memoryview
    places: Positions
    sizes: Positions
    starts: Positions
    stops: Positions


def extractions(
    sources: Sequence[FileSlice], chunks: Sequence[Chunk], longest: int, seed: int, spill_bytes: int
) -> Iterator[Extraction]:
    """Group chunks into tasks. A file is divided only where reading can start, so each is decoded once."""

    def entry(chunk: Chunk) -> tuple[int, int]:
        file, scan = sources[chunk.source][:2]
        place = chunk.span.start
        return chunk.source, place // spill_bytes if file.verbatim else bisect_right(scan.partitions, place)

    def task(members: list[Chunk]) -> Extraction:
        return Extraction(
            {each.source: sources[each.source] for each in members}, members, longest, seed, spill_bytes
        )

    members, size = list[Chunk](), 0
    for _, together in groupby(sorted(chunks, key=lambda chunk: chunk[1:]), entry):
        added = list(together)
        members += added
        if (size := size + _FILE_COST + sum(chunk.span.size for chunk in added)) >= spill_bytes // 2:
            yield task(members)
            members, size = [], 0
    if members:
        yield task(members)


def extract(stem: Path, task: Extraction) -> list[Path]:
    """Spill the documents of a task's chunks. A chunk never lies in two spills."""
    paths: list[Path] = []
    held, size = list[tuple[Chunk, _Run]](), 0

    def flush() -> None:
        paths.append(stem.with_name(f"{stem.name}-{len(paths)}.arrow"))
        _save(paths[-1], held, task)
        held.clear()

    for number, group in groupby(task.chunks, lambda chunk: chunk.source):
        source, chunks = task.sources[number], list(group)
        for index, run in _read(source, [chunk.span for chunk in chunks], task.longest):
            if size >= task.spill_bytes and chunks[index] != held[-1][0]:
                flush()
                size = 0
            held.append((chunks[index], run))
            size += len(run.data)
        require_unchanged(source.file)
    if held:
        flush()
    return paths


def tokenize(stem: Path, spill: Spill, tokenizer: Tokenizer) -> list[Path]:
    """Store the tokens of a spill's documents beside it."""
    text, ids, lengths = spill.text(), [], []
    ends = sizes_of(text).cumsum()
    edges = np.unique(np.r_[0, ends.searchsorted(np.arange(0, ends[-1], _ENCODED_BYTES)), len(text)])
    for first, stop in pairwise(edges.tolist()):
        some, offsets = tokenizer.encode(text[first:stop].to_pylist())
        ids.append(some)
        lengths.append(np.diff(offsets))
    offsets = np.r_[0, np.concatenate(lengths).cumsum()] * tokenizer.dtype.itemsize
    save_columns(spill.tokens_path, tokens=strings(np.concatenate(ids), offsets, pa.large_binary()))
    return [spill.tokens_path]


def _read(source: FileSlice, spans: Sequence[Span], longest: int) -> Iterator[tuple[int, _Run]]:
    """Yield each span's index with its documents. A row's text lacks the newline that the reader adds."""
    file, points = source.file, seek_points(source.file, source.scan.partitions)
    if file.plain:
        for index, text in enumerate(read_spans(file, spans, points)):
            yield index, _split(text, np.array([0, len(text)]), True, spans[index].start, longest, 0)
        return
    for index, batch, (start, stop) in overlaps(file, spans, points):
        first, last = batch.offsets.searchsorted(start, "right"), batch.offsets.searchsorted(stop)
        edges = np.r_[start, batch.offsets[first:last], stop] - start
        data = batch.data.data[start:stop]
        kept = data if 2 * len(data) > len(batch.data) else bytes(data)  # a view would keep the whole batch
        run = _split(kept, edges, batch.offsets[last] != stop, batch.start + start, longest, 1)
        if len(run.sizes):
            yield index, run


def _split(
    data: bytes | memoryview, edges: Positions, ends_open: bool, start: int, longest: int, newline: int
) -> _Run:
    """Make documents of the rows between `edges`. All but an open last one end in `newline` added bytes."""
    added = np.full(len(edges) - 1, newline)
    added[-1] *= not ends_open
    for row in np.flatnonzero(np.diff(edges) - added > longest)[::-1]:
        cuts = edges[row] + np.fromiter(
            _cuts(bytes(data[edges[row] : edges[row + 1] - added[row]]), longest), int
        )
        edges, added = np.insert(edges, row + 1, cuts), np.insert(added, row, np.zeros_like(cuts))
    sizes = np.diff(edges) - added
    kept = sizes > 0
    return _Run(data, edges[:-1][kept], sizes[kept], start + edges[:-1][kept], start + edges[1:][kept])


def _cuts(text: bytes, longest: int) -> Iterator[int]:
    """Cut a long text from the left: after the last line that fits, or else word, or else character.

    So the text between any two cuts is cut the same way by itself, which a rebuild relies on.
    """
    start = 0
    while len(text) - start > longest:
        least, most = start + longest // 2, start + longest
        at_character = next((at for at in range(most, most - 4, -1) if starts_character(text[at])), most)
        start = text.rfind(b"\n", least, most) + 1 or text.rfind(b" ", least, most) + 1 or at_character
        yield start


def _save(path: Path, held: Sequence[tuple[Chunk, _Run]], task: Extraction) -> None:
    runs, counts = [run for _, run in held], [len(run.sizes) for _, run in held]
    documents = np.empty(sum(counts), DOCUMENT)
    documents["chunk"] = np.repeat([chunk.number for chunk, _ in held], counts)
    documents["source"] = np.repeat([chunk.source for chunk, _ in held], counts)
    documents["start"] = np.concatenate([run.starts for run in runs])
    documents["stop"] = np.concatenate([run.stops for run in runs])
    salts = {
        n: int(fingerprint(task.seed, task.sources[n].scan.digest)[:16], 16)
        for n in {c.source for c, _ in held}
    }
    keys = np.repeat(np.array([salts[chunk.source] for chunk, _ in held], np.uint64), counts)
    documents["key"] = _mixed(
        _mixed(keys + documents["start"].astype(np.uint64)) + documents["stop"].astype(np.uint64)
    )
    firsts = np.cumsum([0, *(len(run.data) for run in runs[:-1])])
    places = np.concatenate([run.places for run in runs]) + np.repeat(firsts, counts)
    # Every second string of this array is a document, and the others are the bytes between two.
    edges = np.stack([places, places + np.concatenate([run.sizes for run in runs])], axis=1).ravel()
    order = np.argsort(documents["key"], kind="stable")
    text = take(strings(b"".join(run.data for run in runs), edges, pa.large_string()), 2 * order)
    documents = documents[order]
    try:
        text.validate(full=True)
    except pa.ArrowInvalid:
        for document, value in zip(documents, text.cast(pa.large_binary()).to_pylist(), strict=True):
            _require_utf8(value, task.sources[document["source"]].file.path, document["start"])
    save_documents(path, documents, text)


def _require_utf8(text: bytes, path: str, start: int) -> None:
    try:
        text.decode()
    except UnicodeDecodeError as error:
        raise MixkitError(
            f"its text is not UTF-8 at byte {start + error.start:,}, so a stream cannot hold it.",
            "Convert it to UTF-8, or exclude it.",
            path=path,
        ) from None


def _mixed(values: np.typing.NDArray[np.uint64]) -> np.typing.NDArray[np.uint64]:
    """Hash each number, by the finaliser of SplitMix64."""
    values = (values ^ values >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ values >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return values ^ values >> np.uint64(31)
