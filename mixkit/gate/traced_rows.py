"""Tell, by a stream's row index, which rows come from a source that gave up held-out text."""

import os
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import xxhash
from numpy.typing import NDArray

from mixkit import corpus
from mixkit.arms import Manifest
from mixkit.arms.paths import ROW_INDEX, manifest_path
from mixkit.corpus import FileScan, SourceFile
from mixkit.corpus.scanning.matches import FileMatches, Matcher
from mixkit.gate.shard_scans import only_rows
from mixkit.runtime import Memo, Runtime

RowMask = NDArray[np.bool_]


def from_other_sources(root: str, manifest: Manifest) -> dict[str, RowMask]:
    """Mark each file's rows whose source holds nothing out. Without a row index, there are none."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    path, others = manifest_path(root, ROW_INDEX), dict[str, list[RowMask]]()
    held = {os.path.realpath(each.source) for domain in manifest.domains.values() for each in domain.held_out}
    is_other: dict[str, bool] = {}
    with suppress(OSError, pa.ArrowException), path.open("rb") as opened:
        index = pq.ParquetFile(opened, read_dictionary=["file", "source"])
        for number in range(index.num_row_groups):  # each lies within one file
            group = index.read_row_group(number, ["file", "source"], use_threads=False).combine_chunks()
            file, source = (column.chunk(0) for column in group.columns)
            names = source.dictionary.to_pylist()
            for name in set(names).difference(is_other):
                is_other[name] = os.path.realpath(path.parent / name) not in held
            marks = np.array([is_other[name] for name in names])[np.from_dlpack(source.indices).astype(int)]
            others.setdefault(file[0].as_py(), []).append(marks)
    return {name: np.concatenate(marks) for name, marks in others.items()}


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
