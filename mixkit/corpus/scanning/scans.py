"""One cached, parallel read of each file, for its exact size, its digest and an inspector's findings."""

import dataclasses
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import xxhash

from mixkit.corpus.batch import Span
from mixkit.corpus.files import Problem, SourceFile, Unreadable
from mixkit.corpus.formats.streams import changed, no_access
from mixkit.corpus.ranges import read_text
from mixkit.corpus.reader import PART_BYTES, blocks, enterable
from mixkit.corpus.scanning.matcher import Match, Matcher
from mixkit.corpus.scanning.matches import Matches
from mixkit.corpus.scanning.small_files import count_small, is_small
from mixkit.runtime import Memo, Runtime

_INFLATION = 4


@dataclass(frozen=True, slots=True)
class FileScan:
    """With an `error`, the other fields mean nothing: unreadable data is never zero."""

    text_bytes: int = 0
    documents: int = 0
    stored_bytes: int = 0
    """After decompression, with syntax and every other field."""
    digest: str = ""
    """Of the text."""
    empty: int = 0
    """Rows without text."""
    rows: int = 0
    """For a file that is read in parts, the number of its last row."""
    matches: tuple[Match, ...] = ()
    partitions: tuple[int, ...] = ()
    """The text offset of each part of a large file, which lets later reads start near their place."""
    error: Problem | None = None

    @property
    def marks(self) -> tuple[Match, ...]:
        return self.matches

    @property
    def parts(self) -> tuple[int, ...]:
        return self.partitions


class _Part(NamedTuple):
    file: SourceFile
    span: Span | None = None


def scan(files: Sequence[SourceFile], runtime: Runtime, matcher: Matcher | None = None) -> list[FileScan]:
    """A file is read again only if it, its reading or the inspector's key has changed."""
    runtime.workers.require_visible([file.path for file in files])
    split = {i: _spans(file) for i, file in enumerate(files) if file.stamp.size > PART_BYTES}
    parts = list(map(_Part, files))
    for i, spans in split.items():
        parts[i] = _Part(files[i], spans[0])
        parts += (_Part(files[i], span) for span in spans[1:])
    results = runtime.map_bundles(
        _scan_parts,
        parts,
        matcher,
        label="Reading",
        cost=_cost,
        memo=Memo(f"scan {matcher.key if matcher else ''}", FileScan, lambda result: not result.error),
        key=lambda part: f"{key} {part.span}" if (key := part.file.key) and part.span else key,
    )
    scans, later = results[: len(files)], iter(results[len(files) :])
    for i, spans in split.items():
        scans[i] = _joined(files[i], [scans[i], *(next(later) for _ in spans[1:])])
    for i, result in enumerate(scans):
        if result.matches and files[i].plain:
            whole = Span(0, result.text_bytes)
            matches = tuple(match._replace(document=whole) for match in result.matches)
            scans[i] = dataclasses.replace(result, matches=matches)
    return scans


def _spans(file: SourceFile) -> Sequence[Span | None]:
    size = file.stamp.size
    try:
        if file.verbatim if file.plain else enterable(file):
            return [Span(start, min(start + PART_BYTES, size)) for start in range(0, size, PART_BYTES)]
    except Unreadable:
        pass  # the scan itself reports it
    return [None]


def _cost(part: _Part) -> int:
    size = part.span.size if part.span else part.file.stamp.size
    return size * _INFLATION if part.file.format.compression else size


def _scan_parts(parts: list[_Part], matcher: Matcher | None) -> list[FileScan]:
    small = {i: file for i, (file, span) in enumerate(parts) if not span and is_small(file)}
    settled = dict(count_small(small, matcher))
    return [
        FileScan(*settled[i]) if i in settled else _scan_part(part, matcher) for i, part in enumerate(parts)
    ]


def _scan_part(part: _Part, matcher: Matcher | None) -> FileScan:
    try:
        result, status = _read(*part, matcher), os.stat(part.file.path)
        if (status.st_size, status.st_mtime_ns) != (part.file.stamp.size, part.file.stamp.mtime_ns):
            raise changed(part.file)
    except Unreadable as error:
        return FileScan(error=error.problems[0])
    except OSError as error:
        return FileScan(error=no_access(part.file.path, error))
    return result


def _read(file: SourceFile, span: Span | None, matcher: Matcher | None) -> FileScan:
    before = b""
    if matcher and span and file.plain:
        before = read_text(file, max(0, span.start - matcher.overlap), span.start)
    digest, matches = xxhash.xxh3_128(), Matches()
    size = documents = stored = empty = rows = 0
    for block in blocks(file, span, matcher.id_fields if matcher else ()):
        batch = block.batch
        digest.update(batch.data.data)
        if matcher and len(batch.data) and file.plain:
            before = matches.inspect_plain(matcher, before, batch, size)
        elif matcher and len(batch.data):
            matches.inspect(matcher, batch, size)
        size, documents = size + len(batch.data), documents + len(batch.rows)
        stored, empty, rows = stored + block.stored_bytes, empty + block.empty, block.rows_passed
    documents = min(size, 1) if file.plain else documents
    return FileScan(
        size, documents, stored, digest.hexdigest(), empty, rows if span else 0, tuple(matches.found)
    )


def _joined(file: SourceFile, parts: list[FileScan]) -> FileScan:
    if failed := next((part for part in parts if part.error), None):
        return failed
    if len(parts) == 1:
        return parts[0]
    matches, starts, size, rows = Matches(), [], 0, 0
    for part in parts:
        for match in part.matches:
            span, document = (Span(start + size, stop + size) for start, stop in (match.span, match.document))
            matches.add(Match(span, match.detail, match.row + rows, document, match.excerpt))
        starts.append(size)
        size, rows = size + part.text_bytes, rows + part.rows
    return FileScan(
        size,
        1 if file.plain else sum(part.documents for part in parts),
        sum(part.stored_bytes for part in parts),
        xxhash.xxh3_128_hexdigest("".join(part.digest for part in parts).encode()),
        sum(part.empty for part in parts),
        rows,
        tuple(matches.found),
        tuple(starts),
    )
