"""Refuse to write an arm over anything that mixkit did not make."""

from contextlib import suppress
from pathlib import Path

from mixkit.arms.manifest import load_manifest
from mixkit.arms.paths import DROPS, ROW_INDEX, SIDECARS, ArmPaths, manifest_path
from mixkit.arms.write.drops import is_drops_file
from mixkit.arms.write.markdown import SIGNATURE
from mixkit.arms.write.set_aside import entries
from mixkit.corpus import read_records
from mixkit.errors import Message, MixkitError, Setting

_ELSEWHERE = Message("Choose another folder with ", Setting("out"), ".")


def check_replaceable(paths: ArmPaths, repair: bool = False) -> None:
    """Refuse unless the folder and both manifests are absent, empty, or mixkit's own work.

    With `repair`, the arm may hold anything, and its manifest may be lost: the caller sets such files aside.
    """
    for path in (paths.folder, *map(paths.sidecar, SIDECARS), paths.work, paths.scratch):
        if path.is_symlink():
            raise MixkitError(f"{path} is a link, and mixkit never writes through one.", _ELSEWHERE)
    if paths.folder.exists() and not paths.folder.is_dir():
        raise MixkitError(f"{paths.folder} is a file, not a folder.", _ELSEWHERE)
    if paths.markdown.exists() and not _is_signed(paths.markdown):
        raise MixkitError(f"{paths.markdown} was not written by mixkit.", _ELSEWHERE)
    if (review := paths.sidecar(DROPS)).exists() and not is_drops_file(review):
        raise MixkitError(f"{review} was not written by mixkit.", _ELSEWHERE)
    if (
        paths.sidecar(ROW_INDEX).exists()
        and not _is_row_index(paths.sidecar(ROW_INDEX))
        and not _is_stream(paths)
    ):
        raise MixkitError(f"{paths.sidecar(ROW_INDEX)} was not written by mixkit.", _ELSEWHERE)
    if repair:
        return
    if not manifest_path(paths.folder).exists():
        if paths.folder.exists() and any(paths.folder.iterdir()):
            raise MixkitError(f"{paths.folder} is not empty, and mixkit did not make it.", _ELSEWHERE)
        return
    manifest = load_manifest(paths.folder)
    pieces = {file.path for file in manifest.files if not file.link} | {
        shard.path for shard in manifest.shards
    }
    for name, entry in entries(str(paths.folder)) if paths.folder.exists() else ():
        if name not in pieces and not entry.is_symlink():
            raise MixkitError(
                f"{paths.folder / name} was not made by mixkit, and building the arm again would delete it.",
                "Move it out of the arm, or delete it.",
            )


def _is_signed(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return SIGNATURE.encode() in file.readline(1000)


def _is_stream(paths: ArmPaths) -> bool:
    """Whether the manifest says that the arm has a row index, which may be damaged."""
    with suppress(MixkitError):
        return bool(load_manifest(paths.folder).stream)
    return False


def _is_row_index(path: Path) -> bool:
    with suppress(MixkitError):
        return {"file", "source", "repeat"} <= next(read_records(str(path)), {}).keys()
    return False
