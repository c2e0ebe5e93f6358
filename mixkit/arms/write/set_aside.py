"""Keep what a user has changed in an arm, or added to it, when the arm is built again."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from itertools import count as numbers
from pathlib import Path

from mixkit.arms.manifest import Manifest, load_manifest
from mixkit.arms.paths import ArmPaths
from mixkit.corpus import SourceFile, scan, source_file
from mixkit.errors import MixkitError
from mixkit.leaks import EvalIndex
from mixkit.runtime import Runtime
from mixkit.seeds import file_digest
from mixkit.units import count, listed

SET_ASIDE = ".set-aside"
"""Ends the name of the folder, beside the arm, that holds such files."""


def entries(folder: str, prefix: str = "") -> Iterator[tuple[str, os.DirEntry[str]]]:
    """List all but the folders, at every depth, by their paths from `folder`."""
    with os.scandir(folder) as found:
        for entry in found:
            if entry.is_dir(follow_symlinks=False):
                yield from entries(entry.path, f"{prefix}{entry.name}/")
            else:
                yield prefix + entry.name, entry


def users_work(paths: ArmPaths, index: EvalIndex | None, runtime: Runtime) -> list[str]:
    """List the files and links of an arm that are not as a build left them. With no manifest, that is all."""
    present = dict(entries(str(paths.folder))) if paths.folder.exists() else {}
    built: set[str] = set()
    with suppress(MixkitError):
        built = _as_built(load_manifest(paths.folder), present, index, runtime) if present else built
    return sorted(present.keys() - built)


def _as_built(
    manifest: Manifest, present: dict[str, os.DirEntry[str]], index: EvalIndex | None, runtime: Runtime
) -> set[str]:
    """Find the entries that hold nothing of the user's. With `index`, the gate's scans are reused."""
    recorded = {file.path: file for file in manifest.files if file.path in present}
    shards = {shard.path: shard for shard in manifest.shards if shard.path in present}
    built = {name for name in (*recorded, *shards) if present[name].is_symlink()}
    sizes = {name: file.disk_bytes for name, file in recorded.items()}
    sizes |= {name: shard.disk_bytes for name, shard in shards.items()}
    sized = [
        name
        for name, size in sizes.items()
        if name not in built and present[name].is_file() and present[name].stat().st_size == size
    ]
    found = {
        name: source_file(present[name].path, recorded[name].reading) for name in sized if name in recorded
    }
    files = {name: file for name, file in found.items() if isinstance(file, SourceFile)}
    scans = scan(list(files.values()), runtime, index)
    built.update(
        name for name, each in zip(files, scans, strict=True) if each.digest == recorded[name].digest
    )
    hashed = [name for name in sized if name in shards]
    checksums = runtime.map(file_digest, [Path(present[name]) for name in hashed], label="Hashing shards")
    return built | {
        name for name, each in zip(hashed, checksums, strict=True) if each == shards[name].checksum
    }


def set_aside(paths: ArmPaths, names: list[str], runtime: Runtime) -> None:
    """Give these entries a second name in a new folder beside the arm, which itself stays as it is."""
    if not (
        names := [name for name in names if (path := paths.folder / name).is_symlink() or path.is_file()]
    ):
        return
    folders = (paths.sidecar(SET_ASIDE) / str(number) for number in numbers(1))
    folder = next(each for each in folders if not os.path.lexists(each))
    for name in names:
        old, new = paths.folder / name, folder / name
        new.parent.mkdir(parents=True, exist_ok=True)
        if old.is_symlink():
            new.symlink_to(os.path.normpath(old.parent / old.readlink()))
            continue
        try:
            new.hardlink_to(old)
        except OSError:  # a file system without hard links
            shutil.copy2(old, new)
    runtime.reporter.note(
        f"Set aside {count(len(names), 'file')} that no build wrote ({listed(names)}) in {folder}."
    )
