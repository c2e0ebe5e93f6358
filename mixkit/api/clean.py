"""Free the space that old cache entries and unused pieces take."""

import time
from contextlib import suppress
from dataclasses import dataclass

from mixkit.arms import remove_unused_pieces
from mixkit.arms.known import known_arms
from mixkit.arms.remote_sources import keys_needed
from mixkit.errors import MixkitError
from mixkit.remote.cleaning import remove_unused
from mixkit.runtime import Runtime, using

_DAY_S, _MOST_DAYS = 86_400, 36_500


@dataclass(frozen=True)
class Cleaned:
    """What a clean-up removed."""

    cache_entries: int
    eval_indexes: int
    pieces: int
    freed_bytes: int
    fetched_files: int = 0


def clean_state(unused_days: int = 30, *, runtime: Runtime | None = None) -> Cleaned:
    """Drop what the cache has not served for `unused_days`, and every piece that no arm links to.

    Fetched files go too, if they are that old and no arm was built from them.
    Arms, held-out text, saved anchors, downloaded tasks and the logs of runs stay.
    """
    if not 0 <= unused_days <= _MOST_DAYS:
        raise MixkitError(f"expected 0 to {_MOST_DAYS:,} days, not {unused_days}.", setting="unused_days")
    with using(runtime) as runtime:
        runtime.unlock()
        removed = remove_unused(runtime.store, unused_days * _DAY_S, known_arms(runtime.state), keys_needed)
        if removed is None:
            runtime.reporter.note(f"Another command is using {runtime.store}, which is left as it is.")
        fetched, fetched_bytes = removed or (0, 0)
        if not runtime.state.is_dir():
            return Cleaned(0, 0, 0, fetched_bytes, fetched)
        pieces, freed = remove_unused_pieces(runtime.state)
        entries, cache_bytes = runtime.cache.forget(unused_days)
        indexes = 0
        for index in runtime.state.glob("leaks/*.npz"):
            with suppress(FileNotFoundError):  # another clean-up took it
                status = index.stat()
                if time.time() - status.st_mtime >= unused_days * _DAY_S:
                    index.unlink()
                    indexes, freed = indexes + 1, freed + status.st_size
    return Cleaned(entries, indexes, pieces, freed + cache_bytes + fetched_bytes, fetched)
