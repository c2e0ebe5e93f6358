"""Keep copies of remote objects on disk, one folder for each version, so that none is ever replaced.

STORE/objects/KEY/s3/BUCKET/PATH     the copy, which is read-only
STORE/objects/KEY/fetched.json       written last: without it, the folder holds nothing
STORE/users/                         a link to each arm that was built from the store
"""

import fcntl
import hashlib
import os
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO

from msgspec import structs

from mixkit import stored
from mixkit.errors import Message, MixkitError, Setting
from mixkit.remote.failures import NoRanges
from mixkit.remote.objects import Changed, RemoteObject
from mixkit.remote.services import Services
from mixkit.runtime import Reporter
from mixkit.seeds import file_digest, fingerprint
from mixkit.units import count, format_size
from mixkit.urls import SCHEMES

KEY = re.compile(r"/objects/([0-9a-f]{20})/")
"""Finds the key in the path of a copy."""

RECORD, _PARTIAL, _KIND, _VERSION = "fetched.json", "partial", "fetched", 1
_TRANSFERS = 16
_PROGRESS_S = 0.2
_SETTLING_S = 0.021  # nothing is cached of a file that is younger

Advance = Callable[[int], None]


@dataclass(frozen=True)
class Entry:
    """What one folder of the store holds: an object with the files that must lie beside it, or an excerpt."""

    objects: tuple[RemoteObject, ...]
    excerpt_bytes: int = 0
    excerpt: Callable[[Services, RemoteObject, int, Path], float | None] | None = field(
        default=None, compare=False
    )
    """Writes about so many bytes of the object as a file, and gives the fraction of it that this is."""

    @cached_property
    def key(self) -> str:
        return fingerprint(
            [(remote.url, remote.etag.strip('"'), remote.size) for remote in self.objects], self.excerpt_bytes
        )[:20]

    @property
    def size(self) -> int:
        return self.excerpt_bytes or sum(each.size for each in self.objects)


@dataclass(frozen=True)
class _LocalFile:
    version: str
    checksum: str
    stamp: tuple[int, ...]


@dataclass(frozen=True)
class _Record:
    copies: tuple[_LocalFile, ...]
    fraction: float


@dataclass(frozen=True)
class StoredEntry:
    """An entry on disk."""

    objects: tuple[RemoteObject, ...]
    """Each with its `source`, and the version that was read."""
    fraction: float
    """How much of the object an excerpt stands for. 1 for a whole copy."""


class NotFetched(MixkitError):
    """A step needs files that it was told not to fetch."""

    def __init__(self, files: int, size: int, free: int, store: Path) -> None:
        super().__init__(
            f"It would fetch about {format_size(size)} in {count(files, 'file')} into {store}, "
            f"where {format_size(free)} is free."
        )
        self.files, self.size = files, size


class _Stopped(Exception):
    """Another transfer has failed, or the user has interrupted."""


class Store:
    """Fetches the entries that its folder lacks. Several processes may share one."""

    def __init__(self, folder: Path, reporter: Reporter, services: Services) -> None:
        self.folder, self.reporter, self.services = Path(os.path.realpath(folder)), reporter, services

    def place(self, entry: Entry, wanted: RemoteObject) -> str:
        """Give the path of an object's local copy. It ends as the URL does."""
        parts = wanted.url.replace("://", "/", 1).split("/")
        if {"", ".", ".."} & set(parts) or "\0" in wanted.url:
            raise MixkitError("it cannot be the name of a file.", "Give the URL of a file.", path=wanted.url)
        return f"{self.folder}/objects/{entry.key}/{'/'.join(parts)}"

    def fetch(self, entries: Sequence[Entry], what: str, allowed: bool = True) -> list[StoredEntry]:
        """Give each entry. First say what is missing, and refuse that if the disk is too small."""
        found = {entry: self._stored(entry) for entry in entries}
        if missing := [entry for entry in found if not found[entry]]:
            size = sum(entry.size - self._partial_bytes(entry) for entry in missing)
            free = stored.free_bytes(self.folder)
            if not allowed:
                raise NotFetched(len(missing), size, free, self.folder)
            amount = f"{format_size(size)} in {count(len(missing), 'file')}"
            if size > free:
                cause = f"it has {format_size(free)} free, and {what} is {amount} to fetch."
                remedy = Message("Ask for less, or give a ", Setting("store"), " on a larger disk.")
                raise MixkitError(cause, remedy, path=self.folder)
            self.reporter.note(f"Fetching {what}: {amount}, into {self.folder}.")
            found |= self._transfer(missing, size)
            time.sleep(_SETTLING_S)
        return [each for entry in entries if (each := found[entry])]

    def _transfer(self, entries: Sequence[Entry], size: int) -> dict[Entry, StoredEntry]:
        arrived, stop, done, changed = list[int](), threading.Event(), {}, list[str]()

        def count_bytes(amount: int) -> None:
            if stop.is_set():
                raise _Stopped
            arrived.append(amount)

        waiting, pool = sorted(entries, key=lambda entry: entry.size), ThreadPoolExecutor(_TRANSFERS)
        with self.reporter.progress("Fetching", size) as advance:
            running: dict[Future[StoredEntry], Entry] = {}
            try:
                while waiting or running:
                    while waiting and len(running) < 2 * _TRANSFERS:
                        entry = waiting.pop()
                        running[pool.submit(self._fetch, entry, count_bytes)] = entry
                    for future in wait(running, _PROGRESS_S, FIRST_COMPLETED).done:
                        entry = running.pop(future)
                        try:
                            done[entry] = future.result()
                        except Changed as error:  # go on, to name them all
                            changed += error.urls
                    advance(sum(arrived.pop() for _ in range(len(arrived))))
            finally:
                stop.set()
                pool.shutdown(wait=not isinstance(sys.exception(), KeyboardInterrupt))
        if changed:
            raise Changed(*sorted(changed))
        return done

    def _folder(self, entry: Entry) -> Path:
        return self.folder / "objects" / entry.key

    def _partial_bytes(self, entry: Entry) -> int:
        with suppress(FileNotFoundError):  # another command has just finished it
            return sum(path.stat().st_size for path in self._folder(entry).glob(f"{_PARTIAL}-*"))
        return 0

    def _stored(self, entry: Entry) -> StoredEntry | None:
        """Find an entry whose copies are still what was fetched. Those that may have changed are hashed."""
        path, places = self._folder(entry) / RECORD, [self.place(entry, each) for each in entry.objects]
        try:
            record = stored.load(path, _Record, _KIND, _VERSION)
            stamps = list(map(_stamp, places))
            for place, stamp, copy in zip(places, stamps, record.copies, strict=True):
                if stamp != copy.stamp and file_digest(Path(place)) != copy.checksum:
                    self.reporter.note(f"{place} was changed after it was fetched, and is fetched again.")
                    return None
        except (MixkitError, OSError, ValueError):
            return None
        with suppress(OSError):  # a read-only store serves too
            if stamps != [copy.stamp for copy in record.copies]:
                copies = (
                    _LocalFile(copy.version, copy.checksum, now)
                    for copy, now in zip(record.copies, stamps, strict=True)
                )
                stored.save(path, _Record(tuple(copies), record.fraction), _KIND, _VERSION)
            os.utime(path)
        objects = (
            structs.replace(each, source=place, version=each.version or copy.version)
            for each, place, copy in zip(entry.objects, places, record.copies, strict=True)
        )
        return StoredEntry(tuple(objects), record.fraction)

    def _fetch(self, entry: Entry, advance: Advance) -> StoredEntry:
        advance(0)
        folder = self._folder(entry)
        with file_lock(folder / "lock", fcntl.LOCK_EX):
            if (folder / RECORD).exists() and (meanwhile := self._quietly_stored(entry)):
                return meanwhile
            copies, fraction = [], None
            for number, wanted in enumerate(entry.objects):
                partial, place = folder / f"{_PARTIAL}-{number}", Path(self.place(entry, wanted))
                version, scratch = "", folder / "excerpt"
                if entry.excerpt and entry.excerpt_bytes:
                    with suppress(NoRanges):
                        fraction = entry.excerpt(self.services, wanted, entry.excerpt_bytes, scratch)
                if fraction:
                    scratch.replace(partial)
                    advance(entry.size)
                else:
                    scratch.unlink(missing_ok=True)
                    version = self._download(wanted, partial, advance)
                checksum = file_digest(partial)
                place.parent.mkdir(parents=True, exist_ok=True)
                partial.replace(place)
                place.chmod(0o444)
                copies.append(_LocalFile(version, checksum, _stamp(str(place))))
            stored.save(folder / RECORD, _Record(tuple(copies), fraction or 1.0), _KIND, _VERSION)
            found = self._stored(entry)
        if not found:
            raise MixkitError(
                "it changed while it was written.", "Let nothing else write there.", path=folder
            )
        return found

    def _quietly_stored(self, entry: Entry) -> StoredEntry | None:
        return Store(self.folder, Reporter(), self.services)._stored(entry)

    def _download(self, wanted: RemoteObject, partial: Path, advance: Advance) -> str:
        """Add what an earlier try left undone. Its last byte is asked for again, to learn the version."""
        with partial.open("ab") as file:

            def write(block: bytes) -> None:
                file.write(block)
                advance(len(block))

            def read_from(start: int) -> str:
                file.truncate(start)
                return self.services.read(wanted, start, wanted.size, write)

            try:
                version = read_from(max(min(file.tell(), wanted.size) - 1, 0))
            except NoRanges:
                version = read_from(0)
            file.flush()
            os.fsync(file.fileno())
        kind, _, expected = wanted.etag.partition(":")
        if kind == "sha256" and len(expected) == 64:
            with partial.open("rb") as written:
                if hashlib.file_digest(written, kind).hexdigest() != expected:
                    partial.unlink()
                    raise MixkitError(
                        "it arrived with another hash.", "Run the command again.", path=wanted.url
                    )
        return version


def _stamp(path: str) -> tuple[int, ...]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


@contextmanager
def file_lock(path: Path, kind: int) -> Iterator[IO[str]]:
    """Hold a `flock` of this kind on a file, which is made if need be."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        fcntl.flock(file, kind)
        yield file


def url_of(path: str) -> str | None:
    """Give the URL of which a path is a copy, if it is one."""
    found = re.search(rf"{KEY.pattern}({'|'.join(SCHEMES)})/", path)
    return f"{found[2]}://{path[found.end() :]}" if found else None
