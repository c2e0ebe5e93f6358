"""Replace an arm so that a build killed at any moment leaves the old one or the new one.

The new arm and its sidecars are staged in a hidden folder beside the arm. One system call exchanges
the folders, and that is the moment of the change: the staged manifest is named for its folder's inode, so
`manifest_path` finds it from then on, and whoever builds next moves it into place. A file system that
cannot exchange (NFS) takes two renames; a kill between them leaves the old folder for the next build to
put back.
"""

import ctypes
import errno
import fcntl
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from mixkit.arms.paths import MANIFEST, SIDECARS, ArmPaths

_CURRENT_FOLDER, _EXCHANGE = -100, 2  # AT_FDCWD; RENAME_EXCHANGE on Linux and RENAME_SWAP on macOS
_UNSUPPORTED = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EXDEV)
_ABSENT = ".absent"  # marks a sidecar that the staged folder does not have


@contextmanager
def locked(path: Path, shared: bool = False) -> Iterator[None]:
    """Wait for a lock that dies with its process. An exclusive holder leaves no file behind."""
    path.parent.mkdir(parents=True, exist_ok=True)
    while True:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
            if _is_at(descriptor, path):
                try:
                    yield
                finally:
                    if not shared:
                        path.unlink()
                return
        finally:
            os.close(descriptor)


def _is_at(descriptor: int, path: Path) -> bool:
    """Whether the open file is still at `path`. The lock's last holder may have removed it."""
    with suppress(FileNotFoundError):
        return os.path.samestat(os.fstat(descriptor), path.lstat())
    return False


@contextmanager
def claimed(paths: ArmPaths) -> Iterator[None]:
    """Lock an arm, and finish or undo whatever an earlier build left unfinished."""
    with locked(paths.lock):
        _settle(paths)
        try:
            yield
        finally:
            with suppress(OSError):  # after Ctrl-C, workers may still write; the next build clears up
                _settle(paths)


def new_staging_folder(paths: ArmPaths) -> Path:
    """Make an empty folder in which to write the new arm."""
    staged = paths.work / os.urandom(4).hex()
    staged.mkdir(parents=True)
    return staged


def commit(paths: ArmPaths, staged: Path, sidecars: Mapping[str, Path]) -> None:
    """Put the staged arm in place, with `sidecars`: finished files in `paths.work`, by suffix."""
    for suffix in SIDECARS:
        if suffix in sidecars:
            sidecars[suffix].rename(paths.staged(staged, suffix))
        else:
            paths.staged(staged, suffix + _ABSENT).touch()
    if not paths.folder.exists():
        staged.rename(paths.folder)
    elif not _exchange(staged, paths.folder):
        paths.folder.rename(paths.work / "old")
        staged.rename(paths.folder)
    _settle(paths)


def discard(paths: ArmPaths) -> None:
    """Take the folder away in one step, then its sidecars."""
    if paths.folder.exists():
        paths.work.mkdir()
        paths.folder.rename(paths.work / "discarded")
    for suffix in SIDECARS:
        paths.sidecar(suffix).unlink(missing_ok=True)


def _settle(paths: ArmPaths) -> None:
    """Give the arm that is in place its own sidecars, and remove the hidden folder."""
    if not paths.work.exists() or paths.work.is_symlink():
        return
    if not os.path.lexists(paths.folder) and (paths.work / "old").exists():
        (paths.work / "old").rename(paths.folder)
    if paths.folder.exists() and paths.staged(paths.folder, MANIFEST).exists():
        for suffix in SIDECARS:
            if paths.staged(paths.folder, suffix + _ABSENT).exists():
                paths.sidecar(suffix).unlink(missing_ok=True)
            with suppress(FileNotFoundError):
                paths.staged(paths.folder, suffix).replace(paths.sidecar(suffix))
    shutil.rmtree(paths.work)


def _exchange(first: Path, second: Path) -> bool:
    """Swap two paths atomically. False where the system or the file system cannot."""
    system, one, other = ctypes.CDLL(None, use_errno=True), os.fsencode(first), os.fsencode(second)
    if hasattr(system, "renameat2"):
        failed = system.renameat2(_CURRENT_FOLDER, one, _CURRENT_FOLDER, other, _EXCHANGE)
    elif hasattr(system, "renamex_np"):
        failed = system.renamex_np(one, other, _EXCHANGE)
    else:
        return False
    if failed and (code := ctypes.get_errno()) not in _UNSUPPORTED:
        raise OSError(code, os.strerror(code), str(second))
    return not failed
