"""Identify a file's content by its `stat`, so that a cached result is dropped when the file changes.

Bits that rot on the disk leave the change time alone, and so go unseen until the cache is deleted.
"""

import os
import time
from typing import NamedTuple

_FINE_TICK_NS = 20_000_000
_COARSE_TICK_NS = 2_000_000_000


class Stamp(NamedTuple):
    """What `stat` says of a file: enough to tell that it has changed."""

    device: int
    inode: int
    size: int
    mtime_ns: int
    ctime_ns: int
    """No program can set this one, so an edit that restores the size and mtime still shows."""
    settled: bool
    """False when the file changed so lately that a second write could leave the same times."""

    @classmethod
    def of(cls, status: os.stat_result) -> "Stamp":
        changed = status.st_ctime_ns
        tick = _FINE_TICK_NS if changed % 1_000_000_000 else _COARSE_TICK_NS
        settled = abs(time.time_ns() - changed) > tick
        return cls(status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, changed, settled)

    @property
    def key(self) -> str | None:
        """A cache key for the file's content, or None where nothing may be cached yet."""
        if not self.settled:
            return None
        return f"{self.device}:{self.inode}:{self.size}:{self.mtime_ns}:{self.ctime_ns}"
