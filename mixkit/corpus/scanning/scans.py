"""Read each file once, in parallel and with a cache, for its exact size, its digest and its matches."""

import dataclasses
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import xxhash

from mixkit.corpus.batch import Span
from mixkit.corpus.duplicates.hashes import hashed_records, hashes_of
from mixkit.corpus.files import SourceFile, Unreadable
from mixkit.corpus.formats.problems import no_access, require_unchanged
from mixkit.corpus.ranges import read_text
from mixkit.corpus.reader import PARTITION_BYTES, split_on_disk
from mixkit.corpus.scanning.file_scan import FileScan
from mixkit.corpus.scanning.matches import FileMatches, Matcher
from mixkit.corpus.scanning.small_files import scan_small_files
from mixkit.runtime import Memo, Runtime

_INFLATION = 4


class _ScanJob(NamedTuple):
    """A file, or one partition of it."""

    file: SourceFile
    on_disk: Span | None = None


def scan(
    files: Sequence[SourceFile], runtime: Runtime, matcher: Matcher | None = None, hash_one_in: int = 0
) -> list[FileScan]:
    """Scan each file. It is read again only if it, its read options or the matcher's key has changed.

    With `hash_one_in`, the scans hold the hashes of that sample of the documents, or of more.
    """
    runtime.workers.require_visible([file.path for file in files])
    large = {i: _split(file) for i, file in enumerate(files) if file.stamp.size > PARTITION_BYTES}
    tasks = [large[i][0] if i in large else _ScanJob(file) for i, file in enumerate(files)]
    tasks += (task for own in large.values() for task in own[1:])
    plain = Memo(f"scan {matcher.key if matcher else ''}", FileScan, lambda result: not result.error)
    results = runtime.map_bundles(
        _scan_tasks,
        tasks,
        matcher,
        hash_one_in,
        label="Reading the text",
        cost=_cost,
        memo=dataclasses.replace(plain, name=f"{plain.name} {hash_one_in}") if hash_one_in else plain,
        key=_key,
        group=lambda task: task.file.group and (task.file.group, task.on_disk),
    )
    if hash_one_in:  # so that the gate, which wants no hashes, need not read linked files again
        keys = list(map(_key, tasks))
        known = zip(keys, results, runtime.cache.get(plain, keys), strict=True)
        runtime.cache.put(
            plain, ((key, dataclasses.replace(result, hashes=b"")) for key, result, old in known if not old)
        )
    scans, later = results[: len(files)], iter(results[len(files) :])
    for i, own in large.items():
        scans[i] = _joined(files[i], [scans[i], *(next(later) for _ in own[1:])])
    for i, result in enumerate(scans):
        if result.matches and files[i].plain:
            matches = tuple(match._replace(document=Span(0, result.text_bytes)) for match in result.matches)
            scans[i] = dataclasses.replace(result, matches=matches)
    return scans


def _key(task: _ScanJob) -> str | None:
    return f"{key} {task.on_disk}" if (key := task.file.key) and task.on_disk else key


def _split(file: SourceFile) -> list[_ScanJob]:
    return [_ScanJob(file, span) for span in split_on_disk(file)]


def _cost(task: _ScanJob) -> int:
    size = task.on_disk.size if task.on_disk else task.file.stamp.size
    return size * _INFLATION if task.file.format.compression else size


def _scan_tasks(tasks: list[_ScanJob], matcher: Matcher | None, hash_one_in: int) -> list[FileScan]:
    whole = {i: task.file for i, task in enumerate(tasks) if not task.on_disk}
    done = scan_small_files(whole, matcher, bool(hash_one_in))
    return [done.get(i) or _scan_task(*task, matcher, hash_one_in) for i, task in enumerate(tasks)]


def _scan_task(file: SourceFile, on_disk: Span | None, matcher: Matcher | None, hash_one_in: int) -> FileScan:
    try:
        result = _read(file, on_disk, matcher, hash_one_in)
        require_unchanged(file)
    except Unreadable as error:
        return FileScan(error=error.problems[0])
    except OSError as error:
        return FileScan(error=no_access(file.path, error))
    return result


def _read(file: SourceFile, on_disk: Span | None, matcher: Matcher | None, hash_one_in: int) -> FileScan:
    before, hashes = b"", bytearray()
    if matcher and on_disk and file.plain:
        before = read_text(file, max(0, on_disk.start - matcher.overlap), on_disk.start)
    digest, matches, loose = xxhash.xxh3_128(), FileMatches(), None
    size = documents = stored = empty = rows = 0
    for batch in file.handler.batches(file, on_disk, matcher.id_fields if matcher else ()):
        digest.update(batch.data.data)
        if hash_one_in:
            batch = dataclasses.replace(batch, hashes=hashes_of(batch))
            hashes += hashed_records(batch, hash_one_in)
        loose = batch.loose.after(loose) if batch.loose else loose
        if matcher and len(batch.data) and file.plain:
            before = matches.search_plain(matcher, before, batch, size)
        elif matcher and len(batch.data):
            matches.search(matcher, batch, size)
        size, documents = size + len(batch.data), documents + len(batch.rows)
        stored, empty, rows = stored + batch.stored_bytes, empty + batch.empty, batch.rows_read
    documents, rows = min(size, 1) if file.plain else documents, rows if on_disk else 0
    return FileScan(
        size,
        documents,
        stored,
        digest.hexdigest(),
        empty,
        rows,
        tuple(matches.found),
        loose=loose,
        hashes=bytes(hashes),
    )


def _joined(file: SourceFile, scans: list[FileScan]) -> FileScan:
    """Combine the scans of a file's partitions."""
    if len(scans) == 1 or any(each.error for each in scans):
        return next((each for each in scans if each.error), scans[0])
    *starts, size = accumulate((each.text_bytes for each in scans), initial=0)
    matches, rows, loose = FileMatches(), 0, None
    for start, each in zip(starts, scans, strict=True):
        for match in each.matches:
            span, document = match.span.shifted(start), match.document.shifted(start)
            matches.add(match._replace(span=span, row=match.row + rows, document=document))
        loose = each.loose.after(loose, rows) if each.loose else loose
        rows += each.rows
    return FileScan(
        size,
        1 if file.plain else sum(each.documents for each in scans),
        sum(each.stored_bytes for each in scans),
        xxhash.xxh3_128_hexdigest("".join(each.digest for each in scans).encode()),
        sum(each.empty for each in scans),
        rows,
        tuple(matches.found),
        tuple(starts),
        loose=loose,
        hashes=b"".join(each.hashes for each in scans),
    )
