"""Plain files: one document each, whose bytes are never decoded."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from mixkit.corpus.batch import Block, Span, one_document
from mixkit.corpus.files import SourceFile
from mixkit.corpus.formats.streams import BLOCK_BYTES, line_start, open_stream

LINE_BYTES = 1 << 24
"""A longer line counts as broken, at a space if it has one."""

_FASTA_HEADER = re.compile(rb">(?<=\n>)[^\n]*\n?")


def blocks(file: SourceFile, part: Span | None = None) -> Iterator[Block]:
    """`part` is a range of an uncompressed file's bytes."""
    left = part.size if part else float("inf")
    before = b"\n"
    with open_stream(file) as stream:
        if part:
            stream.seek(part.start)
        while left:
            text = np.empty(int(min(left, BLOCK_BYTES)), np.uint8)
            stored = stream.readinto(text.data)
            if not stored:
                return
            left, text = left - stored, text[:stored]
            if not file.reading.fasta_headers:
                kept, before = _without_headers(before, text.tobytes())
                text = np.frombuffer(kept, np.uint8)
            yield Block(one_document(text), stored)


def _without_headers(before: bytes, text: bytes) -> tuple[bytearray, bytes]:
    """`before` stands for the line that `text` continues. The same is returned for the text that follows."""
    joined = before + text
    last_line = joined[joined.rfind(b"\n") :][:2]
    return bytearray(_FASTA_HEADER.sub(b"", joined)[1:]), last_line if last_line in (b"\n", b"\n>") else b" "


def starts_character(byte: int) -> bool:
    return byte & 0xC0 != 0x80


def seek_line(file: SourceFile, offset: int) -> int:
    """The start of the line that holds this byte of an uncompressed file."""
    with open_stream(file) as stream:
        start = stream.seek(line_start(stream, offset, LINE_BYTES))
        if start != offset - LINE_BYTES:
            return start
        return start + next((i for i, byte in enumerate(stream.read(4)) if starts_character(byte)), 0)


def whole_lines(source: Iterable[Block]) -> Iterator[Block]:
    """The same text in blocks that end where lines do."""
    held = bytearray()
    for block in source:
        searched = len(held)
        held += block.batch.data.data
        cut = held.rfind(b"\n", searched) + 1
        if not cut and len(held) > 2 * LINE_BYTES:
            ends = (i for i in range(len(held) - 1, len(held) - 5, -1) if starts_character(held[i]))
            cut = held.rfind(b" ") + 1 or next(ends, len(held))
        if cut:
            lines, held = held, held[cut:]
            yield Block(one_document(np.frombuffer(lines, np.uint8, cut)))
    yield Block(one_document(np.frombuffer(held, np.uint8)))
