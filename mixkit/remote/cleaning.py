"""Remove from a store what no arm was built from and no command is using."""

import fcntl
import os
import shutil
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO

from mixkit.remote.store import KEY, RECORD, file_lock
from mixkit.seeds import fingerprint


def keep_from_cleaning(folder: Path) -> IO[str] | None:
    """Lock a store against `remove_unused` until the file is closed. A read-only one needs no lock."""
    if folder.exists() and not os.access(folder, os.W_OK):
        return None
    (folder / "objects").mkdir(parents=True, exist_ok=True)
    file = (folder / "objects" / "lock").open("a")
    fcntl.flock(file, fcntl.LOCK_SH)
    return file


def add_user(copy: str, arm: Path) -> None:
    """Note that an arm was built from the store that holds this copy."""
    if found := KEY.search(copy):
        users = Path(copy[: found.start()], "users")
        with suppress(OSError):  # it is noted already, or the store is read-only
            users.mkdir(exist_ok=True)
            (users / f"arm-{fingerprint(str(arm))}").symlink_to(arm)


def remove_unused(
    folder: Path, unused_s: float, arms: Iterable[Path], keys_of: Callable[[Path], Iterable[str]]
) -> tuple[int, int] | None:
    """Delete the old entries that no arm was built from, and count them and their bytes.

    The arms are `arms` and the store's own users, and `keys_of` gives the keys that one needs.
    Gives None for a store that is in use.
    """
    if not (objects := folder / "objects").is_dir():
        return 0, 0
    removed = freed = 0
    with suppress(BlockingIOError), file_lock(objects / "lock", fcntl.LOCK_EX | fcntl.LOCK_NB):
        users = (each.readlink() for each in folder.glob("users/arm-*") if each.is_symlink())
        needed = {key for arm in {*arms, *users} for key in keys_of(arm)}
        for entry in objects.iterdir():
            if entry.name in needed or not KEY.fullmatch(f"/objects/{entry.name}/") or entry.is_symlink():
                continue
            files = [path.lstat() for path in entry.rglob("*") if not path.is_dir()]
            if (entry / "lock").is_file() and time.time() - max(
                status.st_mtime for status in files
            ) >= unused_s:
                (entry / RECORD).unlink(missing_ok=True)
                shutil.rmtree(entry)
                removed, freed = removed + 1, freed + sum(status.st_size for status in files)
        return removed, freed
    return None
