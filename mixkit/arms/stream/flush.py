"""Get a stream's files onto the disk while the next ones are made, so that no worker waits for it."""

import ctypes
import os
from pathlib import Path

_START_WRITING = 2  # SYNC_FILE_RANGE_WRITE


def start_flush(path: Path) -> None:
    """Ask Linux to start writing a file out. Elsewhere, `finish_flush` does all of that."""
    if start := getattr(ctypes.CDLL(None), "sync_file_range", None):
        with path.open("rb") as file:
            start(file.fileno(), ctypes.c_int64(0), ctypes.c_int64(0), _START_WRITING)


def finish_flush(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())
