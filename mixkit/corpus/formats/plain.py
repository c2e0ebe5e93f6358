"""Read and write plain files: one document each, whose bytes are never decoded."""

import re
from collections.abc import Iterator, Sequence
from typing import IO

import numpy as np

from mixkit.corpus.batch import Batch, Span, plain_batch
from mixkit.corpus.files import SourceFile
from mixkit.corpus.formats.compression import BUFFER_BYTES
from mixkit.corpus.formats.handler import FormatHandler, JoinedFiles, RowSample, Writer
from mixkit.corpus.formats.opening import line_start, open_stream
from mixkit.corpus.names import Fields, Record

LINE_BYTES = 1 << 24
"""A longer line counts as broken, at a space if it has one."""

_FASTA_HEADER = re.compile(rb">(?<=\n>)[^\n]*\n?")
_ENDINGS = """
    txt text md markdown rst tex org adoc html htm xml css fa fasta fna faa ffn py pyi go c h cc cpp hpp cs
    rs java kt scala js jsx tsx rb php pl lua r jl hs ml swift sh sql lean mm yaml yml toml
"""


class Plain(FormatHandler):
    """Text, markup, source code and FASTA."""

    name = datasets_builder = "text"
    endings = tuple(_ENDINGS.split())
    is_plain = True

    def batches(self, file: SourceFile, on_disk: Span | None, id_fields: Sequence[str]) -> Iterator[Batch]:
        left, before = on_disk.size if on_disk else float("inf"), b"\n"
        with open_stream(file) as stream:
            if on_disk:
                stream.seek(on_disk.start)
            while left:
                text = np.empty(int(min(left, BUFFER_BYTES)), np.uint8)
                if not (stored := stream.readinto(text.data)):
                    return
                left, text = left - stored, text[:stored]
                if not file.reading.fasta_headers:
                    kept, before = _without_headers(before, text.tobytes())
                    text = np.frombuffer(kept, np.uint8)
                yield plain_batch(text, stored=stored)

    def batches_to_copy(self, file: SourceFile, on_disk: Span | None) -> Iterator[Batch]:
        """Read batches that end where lines do."""
        held = bytearray()
        for batch in self.batches(file, on_disk, ()):
            searched = len(held)
            held += batch.data.data
            cut = held.rfind(b"\n", searched) + 1
            if not cut and len(held) > 2 * LINE_BYTES:
                ends = (i for i in range(len(held) - 1, len(held) - 5, -1) if starts_character(held[i]))
                cut = held.rfind(b" ") + 1 or next(ends, len(held))
            if cut:
                lines, held = held, held[cut:]
                yield plain_batch(np.frombuffer(lines, np.uint8, cut))
        yield plain_batch(np.frombuffer(held, np.uint8))

    def records(self, file: SourceFile) -> Iterator[Record]:
        with open_stream(file) as stream:
            text = stream.read().decode(errors="replace")
        yield {"text": text}

    def sample_rows(self, file: SourceFile, named: Fields) -> Iterator[RowSample]:
        return iter(())

    def writer(self, out: IO[bytes]) -> Writer:
        return _PlainWriter(out)

    def can_join(self, file: SourceFile) -> bool:
        return file.reading.fasta_headers

    def join(self, like: SourceFile, contents: list[bytes], id_fields: Sequence[str]) -> JoinedFiles:
        sizes = list(map(len, contents))
        offsets, text = np.cumsum([0, *sizes]), np.frombuffer(bytearray().join(contents), np.uint8)
        batch = plain_batch(text, np.unique(offsets), len(id_fields))
        return JoinedFiles(batch, batch.offsets.searchsorted(offsets), np.zeros(len(sizes), np.int64), sizes)


class _PlainWriter(Writer):
    """Writes text as it is, whatever format it was read from."""

    def copy(self, batch: Batch, span: Span, fields: Fields) -> None:
        self.out.write(batch.data.data[span.start : span.stop])

    def add_texts(self, texts: Sequence[str], field: str) -> None:
        self.out.writelines(f"{text}\n".encode() for text in texts)


def _without_headers(before: bytes, text: bytes) -> tuple[bytearray, bytes]:
    """Drop FASTA headers. `before` stands for the line that `text` continues, and the next is returned."""
    joined = before + text
    last_line = joined[joined.rfind(b"\n") :][:2]
    return bytearray(_FASTA_HEADER.sub(b"", joined)[1:]), last_line if last_line in (b"\n", b"\n>") else b" "


def starts_character(byte: int) -> bool:
    """Say whether a byte of UTF-8 is the first of a character."""
    return byte & 0xC0 != 0x80


def seek_line(file: SourceFile, offset: int) -> int:
    """Find the start of the line that holds this byte of an uncompressed file."""
    with open_stream(file) as stream:
        start = stream.seek(line_start(stream, offset, LINE_BYTES))
        if start != offset - LINE_BYTES:
            return start
        return start + next((i for i, byte in enumerate(stream.read(4)) if starts_character(byte)), 0)
