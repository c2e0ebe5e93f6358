"""Read some rows of a file as if they were all of it.

Text offsets count only those rows, so the layers above see a smaller file. Row numbers stay the file's own.
"""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import IO, Any, NamedTuple

import numpy as np
import xxhash
from numpy.typing import NDArray

from mixkit.corpus.batch import Batch, Positions, Span, Strings
from mixkit.corpus.files import SourceFile
from mixkit.corpus.formats.compression import zstd
from mixkit.corpus.formats.handler import FormatHandler, RowSample, Writer
from mixkit.corpus.formats.problems import changed
from mixkit.corpus.names import Fields, Record
from mixkit.runtime.shared_reads import shared

Codes = NDArray[np.uint16]

_READERS_A_BATCH = 2
_MOST_BATCHES = 16


def pack_codes(codes: Codes) -> bytes:
    """Compress the number of each row's label, which takes under a byte a row."""
    return zstd.compress(codes.astype("<u2").tobytes(), 1)


@functools.lru_cache(maxsize=8)
def _unpack(packed: bytes) -> Codes:
    return np.frombuffer(zstd.decompress(packed), "<u2")


class SelectedPartition(NamedTuple):
    """The selected rows of one partition, or of a whole file that has none."""

    on_disk: Span | None
    rows: int
    packed: bytes
    """The number of each row's label, or 0 for a row that is left out. All the labels share one copy."""
    code: int
    """The number that is selected, or -1 where no row has the label."""

    @property
    def mask(self) -> NDArray[np.bool_]:
        found: NDArray[np.bool_] = _unpack(self.packed) == self.code
        return found


@dataclass(frozen=True)
class RowSelection:
    """The rows of a file that belong to one domain."""

    partitions: tuple[SelectedPartition, ...]
    share: float
    """Of the file's text."""

    @cached_property
    def key(self) -> str:
        return xxhash.xxh3_64_hexdigest(
            str([(_digest(each.packed), each.code) for each in self.partitions]).encode()
        )

    def __repr__(self) -> str:
        return f"RowSelection({self.key})"


@functools.lru_cache(maxsize=256)
def _digest(packed: bytes) -> int:
    return xxhash.xxh3_64_intdigest(packed)


class _BatchStrings:
    """The strings of several batches, from which each label takes its own."""

    def __init__(self, batches: Sequence[Strings]) -> None:
        self.data = [each.data.data for each in batches]
        self.owners = np.repeat(np.arange(len(batches)), [len(each.offsets) - 1 for each in batches])
        self.starts = np.concatenate([each.offsets[:-1] for each in batches])
        self.stops = np.concatenate([each.offsets[1:] for each in batches])

    def take(self, chosen: Positions) -> Strings:
        starts, stops, data = self.starts[chosen], self.stops[chosen], self.data
        places = zip(self.owners[chosen].tolist(), starts.tolist(), stops.tolist(), strict=True)
        text = bytearray().join([data[owner][start:stop] for owner, start, stop in places])
        return Strings(np.frombuffer(text, np.uint8), np.append(0, np.cumsum(stops - starts)))


class _BatchGroup:
    """A few batches, so that each of many labels still gets a batch of a useful size."""

    def __init__(self, batches: Sequence[Batch], handler: FormatHandler, to_copy: bool) -> None:
        self.handler, self.rows = handler, np.concatenate([each.rows for each in batches])
        self.text = _BatchStrings([Strings(each.data, each.offsets) for each in batches])
        self.ids = _BatchStrings(ids) if (ids := [each.ids for each in batches if each.ids]) else None
        self.stored = [each.stored_rows for each in batches] if to_copy else []

    @cached_property
    def _joined(self) -> Any:
        return self.handler.join_rows(self.stored)

    def take(self, chosen: Positions, passed: int) -> Batch:
        data, offsets = self.text.take(chosen)
        rows, ids = self.rows[chosen] + passed, self.ids.take(chosen) if self.ids else None
        stored = self.handler.take_rows(self._joined, chosen) if self.stored else None
        return Batch(data, offsets, rows, 0, False, ids, len(data), int(rows[-1]), 0, stored)


def _batch_groups(
    file: SourceFile, on_disk: Span | None, id_fields: Sequence[str], to_copy: bool, readers: int
) -> Iterator[_BatchGroup]:
    handler = file.handler
    batches = handler.batches_to_copy(file, on_disk) if to_copy else handler.batches(file, on_disk, id_fields)
    with_text = (
        batch if to_copy else replace(batch, stored_rows=None) for batch in batches if len(batch.rows)
    )
    while some := list(islice(with_text, min(max(readers // _READERS_A_BATCH, 1), _MOST_BATCHES))):
        yield _BatchGroup(some, handler, to_copy)


class SelectedRows(FormatHandler):
    """Stands in for the format's handler in a file that has a `RowSelection`.

    Reading starts only where a partition does. The tasks of one `group` in `Runtime.map` decode it once.
    """

    name, endings = "selected rows", ()

    def __init__(self, inner: FormatHandler) -> None:
        self.inner, self.holds_tokens = inner, inner.holds_tokens

    def batches(self, file: SourceFile, on_disk: Span | None, id_fields: Sequence[str]) -> Iterator[Batch]:
        return self._batches(file, on_disk, tuple(id_fields), False)

    def batches_to_copy(self, file: SourceFile, on_disk: Span | None) -> Iterator[Batch]:
        return self._batches(file, on_disk, (), True)

    def _batches(
        self, file: SourceFile, on_disk: Span | None, id_fields: Fields, to_copy: bool
    ) -> Iterator[Batch]:
        assert file.rows
        whole, passed = file.whole, 0
        for partition in file.rows.partitions:
            start = partition.on_disk.start if partition.on_disk else 0
            if on_disk and not on_disk.start <= start < on_disk.stop:
                continue
            key = (file.path, start, str(file.reading), id_fields, to_copy)
            read = functools.partial(_batch_groups, whole, partition.on_disk, id_fields, to_copy)
            for group in shared(key, read) if partition.code > 0 else ():
                if group.rows[-1] > partition.rows:
                    raise changed(file)
                if len(chosen := np.flatnonzero(_unpack(partition.packed)[group.rows - 1] == partition.code)):
                    yield group.take(chosen, passed)
            passed += partition.rows
        yield Batch(np.zeros(0, np.uint8), np.zeros(1, np.int64), np.zeros(0, np.int64), rows_read=passed)

    def records(self, file: SourceFile) -> Iterator[Record]:
        raise TypeError("records are read from whole files")

    def sample_rows(self, file: SourceFile, named: Fields) -> Iterator[RowSample]:
        return self.inner.sample_rows(file.whole, named)

    def writer(self, out: IO[bytes]) -> Writer:
        return self.inner.writer(out)

    def other_inputs(self, file: SourceFile) -> str | None:
        beside = self.inner.other_inputs(file.whole)
        return f"{beside} {file.rows}" if beside is not None else None

    def rows_are_lines(self, file: SourceFile) -> bool:
        return self.inner.rows_are_lines(file.whole)

    def can_seek(self, file: SourceFile) -> bool:
        return bool(file.rows and len(file.rows.partitions) > 1)
