"""Read the text that extractors write between headers: Common Crawl's WET files, and WikiExtractor's."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from mixkit.corpus.batch import Batch, Span, joined, no_ids
from mixkit.corpus.files import SourceFile
from mixkit.corpus.formats.compression import BUFFER_BYTES
from mixkit.corpus.formats.handler import TextRowsHandler
from mixkit.corpus.formats.opening import open_stream
from mixkit.corpus.formats.problems import MAX_DOCUMENT_BYTES, too_long, unreadable

_RAW_RECORDS = {"response": "raw pages", "resource": "raw pages", "metadata": "metadata"}
_DOCUMENT_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*<doc [^\n]*>\r?(?=\n)")
_DOCUMENT_END = re.compile(rb"\n</doc>(?:\r?\n|\Z)")


def _batches(texts: Iterator[tuple[bytes, int]], id_fields: Sequence[str]) -> Iterator[Batch]:
    """Gather texts, each given with the decompressed bytes up to its end."""
    rows = passed = 0
    while True:
        taken, reached = list[bytes](), passed
        for text, reached in texts:
            taken.append(text if text.isascii() else text.decode(errors="replace").encode())
            if reached - passed >= BUFFER_BYTES:
                break
        if not taken:
            return
        data, offsets = joined([text + b"\n" for text in taken if text])
        numbers = np.flatnonzero(list(map(len, taken))) + rows + 1
        rows, stored, passed = rows + len(taken), reached - passed, reached
        ids = no_ids(len(numbers), len(id_fields))
        yield Batch(data, offsets, numbers, 0, False, ids, stored, rows, len(taken) - len(numbers))


class Wet(TextRowsHandler):
    """WARC records of the type `conversion`. Raw pages are refused."""

    name = "wet"
    endings = ("wet", "warc", "wat")
    read_cost = 20

    def batches(self, file: SourceFile, on_disk: Span | None, id_fields: Sequence[str]) -> Iterator[Batch]:
        return _batches(self._texts(file), id_fields)

    def _texts(self, file: SourceFile) -> Iterator[tuple[bytes, int]]:
        from warcio.exceptions import ArchiveLoadFailed  # type: ignore[import-untyped, unused-ignore]
        from warcio.recordloader import ArcWarcRecordLoader  # type: ignore[import-untyped, unused-ignore]

        loader, number, reached, has_text, other = ArcWarcRecordLoader(arc2warc=False), 0, 0, False, ""
        with open_stream(file) as stream:
            while line := stream.readline(BUFFER_BYTES):
                if not line.strip():
                    continue
                number += 1
                try:
                    record = loader.parse_record_stream(stream, line, "warc", no_record_parse=True)
                except (ArchiveLoadFailed, AttributeError) as error:  # the second, for a page without a URL
                    raise unreadable(file, "damage", f"record {number} has no WARC header.") from error
                if (record.length or 0) > MAX_DOCUMENT_BYTES:
                    raise too_long(file, f"record {number}")
                text = record.raw_stream.read(record.length or 0)
                if len(text) != record.length or stream.readline(2) not in (b"\r\n", b"\n"):
                    raise unreadable(file, "damage", f"record {number} is cut short, or has a wrong length.")
                reached += record.rec_headers.total_len + len(text)
                if record.rec_type == "conversion":
                    has_text = True
                    yield text.removesuffix(b"\n"), reached
                other = other or _RAW_RECORDS.get(record.rec_type, "")
                if other and not has_text and reached > BUFFER_BYTES:
                    break
        if other and not has_text:
            remedy = (
                "Extract the text first, as datatrove does with WarcReader and Trafilatura, or download the "
                "crawl's WET files."
            )
            raise unreadable(file, "format", f"it is a WARC file of {other}, not of their text.", remedy)


class WikiExtractor(TextRowsHandler):
    """Articles between a line `<doc ...>` and a line `</doc>`."""

    name = "wikiextractor"
    endings = ("wikiextractor",)
    read_cost = 5

    def batches(self, file: SourceFile, on_disk: Span | None, id_fields: Sequence[str]) -> Iterator[Batch]:
        return _batches(self._texts(file), id_fields)

    def _texts(self, file: SourceFile) -> Iterator[tuple[bytes, int]]:
        number = passed = 0
        with open_stream(file) as stream:
            held = b""
            while more := stream.read(max(BUFFER_BYTES, len(held))):
                held, at = held + more + stream.readline(BUFFER_BYTES), 0
                for end in _DOCUMENT_END.finditer(held):
                    number += 1
                    start = _DOCUMENT_START.match(held, at)
                    text = held[start.end() : end.start()] if start else b""
                    if not start or b'\n<doc id="' in text:
                        cause = f"article {number} does not stand between <doc ...> and </doc>."
                        raise unreadable(file, "damage", cause)
                    at = end.end()
                    yield text.strip(), passed + at
                held, passed = held[at:], passed + at
                if len(held) > MAX_DOCUMENT_BYTES:
                    raise too_long(file, f"article {number + 1}")
        if held.strip():
            raise unreadable(file, "damage", f"it is cut short in article {number + 1}, which has no </doc>.")
