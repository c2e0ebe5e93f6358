"""Define the result of scanning one file."""

from dataclasses import dataclass

from mixkit.corpus.files import Problem
from mixkit.corpus.formats.strict_json import LooseRows
from mixkit.corpus.scanning.matches import Match


@dataclass(frozen=True, slots=True)
class FileScan:
    """A file's size, digest and matches. With an `error` they mean nothing: unreadable data is never zero."""

    text_bytes: int = 0
    documents: int = 0
    stored_bytes: int = 0
    """After decompression, with syntax and every other field."""
    digest: str = ""
    """Of the text."""
    empty: int = 0
    """Rows without text."""
    rows: int = 0
    """For a file that is read in partitions, the number of its last row."""
    matches: tuple[Match, ...] = ()
    partitions: tuple[int, ...] = ()
    """The text offset of each partition of a large file, which lets later reads start near their place."""
    error: Problem | None = None
    loose: LooseRows | None = None
    """Rows that mixkit reads, but that trainers' loaders drop or fail on. A piece has them rewritten."""
    hashes: bytes = b""
    """If the scan was asked for them, the `HASHED` records of its documents, or of a plain file's batches."""
