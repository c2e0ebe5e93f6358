"""Turn each way in which reading a file can fail into a `Problem` that names the cause and the remedy."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from mixkit.corpus.files import Problem, ProblemKind, SourceFile, Unreadable
from mixkit.corpus.formats.compression import (
    DECODING_ERRORS,
)
from mixkit.units import format_size

MAX_DOCUMENT_BYTES = 500_000_000


def unreadable(
    file: SourceFile, kind: ProblemKind, cause: str, remedy: str = "Download or write it again."
) -> Unreadable:
    """Make the error for one file."""
    return Unreadable(Problem(file.path, kind, cause, remedy))


def changed(file: SourceFile) -> Unreadable:
    """Make the error for a file that changed after it was listed."""
    return unreadable(file, "access", "it changed while it was read.", "Run again once it is complete.")


def require_unchanged(file: SourceFile) -> None:
    """Raise `Unreadable` unless the file still has the stamp with which it was listed."""
    with decoding(file):
        if not has_its_stamp(file, os.stat(file.path)):
            raise changed(file)


def has_its_stamp(file: SourceFile, status: os.stat_result) -> bool:
    """Compare all but the device and the inode, which another host may number otherwise."""
    return (status.st_size, status.st_mtime_ns, status.st_ctime_ns) == file.stamp[2:5]


def damaged(file: SourceFile, error: Exception) -> Unreadable:
    """Make the error for a file whose decoder failed."""
    return unreadable(file, "damage", f"its data is damaged ({str(error).strip()}).")


def not_utf8(file: SourceFile, place: str) -> Unreadable:
    """Make the error for a row that is not UTF-8."""
    return unreadable(file, "damage", f"{place} is not UTF-8.", "Save the file as UTF-8.")


def too_long(file: SourceFile, place: str) -> Unreadable:
    """Make the error for a row of over `MAX_DOCUMENT_BYTES`."""
    cause = f"{place} is longer than the limit of {format_size(MAX_DOCUMENT_BYTES)} for one row."
    return unreadable(file, "limit", cause, "Split it into several rows, or store it as a plain file.")


def misplaced_text(file: SourceFile, place: str, found: str) -> Unreadable:
    """Make the error for a row that has its text in another field than those that are read."""
    fields = list(file.reading.fields)
    cause = f"{place} has no text in {' or '.join(map(repr, fields))}, but has some in {found!r}."
    remedy = f"Set the domain's field to {[*fields, found]} to read it, or to {fields} to skip such rows."
    return unreadable(file, "field", cause, remedy)


def no_access(path: str, error: OSError) -> Problem:
    """Describe a path that the system would not open."""
    return Problem(path, "access", f"{error.strerror}.", "Check the path, its links and its permissions.")


@contextmanager
def decoding(file: SourceFile) -> Iterator[None]:
    """Turn what the system and the decompressors raise into `Unreadable`."""
    try:
        yield
    except EOFError as error:
        cause = f"the compressed data is cut short at byte {file.stamp.size:,}."
        raise unreadable(file, "damage", cause) from error
    except DECODING_ERRORS as error:
        if isinstance(error, OSError) and error.errno:
            raise Unreadable(no_access(file.path, error)) from error
        raise damaged(file, error) from error
