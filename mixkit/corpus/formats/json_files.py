"""Read and write JSON Lines, and `.json` files of lines, one array of rows, or objects spread over lines."""

import codecs
import io
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, islice
from typing import IO, TYPE_CHECKING, Any

import msgspec
import numpy as np

from mixkit.corpus import names
from mixkit.corpus.batch import Batch, Positions, Span
from mixkit.corpus.files import ReadOptions, SourceFile
from mixkit.corpus.formats.compression import BUFFER_BYTES
from mixkit.corpus.formats.handler import FormatHandler, JoinedFiles, RowSample, Writer
from mixkit.corpus.formats.opening import first_bytes, open_stream
from mixkit.corpus.formats.strict_json import rewritten
from mixkit.corpus.names import Fields, Record, splits_of

if TYPE_CHECKING:
    from mixkit.corpus.formats.json_parser import Parser, StoredRows

_SAMPLED_ROWS = 256
_BUFFERS_FOR_A_RARE_FIELD = 64


class JsonLines(FormatHandler):
    """One object on each line."""

    name = "jsonl"
    endings: tuple[str, ...] = ("jsonl", "ndjson", "jsonlines")
    datasets_builder = "json"
    datatrove_reader: str | None = "JsonlReader"

    def _parser(self, file: SourceFile, stream: io.BufferedIOBase, on_disk: Span | None = None) -> "Parser":
        from mixkit.corpus.formats.json_parser import Parser

        return Parser(file, stream, on_disk, lines=bool(on_disk) or not self.may_be_one_value)

    def _stored_rows(self, file: SourceFile) -> Iterator["StoredRows"]:
        with open_stream(file) as stream:
            yield from self._parser(file, stream).all_rows()

    def batches(self, file: SourceFile, on_disk: Span | None, id_fields: Sequence[str]) -> Iterator[Batch]:
        with open_stream(file) as stream:
            yield from self._parser(file, stream, on_disk).batches(tuple(id_fields))

    def records(self, file: SourceFile) -> Iterator[Record]:
        return (rows.record(i) for rows in self._stored_rows(file) for i in range(len(rows)))

    def columns(self, file: SourceFile, batch: Batch, names: Fields) -> dict[str, list[Any]]:
        keys = tuple(dict.fromkeys(key for name in names for key, _ in splits_of(name)))
        with_text = any(
            f"{name}.".startswith(f"{field}.") or f"{field}.".startswith(f"{name}.")
            for name in names
            for field in file.reading.fields
        )
        found: dict[str, list[Any]] = batch.stored_rows.columns(keys, with_text)
        return found

    def places(self, batch: Batch) -> Positions:
        rows: StoredRows = batch.stored_rows
        return np.arange(len(rows)) + rows.empty.searchsorted(rows.starts)

    def join_rows(self, stored: Sequence[Any]) -> Any:
        return stored[0].followed_by(stored[1:])

    def take_rows(self, stored: Any, chosen: Positions) -> Any:
        return replace(stored, starts=stored.starts[chosen], stops=stored.stops[chosen], scattered=True)

    def sample_rows(self, file: SourceFile, named: Fields) -> Iterator[RowSample]:
        """Sample rows from all through the first megabyte."""
        unseen = set(named)
        for rows in islice(filter(len, self._stored_rows(file)), _BUFFERS_FOR_A_RARE_FIELD):
            picked = sorted({round(i * (len(rows) - 1) / (_SAMPLED_ROWS - 1)) for i in range(_SAMPLED_ROWS)})
            sample = RowSample(
                len(picked), int((rows.stops - rows.starts + 1)[picked].sum()), {}, set(), set()
            )
            for i, row in enumerate(picked):
                for name, value in names.values(rows.record(row)):
                    if name not in sample.sizes:
                        sample.sizes[name] = np.zeros(sample.rows, np.int64)
                    if value and isinstance(value, str):
                        sample.sizes[name][i] += len(value.encode(errors="surrogatepass")) + 1
                    elif isinstance(value, int):
                        sample.not_text.add(name)
            yield sample
            unseen = {field for field in unseen if sample.sizes.keys().isdisjoint(names.selectors(field))}
            if not unseen:
                return

    def rare_fields(self, file: SourceFile, absent: Fields) -> set[str]:
        found: set[str] = set()
        searched = replace(file, reading=ReadOptions(absent))
        for batch in islice(self.batches(searched, None, ()), _BUFFERS_FOR_A_RARE_FIELD):
            rows = map(batch.stored_rows.record, range(min(len(batch.rows), _SAMPLED_ROWS)))
            found.update(name for row in rows for name, text in names.leaves(row) if text and name in absent)
        return found

    def writer(self, out: IO[bytes]) -> Writer:
        return _JsonWriter(out)

    def rows_are_lines(self, file: SourceFile) -> bool:
        return True

    def seems_to_hold(self, file: SourceFile, fields: Fields) -> bool:
        head, _ = first_bytes(file)
        keys = (key for field in fields for key in field.split("."))
        return all(b'"%b":' % key.encode(errors="replace") in head for key in keys)

    def can_join(self, file: SourceFile) -> bool:
        return True

    def join(self, like: SourceFile, contents: list[bytes], id_fields: Sequence[str]) -> JoinedFiles | None:
        from mixkit.corpus.formats.json_parser import LEAD, Parser

        lines = [data.removeprefix(codecs.BOM_UTF8) for data in contents]
        batch, *more = Parser(like, io.BytesIO(b"\n".join(lines)), None, lines=True).batches(tuple(id_fields))
        starts = list(accumulate((len(data) + 1 for data in lines), initial=LEAD))
        rows = batch.stored_rows
        bounds, empty = rows.starts.searchsorted(starts), np.diff(rows.empty.searchsorted(starts))
        sizes = list(map(len, contents))
        loose = np.diff(rows.loose.searchsorted(starts)) + np.not_equal(sizes, np.diff(starts) - 1)
        return None if more else JoinedFiles(batch, bounds, empty, sizes, np.flatnonzero(loose).tolist())


class Json(JsonLines):
    """Any of the three layouts, which the start of the file tells apart."""

    name = "json"
    endings = ("json",)
    may_be_one_value = True
    datatrove_reader = None

    def rows_are_lines(self, file: SourceFile) -> bool:
        from mixkit.corpus.formats.json_kernels import LINES
        from mixkit.corpus.formats.json_parser import detect_layout

        with open_stream(file) as stream:
            return detect_layout(stream.read(BUFFER_BYTES)) == LINES


class _JsonWriter(Writer):
    """Copies whole rows of strict JSON byte for byte, rewrites the others, and keeps an array an array."""

    closing = b""

    def copy(self, batch: Batch, span: Span, fields: Fields) -> None:
        stored: StoredRows = batch.stored_rows
        for rows, cut_text in batch.rows_in(span):
            if stored.in_array:
                self.out.write(b"," if self.closing else b"[\n")
                self.closing = b"]\n"
            if cut_text is None:
                self.out.write(stored.strict(rows, fields))
            else:
                self.out.write(rewritten(stored.row(rows.start), fields, cut_text.decode()))
            self.out.write(b"\n")

    def add_texts(self, texts: Sequence[str], field: str) -> None:
        self.out.write(msgspec.json.Encoder().encode_lines({field: text} for text in texts))

    def add_rows(self, rows: Any) -> None:
        self.out.write(msgspec.json.Encoder().encode_lines(rows.to_pylist()))

    def finish(self) -> None:
        self.out.write(self.closing)
