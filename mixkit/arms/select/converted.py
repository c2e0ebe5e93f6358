"""The held-out slice of a converted arm, which reads its sources otherwise than the trainer would."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mixkit.arms.select.held_out import draw_held_out
from mixkit.arms.select.slices import FileSlice
from mixkit.config import Project
from mixkit.corpus import ReadOptions, Span, accepts, read, refuse, scan
from mixkit.runtime import Runtime


def draw_as_unconverted(parts: Sequence[FileSlice], project: Project, runtime: Runtime) -> list[FileSlice]:
    """The rows that an unconverted arm holds out: drawn from what the trainer accepts, as it reads that."""
    trainer = project.trainer
    accepted = [
        part
        for part in parts
        if not trainer.extensions
        or accepts(trainer, part.file.name)
        or accepts(trainer, part.file.format.extension)
    ]
    extracted = {part.file.path: part for part in accepted if part.file.format.container in trainer.raw}
    files = [replace(part.file, reading=ReadOptions(raw=True)) for part in extracted.values()]
    scans = scan(files, runtime)
    refuse(found.error for found in scans)
    raw = {file.path: FileSlice.of(file, found) for file, found in zip(files, scans, strict=True)}
    seen = [raw.get(part.file.path, part) for part in accepted or parts]
    drawn = draw_held_out(seen, project.held_out, runtime)
    rows = runtime.map(
        _same_rows,
        [(part, extracted[part.file.path]) for part in drawn if part.file.path in raw],
        label="Finding held-out rows",
        cost=lambda pair: pair[0].file.stamp.size,
    )
    return [part for part in drawn if part.file.path not in raw] + [part for part in rows if part.size]


def _same_rows(pair: tuple[FileSlice, FileSlice]) -> FileSlice:
    """The rows of the second part that lie on the first one's lines; all of them, where rows span lines."""
    from mixkit.corpus.formats.json_rows import is_lines

    raw, extracted = pair
    if raw.file.format.container not in ("jsonl", "json") or not is_lines(raw.file):
        return extracted
    ends = np.array([(span.start, span.stop - 1) for span in raw.spans])
    lines = np.ones_like(ends)
    for batch in read(raw.file):
        lines += (batch.start + np.flatnonzero(batch.data == ord("\n"))).searchsorted(ends)
    spans: list[Span] = []
    for batch in read(extracted.file):
        bounds = batch.rows.searchsorted(lines + np.array([0, 1]))
        spans += map(Span._make, (batch.start + batch.offsets[bounds]).tolist())
    return extracted.only(spans)
