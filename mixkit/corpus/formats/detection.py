"""What a file's name says about how it is stored, and whether a trainer takes it."""

import functools
from dataclasses import dataclass
from typing import Literal

from mixkit.config import Trainer

Container = Literal["text", "jsonl", "json", "parquet", "arrow", "csv", "tsv"]
Compression = Literal["", "gz", "zst", "bz2", "xz"]

_COMPRESSIONS: dict[str, Compression] = {
    "gz": "gz", "gzip": "gz", "bgz": "gz", "zst": "zst", "zstd": "zst", "bz2": "bz2", "xz": "xz",
}  # fmt: skip
_ROWS: dict[str, Container] = {
    "jsonl": "jsonl", "ndjson": "jsonl", "jsonlines": "jsonl", "json": "json", "csv": "csv", "tsv": "tsv",
    "parquet": "parquet", "parq": "parquet", "pq": "parquet", "arrow": "arrow", "feather": "arrow",
}  # fmt: skip
_TEXT = """
    txt text md markdown rst tex org adoc html htm xml css fa fasta fna faa ffn py pyi go c h cc cpp hpp cs
    rs java kt scala js jsx tsx rb php pl lua r jl hs ml swift sh sql lean mm yaml yml toml
"""
_KNOWN = frozenset((*_TEXT.split(), *_ROWS))


@dataclass(frozen=True, slots=True)
class Format:
    container: Container
    compression: Compression = ""
    known: bool = True
    """False where the name says nothing, and only the content can show that the file is plain text."""

    @property
    def name(self) -> str:
        return "txt" if self.is_plain else self.container

    @property
    def family(self) -> str:
        return self.container.replace("jsonl", "json")

    @property
    def is_plain(self) -> bool:
        return self.container == "text"

    @property
    def may_be_one_value(self) -> bool:
        return self.container == "json"

    @property
    def datasets_builder(self) -> str | None:
        return None if self.container == "tsv" else self.family

    @property
    def datatrove_reader(self) -> str | None:
        return {"jsonl": "JsonlReader", "parquet": "ParquetReader"}.get(self.container)

    def is_read_raw(self, trainer: Trainer) -> bool:
        return self.container in trainer.raw

    @property
    def extension(self) -> str:
        """The usual ending for such a file: `.txt`, `.jsonl.gz`, `.parquet`."""
        ending = ".txt" if self.container == "text" else f".{self.container}"
        return f"{ending}.{self.compression}" if self.compression else ending


def format_of(name: str) -> Format:
    """The format that a name or path stands for. A link's own name counts, not its target's."""
    stem, dot, last = name.rpartition("/")[2].lower().rpartition(".")
    if dot and last in _COMPRESSIONS:
        _, dot, inner = stem.rpartition(".")
        return _format(inner if dot else "", _COMPRESSIONS[last])
    return _format(last if dot else "", "")


@functools.lru_cache
def _format(extension: str, compression: Compression) -> Format:
    container = _ROWS.get(extension, "text")
    if container in ("parquet", "arrow"):
        compression = ""  # pandas writes `.parquet.gzip` for pages that are compressed inside the file
    return Format(container, compression, extension in _KNOWN)


def accepts(trainer: Trainer, name: str) -> bool:
    """Whether the trainer reads a file of this name. Listed extensions match in their exact case."""
    return name.endswith(trainer.extensions) if trainer.extensions else format_of(name).known
