"""Draw the held-out text of a converted arm, which reads its sources otherwise than the trainer would."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from mixkit.arms.select.slices import FileSlice
from mixkit.config import Trainer
from mixkit.corpus import ReadOptions, refuse, rows_on_lines, scan
from mixkit.runtime import Runtime


def draw_as_unconverted(
    slices: Sequence[FileSlice],
    trainer: Trainer,
    draw: Callable[[Sequence[FileSlice]], list[FileSlice]],
    runtime: Runtime,
) -> list[FileSlice]:
    """Draw the rows that an unconverted arm holds out: from what the trainer accepts, as it reads that."""
    accepted = [each for each in slices if each.file.is_accepted(trainer)]
    extracted = {each.file.path: each for each in accepted if each.file.format.is_read_raw(trainer)}
    files = [replace(each.file, reading=ReadOptions(raw=True)) for each in extracted.values()]
    scans = scan(files, runtime)
    refuse(found.error for found in scans)
    raw = {file.path: FileSlice.whole(file, found) for file, found in zip(files, scans, strict=True)}
    seen = [raw.get(each.file.path, each) for each in accepted or slices]
    drawn = draw(seen)
    rows = runtime.map(
        _same_rows,
        [(each, extracted[each.file.path]) for each in drawn if each.file.path in raw],
        label="Finding held-out rows",
        cost=lambda pair: pair[0].file.stamp.size,
    )
    return [each for each in drawn if each.file.path not in raw] + [each for each in rows if each.size]


def _same_rows(pair: tuple[FileSlice, FileSlice]) -> FileSlice:
    """Find the second slice's rows that lie on the first one's lines; all of them, where rows span lines."""
    raw, extracted = pair
    spans = rows_on_lines(extracted.file, raw.spans)
    return extracted if spans is None else extracted.only(spans)
