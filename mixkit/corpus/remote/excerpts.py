"""Write a small file in an object's own format from a range of it, so that a sample costs little."""

import io
import json
from pathlib import Path
from typing import IO, Any, cast

import xxhash

from mixkit.corpus.files import Format
from mixkit.corpus.formats.compression import Decompressed, compressing
from mixkit.corpus.formats.registry import format_of
from mixkit.errors import MixkitError
from mixkit.remote import RemoteObject, Services

_STEP_BYTES = 1 << 12
_PAGE_BYTES = 1 << 16
_BATCH_ROWS = 32
_LONGER = 8
_LEAST_BYTES = 1 << 16
_LEAST_PARQUET_BYTES = 1 << 20  # it is read a page at a time


def excerpt_size(named: Format, size: int, wanted: int) -> int:
    """Say how much to take of a file, or 0 where it cannot be cut, or costs little more whole."""
    if named.container == "parquet":
        wanted = max(wanted, 2 * _LEAST_BYTES)
        return wanted if size > max(2 * wanted, _LEAST_PARQUET_BYTES) else 0
    wanted, has_lines = max(wanted, _LEAST_BYTES), named.known and (named.is_plain or named.family == "json")
    return wanted if has_lines and size > max(2 * wanted, 4 * _LEAST_BYTES) else 0


def write_excerpt(services: Services, source: RemoteObject, size: int, path: Path) -> float | None:
    """Write about `size` of an object's bytes, and give the fraction of it that they are.

    None where that fails. The whole file then serves, or shows what is wrong with it.
    """
    named = format_of(source.url)
    place = xxhash.xxh3_64_intdigest(source.url.rpartition("/")[2].encode()) / 2**64
    with path.open("wb") as out:
        try:
            if named.container == "parquet":
                return _rows(_Ranges(services, source, 0), place, size, out)
            while 2 * size < source.size:
                if fraction := _lines(_Ranges(services, source, size), named, place, size, out):
                    return fraction
                size *= _LONGER
            return None
        except MixkitError:
            raise
        except Exception as error:  # each decoder has its own
            if isinstance(error, OSError) and error.errno:
                raise
            return None


class _Ranges(io.RawIOBase):
    """An object as a file that can seek. It reads `ahead` bytes at first, and then a quarter of that."""

    def __init__(self, services: Services, source: RemoteObject, ahead: int) -> None:
        self.services, self.source, self.ahead, self.most = services, source, ahead, source.size
        self.at, self.start, self.held = 0, 0, bytearray()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.at = offset + (0, self.at, self.source.size)[whence]
        return self.at

    def readinto(self, target: Any) -> int:
        if (stop := min(self.at + min(len(target), self.most), self.source.size)) <= self.at:
            return 0
        if not self.start <= self.at < stop <= self.start + len(self.held):
            end = min(max(stop, self.at + self.ahead), self.source.size)
            self.ahead = self.ahead // 4 if not self.held else self.ahead
            self.start, self.held = self.at, bytearray()
            self.services.read(self.source, self.at, end, self.held.extend)
        size, self.at = stop - self.at, stop
        target[:size] = self.held[stop - size - self.start : stop - self.start]
        return size


def _lines(file: _Ranges, named: Format, place: float, size: int, out: IO[bytes]) -> float | None:
    """Take whole lines: from the start of a compressed file, and from `place` in any other.

    Gives None if the lines are too long for that size.
    """
    if named.compression:
        file.most = _STEP_BYTES  # so that its position says how much has been decoded
        stream, text, start = Decompressed(cast(IO[bytes], file), named.compression), bytearray(), 0
        while not (stream.wants_input and file.at >= 0.8 * size) and (more := stream.next_bytes()):
            text += more
    else:
        start = file.seek(int(place * (file.source.size - size)))
        text = bytearray(file.read(size) or b"")
    lines = text[text.find(b"\n") + 1 if start else 0 : text.rfind(b"\n") + 1]
    if 2 * len(lines) < len(text):
        return None
    ends = lines[: lines.find(b"\n")], lines.rstrip().rpartition(b"\n")[2]
    if not named.is_plain and not all(isinstance(json.loads(line), dict) for line in ends):
        raise ValueError("its rows are not lines")
    with compressing(out, named.compression) as stream_out:
        stream_out.write(lines)
    return (file.at - start) / file.source.size * len(lines) / len(text)


def _rows(file: _Ranges, place: float, size: int, out: IO[bytes]) -> float | None:
    """Take row groups from `place` on, and of a large one only its first pages."""
    import pyarrow.parquet as pq

    table = pq.ParquetFile(file, buffer_size=_PAGE_BYTES, pre_buffer=False)
    groups = [table.metadata.row_group(number).total_byte_size for number in range(table.num_row_groups)]
    wanted, taken = size / file.source.size * sum(groups), 0
    with pq.ParquetWriter(out, table.schema_arrow) as writer:
        for number in range(len(groups)):
            number, read = (number + int(place * len(groups))) % len(groups), 0
            for batch in table.iter_batches(_BATCH_ROWS, [number], use_threads=False):
                writer.write_batch(batch)
                read += batch.nbytes
                if groups[number] > 2 * wanted and wanted <= taken + read < groups[number]:
                    return float((taken + read) / sum(groups))
            if (taken := taken + groups[number]) >= wanted:
                break
    return float(taken / sum(groups))
