"""Store some documents of one domain on disk, sorted by their random keys, until a shard takes them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mixkit.corpus.batch import Positions
from mixkit.stored import replacing

DOCUMENT = np.dtype([("key", "<u8"), ("source", "<i4"), ("chunk", "<i4"), ("start", "<i8"), ("stop", "<i8")])
"""A document's random key, the numbers of its source file and its chunk, and its span of the source."""

Documents = NDArray[np.void]


@dataclass(frozen=True)
class Spill:
    """The files of one spill. They are mapped into memory, so a reader pays only for its rows."""

    path: Path
    """The Arrow file with the columns `document` and `text`."""

    @property
    def tokens_path(self) -> Path:
        return self.path.with_suffix(".tokens")

    @property
    def copies_path(self) -> Path:
        return self.path.with_suffix(".copies")

    def documents(self) -> Documents:
        column = _read(self.path)["document"]
        return np.frombuffer(column.buffers()[1], DOCUMENT, len(column))

    def text(self) -> Any:
        return _read(self.path)["text"]

    def tokens(self) -> Any:
        """Each document's ids as bytes, with its end-of-text token."""
        return _read(self.tokens_path)["tokens"]

    def amounts(self, token_bytes: int | None) -> Positions:
        """Count each document's tokens, given their width, or else its text bytes with a row's newline."""
        return sizes_of(self.tokens()) // token_bytes if token_bytes else sizes_of(self.text()) + 1

    def copies(self) -> NDArray[np.uint32]:
        """How often the stream holds each document."""
        return np.memmap(self.copies_path, np.uint32, "r").view(np.ndarray)


def save_documents(path: Path, documents: Documents, text: Any) -> None:
    fixed = pa.Array.from_buffers(
        pa.binary(DOCUMENT.itemsize), len(documents), [None, pa.py_buffer(documents)]
    )
    save_columns(path, document=fixed, text=text)


def save_columns(path: Path, **columns: Any) -> None:
    batch = pa.record_batch(list(columns.values()), list(columns))
    with (
        replacing(path, durable=False) as scratch,
        scratch.open("wb") as file,
        pa.ipc.new_file(file, batch.schema) as writer,
    ):
        writer.write_batch(batch)


def _read(path: Path) -> Any:
    return pa.ipc.open_file(pa.py_buffer(np.memmap(path, np.uint8, "r"))).get_batch(0)


# `pa.array` and `to_numpy` import pandas, which is slow, so these go through buffers.


def strings(data: Any, offsets: Positions, kind: Any) -> Any:
    """View a buffer as an Arrow array of a `large_string` or `large_binary` kind."""
    return pa.Array.from_buffers(kind, len(offsets) - 1, [None, pa.py_buffer(offsets), pa.py_buffer(data)])


def sizes_of(array: Any) -> Positions:
    offsets: Positions = np.frombuffer(array.buffers()[1], np.int64, len(array) + 1, 8 * array.offset)
    return offsets[1:] - offsets[:-1]


def take(array: Any, rows: NDArray[np.integer]) -> Any:
    indices = np.ascontiguousarray(rows, np.int64)
    return array.take(pa.Array.from_buffers(pa.int64(), len(indices), [None, pa.py_buffer(indices)]))
