"""Have glibc reuse freed batches. Faulting in fresh pages for each takes a third of a scan's time."""

import ctypes
from contextlib import suppress

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
DEFAULT_MMAP_BYTES = 128 << 10


def tune_malloc(mmap_bytes: int = 30 << 20, trim_bytes: int = 60 << 20) -> None:
    """Set the size from which a block is mapped by itself, and how much free heap is kept."""
    with suppress(AttributeError):  # another C library
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, mmap_bytes)
        ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, trim_bytes)


def trim_malloc() -> None:
    """Hand the free heap back to the system."""
    with suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)
