"""Cache costly results in one SQLite file.

Results are stored in pages of a few hundred, which costs a fifth of a row for each. A page carries its
results' keys and a checksum, so the table that leads from a key to its page is only a hint. Every failure
reads as a miss: a damaged, locked or read-only cache costs time, never correctness.
"""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from types import GenericAlias
from typing import Any, Generic, TypeVar

import xxhash

from mixkit.seeds import code_digest
from mixkit.stored import decode, encode

R = TypeVar("R")

_PAGE_RESULTS = 256
_SCHEMA = """
    PRAGMA synchronous = OFF;
    PRAGMA cache_size = -65536;
    CREATE TABLE IF NOT EXISTS pages (id INTEGER PRIMARY KEY, memo TEXT, checksum BLOB, content BLOB);
    CREATE TABLE IF NOT EXISTS uses (page INTEGER PRIMARY KEY, day INTEGER);
    CREATE TABLE IF NOT EXISTS hints (key INTEGER PRIMARY KEY, page INTEGER);
"""
_PAGES_OF_KEYS = """
    SELECT id, checksum, CAST(content AS BLOB) FROM pages WHERE memo = ? AND id IN
        (SELECT page FROM json_each(?) AS wanted JOIN hints ON hints.key = wanted.value)
"""
_ADD_HINTS = "INSERT OR REPLACE INTO hints SELECT value, ? FROM json_each(?)"
_NOTE_USE = "INSERT INTO uses VALUES (?, ?) ON CONFLICT (page) DO UPDATE SET day = excluded.day"


def _always(result: Any) -> bool:
    return True


@dataclass(frozen=True)
class Memo(Generic[R]):
    """One kind of cached result."""

    name: str
    """Names the computation and every setting that all of its results depend on."""
    shape: type[R]
    keep: Callable[[R], bool] = _always
    """False for a result that may not hold next time, such as a failed read."""


def _today() -> int:
    return int(time.time() // 86_400)


def _digest(text: str) -> str:
    return xxhash.xxh3_128_hexdigest(text.encode(errors="surrogatepass"))


def _hints(digests: Iterable[str]) -> str:
    return encode([int(digest[:15], 16) for digest in digests]).decode()


class Cache:
    """Results by kind and key. Safe to use from several threads."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._connection: sqlite3.Connection | None = None
        self._lock = threading.RLock()

    def get(self, memo: Memo[R], keys: Sequence[str | None]) -> list[R | None]:
        """The result stored under each key, or None. A key of None is never found."""
        kind = _digest(code_digest() + memo.name)
        digests = [_digest(kind + key) if key else "" for key in keys]
        found: dict[str, R] = {}
        page_shape: Any = GenericAlias(dict, (str, memo.shape))
        if any(digests):
            with self._guarded(), self._database() as database:
                used = []
                for page, checksum, content in database.execute(
                    _PAGES_OF_KEYS, (kind, _hints(filter(None, digests)))
                ):
                    if content and xxhash.xxh3_64_digest(content) == checksum:
                        with suppress(ValueError):  # stored in another shape
                            found |= decode(content, page_shape)
                        used.append((page, _today()))
                database.executemany(_NOTE_USE, used)
        return [found.get(digest) for digest in digests]

    def put(self, memo: Memo[R], entries: Iterable[tuple[str | None, R]]) -> None:
        kind = _digest(code_digest() + memo.name)
        kept = [(_digest(kind + key), result) for key, result in entries if key and memo.keep(result)]
        if not kept:
            return
        with self._guarded(), self._database() as database:
            for start in range(0, len(kept), _PAGE_RESULTS):
                results = dict(kept[start : start + _PAGE_RESULTS])
                content = encode(results)
                row = (kind, xxhash.xxh3_64_digest(content), content)
                page = database.execute("INSERT INTO pages VALUES (NULL, ?, ?, ?)", row).lastrowid
                database.execute(_ADD_HINTS, (page, _hints(results)))
                database.execute(_NOTE_USE, (page, _today()))

    def forget(self, unused_days: int) -> tuple[int, int]:
        """Drop the pages not read for that many days. Gives the results dropped and the bytes freed."""
        dropped = freed = 0
        with self._guarded():
            before = self.path.stat().st_size
            with self._database() as database:
                database.execute("DELETE FROM uses WHERE day <= ?", (_today() - unused_days,))
                database.execute("DELETE FROM pages WHERE id NOT IN (SELECT page FROM uses)")
                dropped = database.execute(
                    "DELETE FROM hints WHERE page NOT IN (SELECT page FROM uses)"
                ).rowcount
            database.execute("VACUUM")
            freed = max(before - self.path.stat().st_size, 0)
        return dropped, freed

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
            self._connection = None

    def _database(self) -> sqlite3.Connection:
        if not self._connection:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            connection = sqlite3.connect(self.path, timeout=2, check_same_thread=False)
            connection.executescript(_SCHEMA)
            self._connection = connection
        return self._connection

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except (OSError, sqlite3.OperationalError):  # read-only, locked or full
                pass
            except (sqlite3.DatabaseError, UnicodeDecodeError):  # damaged: start again
                self.close()
                with suppress(OSError):
                    self.path.unlink()
