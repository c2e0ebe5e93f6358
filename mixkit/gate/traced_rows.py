"""Search only some rows of a stream: those from a source that gave up held-out text."""

from collections.abc import Sequence

import numpy as np
import xxhash

from mixkit import corpus
from mixkit.corpus import FileScan, SourceFile
from mixkit.corpus.scanning.matches import FileMatches, Matcher
from mixkit.gate.row_index import RowMask
from mixkit.gate.shard_scans import only_rows
from mixkit.runtime import Memo, Runtime


def scan_rows(
    skipped: Sequence[RowMask], files: Sequence[SourceFile], runtime: Runtime, matcher: Matcher
) -> list[FileScan]:
    """Find the matches in each file, less its `skipped` rows. Spans count only the searched rows."""
    return runtime.map(
        _scan_rows,
        list(zip(files, skipped, strict=True)),
        matcher,
        label="Looking for held-out text",
        memo=Memo(f"scan of rows {matcher.key}", FileScan, lambda found: not found.error),
        key=lambda job: job[0].key and f"{job[0].key} {xxhash.xxh3_128_hexdigest(job[1].data)}",
    )


def _scan_rows(job: tuple[SourceFile, RowMask], matcher: Matcher) -> FileScan:
    file, skipped = job[0], np.r_[False, job[1], False]  # rows count from 1, and may outnumber the index's
    matches, size = FileMatches(), 0
    try:
        for batch in corpus.read(file):
            kept = only_rows(batch, np.flatnonzero(~skipped.take(batch.rows, mode="clip")))
            if len(kept.data):
                matches.search(matcher, kept, size)
            size += len(kept.data)
    except corpus.Unreadable as error:
        return FileScan(error=error.problems[0])
    return FileScan(size, matches=tuple(matches.found))
