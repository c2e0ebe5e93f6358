"""Open a file's decompressed bytes, after checking how they start, and find its lines."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from mixkit.corpus.files import SourceFile
from mixkit.corpus.formats.compression import (
    BUFFER_BYTES,
    DECODING_ERRORS,
    DECOMPRESSORS,
    HEAD_BYTES,
    INPUT_BYTES,
    Decompressed,
)
from mixkit.corpus.formats.problems import (
    MAX_DOCUMENT_BYTES,
    decoding,
    has_its_stamp,
)
from mixkit.corpus.formats.signatures import (
    check_head,
)

SNIFF_BYTES = 8192


@contextmanager
def open_stream(file: SourceFile) -> Iterator[io.BufferedReader]:
    """Open the decompressed bytes of a file that holds some form of text, from its start."""
    with decoding(file), open(file.path, "rb", io.DEFAULT_BUFFER_SIZE) as opened:
        stream = cast(io.BufferedReader, opened)
        if compression := file.format.compression:
            check_head(file, stream.peek()[:HEAD_BYTES], compression)
            stream = io.BufferedReader(Decompressed(opened, compression))
        check_head(file, stream.peek()[:HEAD_BYTES])
        yield stream


def first_bytes(file: SourceFile, most: int = SNIFF_BYTES) -> tuple[bytes, bool]:
    """Read the decompressed start of a file in four system calls, and say whether that is all of it.

    A file that fails or has changed gives no bytes: use `open_stream` to learn why.
    """
    compression, size = file.format.compression, file.stamp.size
    try:
        descriptor = os.open(file.path, os.O_RDONLY)
        try:
            stored = os.read(descriptor, min(size + 1, most + INPUT_BYTES if compression else most))
            if not has_its_stamp(file, os.fstat(descriptor)):
                return b"", False
        finally:
            os.close(descriptor)
        if not compression:
            return stored, len(stored) == size < most
        member = DECOMPRESSORS[compression]()
        return member.decompress(stored, most), len(stored) == size and member.eof and not member.unused_data
    except DECODING_ERRORS:
        return b"", False


def newlines_ahead(file: SourceFile, start: int) -> Iterator[tuple[int, bool]]:
    """Read on from `start` or before, and yield where each buffer ends and whether it holds a newline."""
    with open_stream(file) as stream:
        position = stream.seek(start) if stream.seekable() else 0
        while buffer := stream.read(BUFFER_BYTES):
            position += len(buffer)
            yield position, b"\n" in buffer


def line_start(stream: io.BufferedIOBase, position: int, reach: int = MAX_DOCUMENT_BYTES) -> int:
    """Find the start of the line that holds this byte of an uncompressed file, at most `reach` back."""
    size, first = 1 << 14, max(0, position - reach)
    while position > first:
        start = stream.seek(max(first, position - size))
        if (newline := stream.read(position - start).rfind(b"\n")) >= 0:
            return start + newline + 1
        position, size = start, BUFFER_BYTES
    return first
