"""Write the text that no link can give: into an arm, or into the state folder for a search's arms to share.

A user's arm holds its own pieces, so that deleting the state folder never breaks it.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from mixkit.arms.paths import relative_from
from mixkit.arms.plan import ArmPlan, PlannedFile
from mixkit.arms.select.slices import FileSlice
from mixkit.arms.write.swap import locked
from mixkit.corpus import FileScan, Piece, SourceFile, format_of, refuse, scan, write_pieces
from mixkit.corpus.formats.problems import changed
from mixkit.errors import MixkitError
from mixkit.runtime import Runtime, Stamp
from mixkit.seeds import code_digest, fingerprint

_FOLDER, _USERS, _LOCK = "pieces", "users", "lock"


def write_missing(plan: ArmPlan, pieces: Mapping[str, PlannedFile], runtime: Runtime) -> dict[str, FileSlice]:
    """Write each piece at its absolute path unless it is there, in one pass over each source.

    Return every piece as it was read back.
    """
    there = _read_back(plan, {path: pieces[path] for path in pieces if os.path.exists(path)}, runtime)
    sound = {path: found for path, found in there.items() if _as_planned(pieces[path], found.scan)}
    missing = {path: piece for path, piece in pieces.items() if path not in sound}
    jobs: dict[str, tuple[FileSlice, list[Piece]]] = {}
    for path, piece in missing.items():
        jobs.setdefault(piece.text.file.id, (piece.text, []))[1].append(Piece(path, piece.text.spans))
    if missing:
        runtime.workers.require_visible([os.path.dirname(next(iter(missing)))])
    failures = runtime.map(
        _write,
        list(jobs.values()),
        bool(plan.settings.format),
        label="Writing cut files",
        cost=lambda job: job[0].file.stamp.size,
        group=lambda job: job[0].file.group,
    )
    for failure in filter(None, failures):
        raise failure
    _check_sources([source for source, _ in jobs.values()], missing, runtime)
    fresh = _read_back(plan, missing, runtime)
    refuse(found.scan.error for found in fresh.values())
    for path, found in fresh.items():
        if not _as_planned(pieces[path], found.scan):
            raise MixkitError(
                "the text cut from it is not the text that was planned.",
                "If the file changed during the build, build again.",
                path=pieces[path].text.file.path,
            )
    return sound | fresh


def _write(job: tuple[FileSlice, list[Piece]], convert: bool) -> OSError | MixkitError | None:
    """Write one source's pieces. A failure is returned, so no job is writing when the build clears up."""
    source, pieces = job
    try:
        write_pieces(source.file, pieces, source.scan.partitions, convert)
    except (OSError, MixkitError) as error:
        return error
    return None


def _check_sources(sources: list[FileSlice], written: Mapping[str, PlannedFile], runtime: Runtime) -> None:
    """Read again each source that was too freshly written for its stamp to show a change, and compare."""
    fresh = [each for each in sources if not each.file.stamp.settled]
    for each, now in zip(fresh, scan([each.file for each in fresh], runtime), strict=True):
        if now.digest != each.scan.digest:
            for path in written:
                os.unlink(path)
            raise changed(each.file)


def _read_back(plan: ArmPlan, pieces: Mapping[str, PlannedFile], runtime: Runtime) -> dict[str, FileSlice]:
    """Scan written pieces. The eval index is used too, so that the gate finds these scans cached."""
    files = [
        SourceFile(path, os.path.basename(path), format_of(path), Stamp.of(os.stat(path)), piece.reading)
        for path, piece in pieces.items()
    ]
    return dict(zip(pieces, map(FileSlice.whole, files, scan(files, runtime, plan.index)), strict=True))


def _as_planned(piece: PlannedFile, found: FileScan) -> bool:
    if found.error or piece.expected_digest:
        return not found.error and found.digest == piece.expected_digest
    return abs(found.text_bytes - piece.text.size) <= 2 * len(piece.text.spans)  # newlines at the cuts


def shared_place(state: Path, piece: PlannedFile) -> str:
    """Name a shared piece for its content, and briefly: a link with a short target takes no space."""
    _, dot, extension = os.path.basename(piece.path).partition(".")
    key = fingerprint(
        code_digest(),
        piece.text.scan.digest,
        format_of(piece.text.file.path),
        piece.reading,
        piece.text.spans,
    )
    return f"{state}/{_FOLDER}/{key[:20]}{dot}{extension}"


@contextmanager
def using_shared_pieces(state: Path, folder: Path) -> Iterator[None]:
    """Keep every shared piece while an arm is built, and afterwards those that it links to."""
    users = state / _FOLDER / _USERS
    with locked(state / _FOLDER / _LOCK, shared=True):
        users.mkdir(exist_ok=True)
        target = relative_from(users)(str(folder))
        if not (entry := users / fingerprint(target)).is_symlink():
            entry.symlink_to(target)
        yield


def remove_unused_pieces(state: Path) -> tuple[int, int]:
    """Delete the shared pieces that no arm links to, and count them and their bytes.

    Safe beside a search: this waits for builds in progress, and a later build writes what it misses.
    """
    folder = Path(os.path.realpath(state), _FOLDER)
    if not folder.is_dir():
        return 0, 0
    with locked(folder / _LOCK):
        used = {_LOCK, _USERS}
        for entry in (folder / _USERS).glob("*"):
            if not entry.exists():
                entry.unlink()
            used.update(link.readlink().name for link in entry.glob("*/*") if link.is_symlink())
        unused = {path: path.lstat().st_size for path in folder.iterdir() if path.name not in used}
        for path in unused:
            path.unlink()
    return len(unused), sum(unused.values())
