"""Make large corpora by shuffling the lines of a real one, so that no two files are equal."""

import io
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from isal import igzip

from mixkit.config import Domain, Trainer
from mixkit.corpus import list_domains, read
from mixkit.runtime import Runtime

_LINES_PER_DOCUMENT = 80
_FILES_PER_FOLDER = 5000


class Shuffler:
    def __init__(self, corpus: Path, state: Path) -> None:
        domains = {folder.name: Domain((str(folder),)) for folder in sorted(corpus.iterdir())}
        with Runtime(state) as runtime:
            listings = list_domains(domains, Trainer(), runtime).values()
        text = np.concatenate(
            [batch.data.copy() for listing in listings for file in listing.files for batch in read(file)]
        )
        self._lines = _strings(np.append(0, np.flatnonzero(text == 10) + 1), pa.py_buffer(text))
        self._line_bytes = len(text) / len(self._lines)
        self._random = np.random.default_rng(0)

    def documents(self, count: int, lines_each: int) -> pa.Array:
        lines = self._lines.take(self._random.integers(len(self._lines), size=count * lines_each))
        _, offsets, data = lines.buffers()
        return _strings(np.frombuffer(offsets, np.int64)[: len(lines) + 1 : lines_each].copy(), data)

    def write_small(self, folder: Path, files: int, file_bytes: int) -> None:
        for first in range(0, files, _FILES_PER_FOLDER):
            (part := folder / f"{first:07}").mkdir(parents=True)
            texts = self.documents(
                min(_FILES_PER_FOLDER, files - first), round(file_bytes / self._line_bytes)
            )
            for number, text in enumerate(texts.cast(pa.large_binary()).to_pylist(), first):
                (part / f"{number:07}.txt").write_bytes(text)

    def write_rows(self, folder: Path, extension: str, files: int, file_bytes: int) -> None:
        folder.mkdir(parents=True)
        rows = round(file_bytes / self._line_bytes / _LINES_PER_DOCUMENT)
        for number in range(files):
            ids = [f"{folder.name}/{number}/{row}" for row in range(rows)]
            table = pa.table({"id": ids, "text": self.documents(rows, _LINES_PER_DOCUMENT)})
            path = folder / f"{number:05}{extension}"
            if extension == ".parquet":
                pq.write_table(table, path, row_group_size=2000)
                continue
            pl.DataFrame(table).write_ndjson(lines := io.BytesIO())
            with (
                igzip.open(path, "wb", 1) if extension.endswith(".gz") else pa.output_stream(str(path)) as out
            ):
                out.write(lines.getbuffer())


def _strings(offsets: np.ndarray, data: pa.Buffer) -> pa.Array:
    return pa.LargeStringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), data)
