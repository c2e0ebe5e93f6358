"""Writing the text that no link can give, into an arm's tree or into the store that search arms share."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec import structs

from mixkit.arms.manifest import ArmFile
from mixkit.arms.paths import Referrer
from mixkit.arms.plan import ArmPlan
from mixkit.arms.select.slices import FileSlice
from mixkit.arms.write.swap import locked
from mixkit.corpus import FileScan, Piece, SourceFile, format_of, refuse, scan, write_pieces
from mixkit.errors import MixkitError
from mixkit.runtime import Runtime, Stamp
from mixkit.seeds import fingerprint

_STORE, _USERS, _LOCK = "pieces", "users", "lock"

Places = Mapping[str, ArmFile]
"""Planned pieces, by the absolute path at which each is written."""


def write_missing(plan: ArmPlan, places: Places, runtime: Runtime) -> dict[str, ArmFile]:
    """Write the pieces that are not there, in one pass over each source. Return all of them as measured."""
    measured = _measure(plan, [place for place in places if os.path.exists(place)], places, runtime)
    sound = {place: of for place, of in measured.items() if _as_planned(places[place], of[1])}
    missing = [place for place in places if place not in sound]
    by_source: dict[str, list[Piece]] = {}
    for place in missing:
        by_source.setdefault(places[place].source, []).append(Piece(place, places[place].spans))
    if missing:
        runtime.workers.require_visible([os.path.dirname(missing[0])])
    failures = runtime.map(
        _write,
        [(plan.sources[source], pieces) for source, pieces in by_source.items()],
        bool(plan.manifest.settings.format),
        label="Writing pieces",
        cost=lambda job: job[0].file.stamp.size,
    )
    for failure in filter(None, failures):
        raise failure
    fresh = _measure(plan, missing, places, runtime)
    refuse(found.error for _, found in fresh.values())
    for place, (_, found) in fresh.items():
        if not _as_planned(places[place], found):
            raise MixkitError(
                f"{places[place].source}: the text cut from it is not the text that was planned. "
                "If the file changed during the build, build again."
            )
    return {
        place: structs.replace(
            places[place],
            text_bytes=found.text_bytes,
            documents=found.documents,
            disk_bytes=file.stamp.size,
            digest=found.digest,
        )
        for place, (file, found) in (sound | fresh).items()
    }


def _write(job: tuple[FileSlice, list[Piece]], convert: bool) -> OSError | MixkitError | None:
    """A failure is returned, so that no other job is still writing when the build clears up."""
    part, pieces = job
    try:
        write_pieces(part.file, pieces, part.scan.parts, convert)
    except (OSError, MixkitError) as error:
        return error
    return None


def _measure(
    plan: ArmPlan, paths: Sequence[str], places: Places, runtime: Runtime
) -> dict[str, tuple[SourceFile, FileScan]]:
    """Scanned with the eval index, so that the gate finds these reads cached."""
    files = [
        SourceFile(
            path, os.path.basename(path), format_of(path), Stamp.of(os.stat(path)), places[path].reading
        )
        for path in paths
    ]
    return {
        file.path: (file, found) for file, found in zip(files, scan(files, runtime, plan.index), strict=True)
    }


def _as_planned(planned: ArmFile, found: FileScan) -> bool:
    if found.error or planned.digest:
        return not found.error and found.digest == planned.digest
    return abs(found.text_bytes - planned.text_bytes) <= 2 * len(planned.spans)  # newlines at the cuts


def shared_place(state: Path, file: ArmFile) -> str:
    """Named for its content, and briefly: a link with a short target takes no block on disk."""
    _, dot, extension = os.path.basename(file.path).partition(".")
    key = fingerprint(file.source_digest, format_of(file.source), file.reading, file.spans)
    return f"{state}/{_STORE}/{key[:20]}{dot}{extension}"


@contextmanager
def using_store(state: Path, tree: Path) -> Iterator[None]:
    """Keep every shared piece while an arm is built, and afterwards those that it links to."""
    users = state / _STORE / _USERS
    with locked(state / _STORE / _LOCK, shared=True):
        users.mkdir(exist_ok=True)
        target = Referrer(users)(str(tree))
        if not (entry := users / fingerprint(target)).is_symlink():
            entry.symlink_to(target)
        yield


def remove_unused_pieces(state: Path) -> tuple[int, int]:
    """Delete the shared pieces that no arm links to, and count them and their bytes.

    Safe beside a search: this waits for builds in progress, and a later build writes what it misses.
    """
    store = Path(os.path.realpath(state), _STORE)
    if not store.is_dir():
        return 0, 0
    with locked(store / _LOCK):
        used = {_LOCK, _USERS}
        for entry in (store / _USERS).glob("*"):
            if not entry.exists():
                entry.unlink()
            used.update(link.readlink().name for link in entry.glob("*/*") if link.is_symlink())
        unused = {path: path.lstat().st_size for path in store.iterdir() if path.name not in used}
        for path in unused:
            path.unlink()
    return len(unused), sum(unused.values())
