"""Load a stream's row index, which traces each document of its files to a domain and a source."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixkit.arms import Manifest
from mixkit.arms.paths import ROW_INDEX, manifest_path
from mixkit.seeds import file_digest

Numbers = NDArray[np.int32]
RowMask = NDArray[np.bool_]

_COLUMNS = ["file", "domain", "source", "text_bytes", "tokens", "whole"]


class ListedRows(NamedTuple):
    """The documents of one file. `domains` counts through the manifest's, and `sources` the index's."""

    domains: Numbers
    sources: Numbers
    text_bytes: Numbers
    tokens: Numbers
    whole: RowMask


@dataclass(frozen=True)
class RowIndex:
    """What the row index lists. It is empty for an arm that has none, and where there is a `problem`."""

    files: dict[str, ListedRows] = field(default_factory=dict)
    sources: tuple[Path, ...] = ()
    problem: str | None = None

    def from_other_sources(self, manifest: Manifest) -> dict[str, RowMask]:
        """Mark each file's rows whose source holds nothing out."""
        held = {
            os.path.realpath(held.source) for domain in manifest.domains.values() for held in domain.held_out
        }
        is_other = np.array([os.path.realpath(source) not in held for source in self.sources])
        return {name: is_other[rows.sources] for name, rows in self.files.items()}


def load_row_index(root: str, manifest: Manifest | None) -> RowIndex:
    """Load the index beside the tree `root`, if it is the one that the manifest records."""
    import pyarrow.parquet as pq

    if not (manifest and manifest.stream):
        return RowIndex()
    path = manifest_path(root, ROW_INDEX)
    if not path.is_file() or file_digest(path) != manifest.stream.index_checksum:
        state = "not the one that was built" if path.exists() else "gone"
        return RowIndex(problem=f"The row index, {path.name}, is {state}.")
    domains, sources = {name: number for number, name in enumerate(manifest.domains)}, dict[str, int]()
    parts: dict[str, list[ListedRows]] = {}
    with path.open("rb") as opened:
        index = pq.ParquetFile(opened, read_dictionary=_COLUMNS[:3])
        for number in range(index.num_row_groups):  # each lies within one file
            group = index.read_row_group(number, _COLUMNS, use_threads=False).combine_chunks()
            file, domain, source, *rest = (column.chunk(0) for column in group.columns)
            text_bytes, tokens, whole = (np.from_dlpack(each.cast("int32")).view(np.int32) for each in rest)
            rows = ListedRows(
                _numbered(domain, domains), _numbered(source, sources), text_bytes, tokens, whole > 0
            )
            parts.setdefault(file[0].as_py(), []).append(rows)
    files = {name: ListedRows(*map(np.concatenate, zip(*own, strict=True))) for name, own in parts.items()}
    return RowIndex(files, tuple(path.parent / name for name in sources))


def _numbered(column: Any, numbers: dict[str, int]) -> Numbers:
    """Give each name in a dictionary column its number. A new name gets the next."""
    own = [numbers.setdefault(name, len(numbers)) for name in column.dictionary.to_pylist()]
    return np.array(own, np.int32).take(np.from_dlpack(column.indices).astype(int))
