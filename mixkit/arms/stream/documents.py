"""Read chunks of the sources as documents, tokenise them, and spill them to disk."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mixkit.arms.select.slices import FileSlice
from mixkit.arms.stream.clean_rows import hash_rows, without_matches
from mixkit.arms.stream.resume import Checksums
from mixkit.arms.stream.spill import DOCUMENT, Documents, Spill, large_buffer
from mixkit.corpus import Span, require_unchanged
from mixkit.corpus.batch import Bytes, Positions
from mixkit.corpus.copying import as_lines
from mixkit.corpus.duplicates.hashes import hash_documents
from mixkit.corpus.formats.plain import starts_character
from mixkit.corpus.formats.utf8 import LEAD, is_utf8
from mixkit.corpus.ranges import overlaps, read_spans, seek_points
from mixkit.corpus.tokenizer import Tokenizer
from mixkit.errors import MixkitError
from mixkit.seeds import fingerprint

_BLOCK_BYTES = 1_000_000
_FILE_COST = 16_000

Mask = np.typing.NDArray[np.bool_]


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
    group: int | None = None
    """Equal for the tasks of the domains that divide the same files, which share one read of them."""


class _Run(NamedTuple):
    """Documents that follow each other in a source: their spans of it, and their sizes without a newline."""

    starts: Positions
    stops: Positions
    sizes: Positions
    whole: Mask


def extractions(
    sources: Sequence[FileSlice], chunks: Sequence[Chunk], longest: int, seed: int, spill_bytes: int
) -> Iterator[Extraction]:
    """Group the chunks of whole files into tasks. A file is divided only where reading can start."""

    def entry(chunk: Chunk) -> tuple[int, int]:
        file, scan = sources[chunk.source][:2]
        place = chunk.span.start
        return chunk.source, place // spill_bytes if file.verbatim else bisect_right(scan.partitions, place)

    def task(members: list[Chunk]) -> Extraction:
        return Extraction(
            {it.source: sources[it.source] for it in members}, members, longest, seed, spill_bytes
        )

    members, size = list[Chunk](), 0
    whole = (chunk for chunk in chunks if not sources[chunk.source].file.rows)
    for _, together in groupby(sorted(whole, key=lambda chunk: chunk[1:]), entry):
        members += (added := list(together))
        if (size := size + _FILE_COST + sum(chunk.span.size for chunk in added)) >= spill_bytes // 2:
            yield task(members)
            members, size = [], 0
    if members:
        yield task(members)


def shared_extractions(
    sources: Sequence[FileSlice],
    chunks: Mapping[str, Sequence[Chunk]],
    longest: Mapping[str, int],
    seed: int,
    spill_bytes: int,
) -> Iterator[tuple[str, Extraction]]:
    """Group the chunks of files that domains divide. A group has a few files, and a task for each domain."""

    def place(chunk: Chunk) -> tuple[str, int]:
        file, scan = sources[chunk.source][:2]
        return file.path, bisect_right(scan.partitions, chunk.span.start)

    divided = ((name, it) for name, own in chunks.items() for it in own if sources[it.source].file.rows)
    groups, size = list[dict[str, list[Chunk]]](), spill_bytes
    for _, together in groupby(sorted((place(it), name, it.span, it) for name, it in divided), itemgetter(0)):
        if size >= spill_bytes // 2:
            groups.append({})
            size = 0
        for _, name, span, chunk in together:
            groups[-1].setdefault(name, []).append(chunk)
            size += span.size
        size += _FILE_COST
    for number, group in enumerate(groups):
        sizes = {name: sum(chunk.span.size for chunk in own) for name, own in group.items()}
        share = spill_bytes / sum(sizes.values())  # a group's tasks all hold their text at once
        for name, own in group.items():
            files, room = (
                {it.source: sources[it.source] for it in own},
                max(round(share * sizes[name]), _BLOCK_BYTES),
            )
            yield name, Extraction(files, own, longest[name], seed, room, number)


def extract(stem: Path, task: Extraction, tokenizer: Tokenizer | None, keeps_ids: bool) -> Checksums:
    """Spill the documents of a task's chunks, as text or as ids. A chunk never lies in two spills.

    With a `tokenizer`, their tokens are counted either way.
    """
    paths: Checksums = {}
    sizes = [chunk.span.size for chunk in task.chunks]
    text = large_buffer(min(sum(sizes), task.spill_bytes + max(sizes)))
    held, size = list[tuple[Chunk, _Run, int]](), 0

    def flush() -> None:
        documents, places = _shuffled(held, task)
        content = _content(documents, text, places, task, tokenizer, keeps_ids)
        paths.update(Spill(stem.with_name(f"{stem.name}-{len(paths)}.spill")).save(content, documents))
        held.clear()

    for number, group in groupby(task.chunks, lambda chunk: chunk.source):
        source, chunks = task.sources[number], list(group)
        for index, start, data, run in _read(source, [chunk.span for chunk in chunks], task.longest):
            if size >= task.spill_bytes and chunks[index] != held[-1][0]:
                flush()
                size = 0
            held.append((chunks[index], run, size - start))
            text[size : size + len(data)] = data
            size += len(data)
        require_unchanged(source.file)
    if held:
        flush()
    return paths


def _read(source: FileSlice, spans: Sequence[Span], longest: int) -> Iterator[tuple[int, int, Bytes, _Run]]:
    """Yield each span's index with the start, the text and the documents of each part of it."""
    file, points = source.file, seek_points(source.file, source.scan.partitions)
    if file.plain:
        for index, text in enumerate(read_spans(file, spans, points)):
            (start, stop), data = spans[index], np.frombuffer(text, np.uint8)
            whole = np.array([stop - start == source.scan.text_bytes])
            edges, ended = np.array([0, len(data)]), np.zeros(1, np.bool_)
            yield index, start, data, _split(data, edges, whole, ended, start, longest)
        return
    for index, batch, (start, stop) in overlaps(file, spans, points):
        first, last = batch.offsets.searchsorted(start, "right"), batch.offsets.searchsorted(stop)
        bounds, data = batch.offsets[first - 1 : last + 1], batch.data[start:stop]
        ended = bounds[1:] <= stop
        edges, whole = bounds.clip(start, stop) - start, ended & (bounds[:-1] >= start)
        run = _split(data, edges, whole, ended, batch.start + start, longest)
        if len(run.sizes):
            yield index, batch.start + start, data, run


def _split(data: Bytes, edges: Positions, whole: Mask, ended: Mask, start: int, longest: int) -> _Run:
    """Make documents of the rows between `edges`. An `ended` one has a newline that the reader added."""
    if long := np.flatnonzero(np.diff(edges) - ended > longest).tolist():
        rows, cuts = np.array(
            [
                (row, edges[row] + cut)
                for row in long
                for cut in _cuts(data[edges[row] : edges[row + 1] - ended[row]].tobytes(), longest)
            ]
        ).T
        whole[long], edges = False, np.insert(edges, rows + 1, cuts)
        whole, ended = np.insert(whole, rows, False), np.insert(ended, rows, False)
    sizes = np.diff(edges) - ended
    kept = sizes > 0
    return _Run(start + edges[:-1][kept], start + edges[1:][kept], sizes[kept], whole[kept])


def _cuts(text: bytes, longest: int) -> Iterator[int]:
    """Cut a long text from the left: after the last line that fits, or else word, or else character.

    So the text between any two cuts is cut the same way by itself, which a rebuild relies on.
    """
    start = 0
    while len(text) - start > longest:
        least, most = start + longest // 2, start + longest
        start = (
            text.rfind(b"\n", least, most) + 1
            or text.rfind(b" ", least, most) + 1
            or next((at for at in range(most, most - 4, -1) if starts_character(text[at])), most)
        )
        yield start


def _shuffled(held: Sequence[tuple[Chunk, _Run, int]], task: Extraction) -> tuple[Documents, Positions]:
    """Sort documents by their keys, and give their places in the text that is held.

    Each run comes with what turns its offsets into those places. For now, `hash` is the mask that inverts the
    hash of a row that is not clean.
    """
    chunks, runs, shifts = zip(*sorted(held, key=lambda each: each[0].source), strict=True)
    counts, every = [len(run.sizes) for run in runs], _Run(*map(np.concatenate, zip(*runs, strict=True)))
    documents = np.zeros(sum(counts), DOCUMENT)
    documents["chunk"] = np.repeat([chunk.number for chunk in chunks], counts)
    documents["source"] = sources = np.repeat([chunk.source for chunk in chunks], counts)
    documents["start"], documents["stop"], documents["whole"] = every.starts, every.stops, every.whole
    documents["text_bytes"] = every.sizes + 1
    salts, clean = np.empty(len(documents), np.uint64), every.whole.copy()
    for number in {chunk.source for chunk in chunks}:
        scan, own = task.sources[number].scan, slice(*sources.searchsorted([number, number + 1]))
        salts[own] = int(fingerprint(task.seed, scan.digest)[:16], 16)
        if scan.matches:
            clean[own] &= without_matches(scan, every.starts[own], every.stops[own])
    documents["key"] = _mixed(_mixed(salts + every.starts.astype(np.uint64)) + every.stops.astype(np.uint64))

    documents["hash"][~clean] = ~np.uint64(0)
    order = np.argsort(documents["key"], kind="stable")
    return documents[order], (every.starts + np.repeat(shifts, counts))[order]


def _content(
    documents: Documents,
    text: Bytes,
    places: Positions,
    task: Extraction,
    tokenizer: Tokenizer | None,
    keeps_ids: bool,
) -> Iterator[Bytes]:
    """Yield a spill's content, in blocks that fit the processor's cache, and complete the records."""
    ends, written = documents["text_bytes"].cumsum(), 0
    edges = np.unique(np.r_[ends.searchsorted(np.arange(0, ends[-1], _BLOCK_BYTES)), len(ends)])
    for first, stop in pairwise(edges.tolist()):
        some = documents[first:stop]
        padded = np.empty(LEAD + some["text_bytes"].sum(), np.uint8)
        padded[:LEAD] = 0
        data, offsets = lines = as_lines(text, places[first:stop], some["text_bytes"] - 1, padded[LEAD:])
        if not is_utf8(padded, LEAD, len(padded)):
            for each, (start, end) in zip(some, pairwise(offsets), strict=True):
                _require_utf8(
                    data[start:end].tobytes(), task.sources[each["source"]].file.path, each["start"]
                )
        some["hash"] ^= hash_rows(hash_documents(data, offsets), offsets)
        if tokenizer:
            ids, starts = tokenizer.encode(lines.texts())
            some["tokens"] = np.diff(starts)
            if keeps_ids:
                data, offsets = ids.view(np.uint8), starts * ids.itemsize
        some["place"], written = written + offsets[:-1], written + len(data)
        yield data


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
