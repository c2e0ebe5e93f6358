"""Refuse to write an arm among source data, or over anything that mixkit did not make."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from mixkit.arms.manifest import load_manifest
from mixkit.arms.paths import DROPS, ROW_INDEX, SIDECARS, ArmPaths, manifest_path
from mixkit.arms.write.drops import is_review
from mixkit.arms.write.markdown import SIGNATURE
from mixkit.config import Domain, EvalSet
from mixkit.corpus import read_records
from mixkit.errors import Message, MixkitError, Setting

_ELSEWHERE = Message("Choose another folder with ", Setting("out"), ".")


def check_apart(folder: Path, sources: Mapping[str, Domain | EvalSet], state: Path) -> None:
    """Refuse a folder that holds source data, or that a domain, an eval set or an arm would take in."""
    paths = ArmPaths.of(folder)
    if Path(os.path.realpath(state)).is_relative_to(paths.tree):
        raise MixkitError(f"{paths.tree} holds mixkit's state folder, {state}.", _ELSEWHERE)
    for above in paths.tree.parents[:-1]:
        if ArmPaths(above).json.is_file() and _is_signed(ArmPaths(above).markdown):
            raise MixkitError(f"{paths.tree} lies inside the arm {above}.", _ELSEWHERE)
    written = [paths.tree, *map(paths.sidecar, SIDECARS)]
    if not paths.tree.is_relative_to(os.path.realpath(state)):  # no listing enters that hidden folder
        written += paths.tree.parents
    for name, settings in sources.items():
        for given in settings.path:
            literal = os.path.lexists(given)
            source = Path(os.path.realpath(given if literal else given.partition("**")[0] or "."))
            if source.is_relative_to(paths.tree):
                raise MixkitError(f"{paths.tree} holds the source data of {name}, {given}.", _ELSEWHERE)
            if any(path == source or (not literal and path.match(str(source))) for path in written):
                raise MixkitError(
                    f"{paths.tree} lies in the source data of {name}, {given}, which mixkit never writes to.",
                    _ELSEWHERE,
                )


def check_replaceable(paths: ArmPaths) -> None:
    """Refuse unless the tree and both manifests are absent, empty, or mixkit's own work."""
    for path in (paths.tree, *map(paths.sidecar, SIDECARS), paths.work, paths.scratch):
        if path.is_symlink():
            raise MixkitError(f"{path} is a link, and mixkit never writes through one.", _ELSEWHERE)
    if paths.tree.exists() and not paths.tree.is_dir():
        raise MixkitError(f"{paths.tree} is a file, not a folder.", _ELSEWHERE)
    if paths.markdown.exists() and not _is_signed(paths.markdown):
        raise MixkitError(f"{paths.markdown} was not written by mixkit.", _ELSEWHERE)
    if (review := paths.sidecar(DROPS)).exists() and not is_review(review):
        raise MixkitError(f"{review} was not written by mixkit.", _ELSEWHERE)
    if not manifest_path(paths.tree).exists():
        if paths.sidecar(ROW_INDEX).exists() and not _is_row_index(paths.sidecar(ROW_INDEX)):
            raise MixkitError(f"{paths.sidecar(ROW_INDEX)} was not written by mixkit.", _ELSEWHERE)
        if paths.tree.exists() and any(paths.tree.iterdir()):
            raise MixkitError(f"{paths.tree} is not empty, and mixkit did not make it.", _ELSEWHERE)
        return
    manifest = load_manifest(paths.tree)
    if paths.sidecar(ROW_INDEX).exists() and not manifest.stream:
        raise MixkitError(f"{paths.sidecar(ROW_INDEX)} was not written by mixkit.", _ELSEWHERE)
    pieces = {file.path for file in manifest.files if not file.link} | {
        shard.path for shard in manifest.shards
    }
    for name in _regular_files(str(paths.tree)) if paths.tree.exists() else ():
        if name not in pieces:
            raise MixkitError(
                f"{paths.tree / name} was not made by mixkit, and building the arm again would delete it.",
                "Move it out of the arm, or delete it.",
            )


def _is_signed(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return SIGNATURE.encode() in file.readline(1000)


def _is_row_index(path: Path) -> bool:
    with suppress(MixkitError):
        return {"file", "source", "repeat"} <= next(read_records(str(path)), {}).keys()
    return False


def _regular_files(folder: str, prefix: str = "") -> Iterator[str]:
    """List all but folders and links, which hold no data of their own."""
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from _regular_files(entry.path, f"{prefix}{entry.name}/")
            elif not entry.is_symlink():
                yield prefix + entry.name
