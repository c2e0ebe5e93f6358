"""Feed a JSON file to the kernel a buffer at a time, and put what it finds wrong into words."""

import codecs
import functools
import io
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np

from mixkit.corpus.batch import Batch, Bytes, Positions, Span, Strings, without_empty
from mixkit.corpus.copying import gather
from mixkit.corpus.files import SourceFile, Unreadable
from mixkit.corpus.formats import json_kernels as kernels
from mixkit.corpus.formats.compression import BUFFER_BYTES
from mixkit.corpus.formats.json_kernels import ARRAY, LINES, NUMBER, PADDING, PLACE, POSITION, ROWS, VALUES
from mixkit.corpus.formats.opening import line_start, newlines_ahead
from mixkit.corpus.formats.problems import MAX_DOCUMENT_BYTES, misplaced_text, not_utf8, too_long, unreadable
from mixkit.corpus.formats.strict_json import Loose, LooseRows, rewritten
from mixkit.corpus.formats.utf8 import is_utf8
from mixkit.corpus.names import OTHER_FIELDS, Record, selectors, text_elsewhere

_MAX_ROWS = 1 << 16
_LONG_LINE_BYTES = 1 << 25
LEAD = 3  # ASCII bytes that `is_utf8` needs before the data
_LOOKAHEAD = 6  # an escape that is cut off is reported at its start


@dataclass(frozen=True, slots=True)
class StoredRows:
    """Rows as they are written in the file."""

    buffer: Bytes
    starts: Positions
    stops: Positions
    layout: int
    empty: Positions
    """Where the rows without text start."""
    loose: Positions
    """Where the rows that are not strict JSON start, with text or without."""
    text_strings: Positions
    """The starts and the stops of a string of each row's text, inside its quotes. Stale once `scattered`."""
    scattered: bool = False
    """Whether rows that must not be copied lie between these."""

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def in_array(self) -> bool:
        return self.layout == ARRAY

    def verbatim(self, rows: range) -> bytes | memoryview:
        """Return a run of rows as written, but with objects that were spread over lines on one each."""
        data = self.buffer.data
        if self.scattered and self.layout != VALUES:
            return (b",\n" if self.in_array else b"\n").join(self._each(slice(rows.start, rows.stop)))
        if self.layout != VALUES:
            return data[self.starts[rows[0]] : self.stops[rows[-1]]]
        return b"\n".join(bytes(data[self.starts[i] : self.stops[i]]).replace(b"\n", b" ") for i in rows)

    def strict(self, rows: range, fields: tuple[str, ...]) -> bytes | memoryview:
        """Return a run of rows as `verbatim` does, with those that are not strict JSON rewritten."""
        first, last = self.loose.searchsorted((self.starts[rows[0]], self.stops[rows[-1]]))
        if first == last:
            return self.verbatim(rows)
        loose = set(self.loose[first:last].tolist())
        return (b",\n" if self.in_array else b"\n").join(
            rewritten(self.row(i), fields) if self.starts[i] in loose else self.verbatim(range(i, i + 1))
            for i in rows
        )

    def row(self, row: int) -> memoryview:
        return self.buffer.data[self.starts[row] : self.stops[row]]

    def record(self, row: int) -> Record:
        return _decode(self.row(row))

    def _each(self, rows: slice) -> list[memoryview]:
        data = self.buffer.data
        return [data[a:b] for a, b in zip(self.starts[rows].tolist(), self.stops[rows].tolist(), strict=True)]

    def columns(self, keys: tuple[str, ...], with_text: bool) -> dict[str, list[Any]]:
        """Decode each row's values under these keys. Unless the text is wanted, it is cut out first."""
        first, last = (self.starts, self.starts) if with_text else self.text_strings
        edges = np.stack([self.starts, first, last, self.stops + 1], axis=1).reshape(-1, 2)
        data, offsets = gather(self.buffer, edges[:, 0].copy(), edges[:, 1] - edges[:, 0])
        data[offsets[2::2] - 1] = ord("\n")
        try:
            rows = _decoder(keys).decode_lines(data.data)
        except (msgspec.DecodeError, ValueError):
            records = list(map(_decode, self._each(slice(None))))
            return {key: [record.get(key) for record in records] for key in keys}
        return {key: list(map(attrgetter(f"key{i}"), rows)) for i, key in enumerate(keys)}

    def followed_by(self, others: Sequence["StoredRows"]) -> "StoredRows":
        """Join the rows of several buffers."""
        if not others:
            return self
        parts = [self, *others]
        shifts = np.cumsum([0, *(len(each.buffer) for each in parts)])
        places: dict[str, Any] = {
            name: np.concatenate(
                [getattr(each, name) + shift for each, shift in zip(parts, shifts, strict=False)]
            )
            for name in ("starts", "stops", "empty", "loose")
        }
        return replace(self, buffer=np.concatenate([each.buffer for each in parts]), scattered=True, **places)


@functools.cache
def _decoder(keys: tuple[str, ...]) -> msgspec.json.Decoder[Any]:
    names = {f"key{i}": key for i, key in enumerate(keys)}
    shape = msgspec.defstruct("Row", [(name, Any, None) for name in names], rename=names, gc=False)
    return msgspec.json.Decoder(shape)


def detect_layout(head: bytes) -> int:
    """Tell from a file's start whether it holds lines, one array, or objects spread over lines."""
    head = head.removeprefix(codecs.BOM_UTF8).lstrip()
    if head.startswith(b"["):
        return ARRAY
    first_line, _, rest = head.partition(b"\n")
    return LINES if first_line.rstrip().endswith(b"}") and rest.lstrip().startswith(b"{") else VALUES


def _lines_ending_in(file: SourceFile, stream: io.BufferedIOBase, span: Span) -> Span:
    """Find the lines that belong to a partition: those that end in it."""
    stop = span.stop if span.stop >= file.stamp.size else line_start(stream, span.stop, span.size)
    if stop == span.start < file.stamp.size:
        return Span(stop, stop)
    start = line_start(stream, span.start, MAX_DOCUMENT_BYTES)
    if 0 < start == span.start - MAX_DOCUMENT_BYTES:
        raise too_long(file, f"the line around byte {span.start:,}")
    return Span(start, stop)


def _kept_strings(strings: Strings, kept: np.typing.NDArray[np.bool_]) -> Strings:
    sizes = np.diff(strings.offsets)
    return Strings(strings.data[np.repeat(kept, sizes)], np.append(0, np.cumsum(sizes[kept])))


def _described(loose: Positions) -> LooseRows | None:
    if not loose.size:
        return None
    flags = int(np.bitwise_or.reduce(loose[kernels.ROW_FLAGS]))
    return LooseRows(loose.shape[1], int(loose[kernels.ROW_NUMBER, 0]), flags)


def _decode(row: memoryview) -> Record:
    """Decode a row. msgspec needs no copy of it, but takes no NaN, half surrogate pair or endless number."""
    try:
        record: Record = msgspec.json.decode(row)
    except msgspec.DecodeError:
        record = json.loads(
            bytes(row), parse_int=lambda digits: int(digits) if len(digits) < 4000 else digits
        )
    return record


@functools.cache
def _name_table(
    fields: tuple[str, ...], id_fields: tuple[str, ...], guessed: bool
) -> tuple[Bytes, Positions]:
    lanes = [(name, lane, True) for lane, field in enumerate(fields) for name in selectors(field)]
    lanes += [(field, lane, False) for lane, field in enumerate(id_fields, len(fields) or 1)]
    lanes += [(field[:i], -1, True) for field in fields for i, letter in enumerate(field) if letter == "."]
    spelled, names = bytearray(), []
    for name, lane, unique in lanes:
        encoded = f".{name}".encode(errors="replace")
        names.append((len(spelled), len(encoded), lane, unique, 0))
        spelled += encoded
    if guessed and OTHER_FIELDS in id_fields:
        names.append((0, 0, (len(fields) or 1) + id_fields.index(OTHER_FIELDS), False, 0))
    return np.frombuffer(spelled or bytearray(1), np.uint8), np.array(names, np.int64).reshape(-1, 5)


class Parser:
    """Reads the rows of one stream, or of the partition `on_disk` of a file of lines."""

    def __init__(
        self, file: SourceFile, stream: io.BufferedIOBase, on_disk: Span | None, lines: bool
    ) -> None:
        self.file, self.stream = file, stream
        self.left, self.offset = 1 << 62, 0
        if on_disk:
            start, stop = _lines_ending_in(file, stream, on_disk)
            self.offset = stream.seek(start)
            self.left = stop - self.offset
        self.from_start = not self.offset
        self.offset -= LEAD
        self.buffer: Bytes = np.zeros(LEAD, np.uint8)
        self.state = np.array([kernels.BEFORE, 1, LEAD, 0])
        self.stop, self.stored, self.ended = LEAD, 0, False
        self.ahead: Iterator[tuple[int, bool]] | None = None
        self.refill()
        self.has_bom = self.from_start and self.buffer[LEAD : LEAD + 3].tobytes() == codecs.BOM_UTF8
        if self.has_bom:
            self.buffer[LEAD : LEAD + 3] = ord(" ")
        self.layout = LINES if lines else detect_layout(self.buffer[LEAD : self.stop].tobytes())

    def batches(self, id_fields: tuple[str, ...]) -> Iterator[Batch]:
        """Yield the text of the rows."""
        for found, out in self.parse(self.file.reading.fields, id_fields):
            bounds = np.append(0, found[kernels.TEXT_STOP])
            kept = bounds[1:] > bounds[:-1]
            empty, loose, ids = found[:, ~kept], found[:, np.flatnonzero(found[kernels.ROW_FLAGS])], None
            if id_fields:
                id_bounds = np.append(0, found[kernels.ID_STOP])
                ids = Strings(out[-2, : id_bounds[-1]], id_bounds)
            if empty.size:
                self.check_empty_rows(empty)
                found, bounds, ids = (
                    found[:, kept],
                    without_empty(bounds, kept),
                    ids and _kept_strings(ids, kept),
                )
            stored, self.stored = self.stored, 0
            text, rows = out[0, : bounds[-1]], found[kernels.ROW_NUMBER].copy()
            counts = stored, int(self.state[NUMBER]) - 1, empty.shape[1]
            whole = self.stored_rows(found, empty, loose)
            yield Batch(text, bounds, rows, 0, False, ids, *counts, whole, _described(loose))

    def all_rows(self) -> Iterator[StoredRows]:
        """Yield every row, many at a time."""
        return (self.stored_rows(found, found[:, :0], found[:, :0]) for found, _ in self.parse((), ()))

    def parse(self, fields: tuple[str, ...], id_fields: tuple[str, ...]) -> Iterator[tuple[Positions, Bytes]]:
        """Yield the kernel's `found` and `out`, for one run of rows after another."""
        spelled, names = _name_table(fields, id_fields, self.file.reading.guessed)
        names, text_lanes = names.copy(), len(fields) or 1
        ends = np.empty(text_lanes + len(id_fields) + 2, np.int64)
        stack = np.empty((kernels.MAX_DEPTH + 1, 3), np.int64)
        more = True
        while more:
            start = int(self.state[POSITION])
            found = np.empty((8, min(_MAX_ROWS, (self.stop - start) // 2 + 1)), np.int64)
            out = np.empty(
                (len(ends), self.stop - start + found.shape[1] * len(id_fields) + PADDING), np.uint8
            )
            code, position = kernels.parse_rows(
                self.buffer,
                self.layout,
                text_lanes,
                spelled,
                names,
                out.ravel(),
                ends,
                stack,
                found,
                self.state,
                np.zeros(kernels.NOTES, np.int64),
            )
            found = found[:, : self.state[ROWS]]
            if self.has_bom and found.size:
                found[kernels.ROW_FLAGS, 0] |= Loose.BOM
                self.has_bom = False
            self.check(start, found, code, position)
            yield found, out
            more = code == kernels.DONE or self.refill()

    def stored_rows(self, found: Positions, empty: Positions, loose: Positions) -> StoredRows:
        starts, stops = found[kernels.ROW_START], found[kernels.ROW_STOP]
        return StoredRows(
            self.buffer,
            starts,
            stops,
            self.layout,
            empty[kernels.ROW_START],
            loose[kernels.ROW_START],
            found[kernels.STRING_START :],
        )

    def refill(self) -> bool:
        """Read on, behind the row that is not whole yet. False when the file is used up."""
        if self.ended:
            return False
        position = int(self.state[POSITION])
        kept = self.stop - position
        coming = self._rest_of_line(kept) if kept >= _LONG_LINE_BYTES and self.layout == LINES else 0
        if kept + coming > MAX_DOCUMENT_BYTES:
            raise too_long(self.file, self._place(int(self.state[NUMBER]), position))
        wanted = min(coming + BUFFER_BYTES if coming else max(BUFFER_BYTES, kept), self.left + 1)
        wanted = min(wanted, MAX_DOCUMENT_BYTES + BUFFER_BYTES - kept)
        buffer = np.empty(LEAD + kept + wanted + PADDING, np.uint8)
        buffer[:LEAD], buffer[LEAD : LEAD + kept] = 0, self.buffer[position : self.stop]
        self.offset += position - LEAD
        self.buffer, self.state[POSITION], self.stop = buffer, LEAD, LEAD + kept
        read = self.stream.readinto(buffer.data[self.stop : self.stop + min(wanted, self.left)])
        self.stop, self.stored, self.left = self.stop + read, self.stored + read, self.left - read
        self.ended = read < wanted
        buffer[self.stop] = 0
        return True

    def _rest_of_line(self, kept: int) -> int:
        """Count the line's unread bytes, less up to a buffer, so that one past the limit is never held."""
        here, rest = self.offset + self.stop, 0
        self.ahead = self.ahead or newlines_ahead(self.file, here)
        for position, has_newline in self.ahead:
            if (has_newline and position > here) or kept + rest > MAX_DOCUMENT_BYTES:
                break
            rest = max(0, position - here)
        return rest

    def check(self, start: int, found: Positions, code: int, position: int) -> None:
        """Raise unless the kernel stopped for want of room or of input."""
        done = int(self.state[POSITION])
        if not is_utf8(self.buffer, start, done):
            try:
                codecs.utf_8_decode(self.buffer.data[start:done])
            except UnicodeDecodeError as error:
                row = found[:, np.searchsorted(found[kernels.ROW_STOP], start + error.start)]
                place = self._place(row[kernels.ROW_NUMBER], row[kernels.ROW_START])
                raise not_utf8(self.file, place) from None
        if code == kernels.DONE or (not self.ended and position >= self.stop - _LOOKAHEAD):
            return
        if done < self.stop or (self.layout == ARRAY and self.state[PLACE] != kernels.CLOSED):
            raise self._fault(code, done, position)

    def check_empty_rows(self, found: Positions) -> None:
        if self.file.reading.guessed:
            for start, stop, number in found[:3].T.tolist():
                if name := text_elsewhere(_decode(self.buffer.data[start:stop]), self.file.reading.fields):
                    raise misplaced_text(self.file, self._place(number, start), name)

    def _place(self, number: int, position: int) -> str:
        if not self.from_start:
            return f"the line at byte {self.offset + position:,}"
        return f"{'line' if self.layout == LINES else 'record'} {number}"

    def _fault(self, code: int, start: int, position: int) -> Unreadable:
        place = self._place(int(self.state[NUMBER]), start)
        near = self.buffer[max(start, position - 20) : min(self.stop, position + 20)].tobytes()
        shown = repr(near.decode(errors="replace").strip())
        if near.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, b"{\0", b"\0{", b"[\0")):
            return not_utf8(self.file, place)
        if code == kernels.TOO_DEEP:
            cause = f"{place} is nested deeper than the limit of {kernels.MAX_DEPTH} levels."
            return unreadable(self.file, "limit", cause, "Flatten or remove it.")
        if code == kernels.DUPLICATE:
            cause = f"{place} has the key of its text twice, near {shown}."
            return unreadable(self.file, "field", cause, "Keep one of the two.")
        if position >= self.stop:
            return unreadable(self.file, "damage", f"it is cut short in {place}, after {shown}.")
        if position == start and self.layout == LINES and self.state[PLACE] == kernels.AFTER_ROW:
            cause = f"{place} is not valid JSON Lines: it goes on after its row, with {shown}."
            return unreadable(self.file, "damage", cause, "End each row with a line feed, and nothing else.")
        if code == kernels.NOT_OBJECT:
            remedy = "Write each row as {...} on a line of its own, or one array of rows in a .json file."
            return unreadable(self.file, "damage", f"{place} is not a JSON object: {shown}.", remedy)
        cause = f"{place} is not valid JSON at its byte {position - start + 1:,}, near {shown}."
        return unreadable(
            self.file, "damage", cause, "Fix or remove it. In JSON Lines, each row is one line."
        )
