"""Store some documents of one domain on disk, sorted by their random keys, until a shard takes them."""

import mmap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import xxhash
from numpy.typing import NDArray

from mixkit.arms.stream.resume import Checksums
from mixkit.corpus.batch import Bytes, Positions
from mixkit.stored import replacing

DOCUMENT = np.dtype(
    [(name, "<u8") for name in ("key", "hash")]
    + [(name, "<i8") for name in ("start", "stop", "place")]
    + [(name, "<i4") for name in ("source", "chunk", "text_bytes", "tokens")]
    + [("whole", "?")],
    align=True,
)
"""A document's random key, its hash as `clean_rows` keeps it, its span of the source, its place in the
spill's content, the numbers of its source and chunk, its sizes, and whether it is uncut."""

KEY_BITS = 32
"""How much of a key decides a document's position."""

Documents = NDArray[np.void]


@dataclass(frozen=True)
class Spill:
    """The files of one spill. They are mapped into memory, so a reader pays only for its rows."""

    path: Path
    """The file of `DOCUMENT` records."""

    @property
    def content_path(self) -> Path:
        return self.path.with_suffix(".content")

    def save(self, content: Iterable[Bytes], documents: Documents) -> Checksums:
        """Write the content and then the records, which making the content may still change."""
        of_content = _save(self.content_path, content)
        return {self.path: _save(self.path, [documents]), self.content_path: of_content}

    def documents(self) -> Documents:
        return _mapped(self.path, DOCUMENT)

    def content(self) -> Bytes:
        """Each document's text and a newline or, for a file of tokens, its ids and end-of-text token."""
        return _mapped(self.content_path, np.uint8)

    def amounts(self, in_tokens: bool) -> Positions:
        """Count each document's tokens, or else its text bytes with a row's newline."""
        return self.documents()["tokens" if in_tokens else "text_bytes"].astype(np.int64)

    def save_copies(self, copies: Positions) -> None:
        """Record how often the stream holds each document."""
        rows = np.argsort(copies, kind="stable")
        keys = (self.documents()["key"][rows] >> np.uint64(64 - KEY_BITS)).astype(np.int64)
        _save(self.path.with_suffix(".copies"), [copies[rows], rows, keys])

    def by_copies(self) -> Iterator[tuple[int, Positions, Positions]]:
        """Yield each number of copies above 0, with the rows that have it and their keys, which rise."""
        copies, rows, keys = _mapped(self.path.with_suffix(".copies"), np.int64).reshape(3, -1)
        stop = copies.searchsorted(1)
        while (first := stop) < len(copies):
            stop = copies.searchsorted(copies[first], "right")
            yield int(copies[first]), rows[first:stop], keys[first:stop]


def large_buffer(size: int) -> Bytes:
    """Allocate from Arrow's pool, which hands the next task the same pages. NumPy would fault in new ones."""
    return np.frombuffer(pa.allocate_buffer(size), np.uint8)


def _save(path: Path, arrays: Iterable[NDArray[Any]]) -> str:
    """Write a file, and give its `file_digest` without reading it back."""
    digest = xxhash.xxh3_128()
    with replacing(path, durable=False) as scratch, scratch.open("xb") as file:
        for array in arrays:
            file.write(array.data)
            digest.update(array.data)
    return digest.hexdigest()


def _mapped(path: Path, dtype: Any) -> NDArray[Any]:
    """Map a file privately: the array is then writable, and a kernel needs one signature."""
    with open(path, "rb", buffering=0) as file:
        return np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY), dtype)
