"""Find built arms by their folders or their names."""

import os
from collections.abc import Sequence
from pathlib import Path

from mixkit.arms.known import ARMS_FOLDER
from mixkit.arms.paths import PathLike, arm_path, manifest_path
from mixkit.config import Project
from mixkit.errors import MixkitError, suggest

_GIVE_FOLDER = "Give a folder that build-arm wrote."


def find_arm(project: Project, arm: PathLike) -> Path:
    """Find the folder at `arm`, or else the one that `build-arm` writes for that name."""
    for folder in (arm_path(arm), ARMS_FOLDER / arm):
        if folder.is_dir() and manifest_path(folder).exists():
            return folder
    name = os.fspath(arm)
    if name in project.arms:
        raise MixkitError(
            f"The arm {name} is not in {ARMS_FOLDER}/.", "Build it with build-arm, or give its folder."
        )
    if os.path.isdir(arm):
        raise MixkitError("there is no manifest beside it.", _GIVE_FOLDER, path=arm)
    remedy = suggest(name, _built()) if _built() else "Build it with build-arm, or give its folder."
    raise MixkitError("no such arm or folder.", remedy, path=arm)


def find_arms(project: Project, arms: Sequence[PathLike]) -> dict[str, Path]:
    """Find folders, keyed by folder name. By default, the configured arms and then any others in `arms/`."""
    folders: dict[str, Path] = {}
    for arm in arms or [*project.arms, *_built()]:
        folder = find_arm(project, arm)
        name = os.path.basename(os.path.abspath(folder))
        if not folders.setdefault(name, folder).samefile(folder):
            raise MixkitError(
                f"{folders[name]} and {folder} are both called {name}.", "Build one under another name."
            )
    if not folders:
        raise MixkitError(
            f"There is no arm in {ARMS_FOLDER}/.", "Give the arms' folders, or run `mixkit build-arm`."
        )
    return folders


def _built() -> list[str]:
    return [folder.name for folder in sorted(ARMS_FOLDER.glob("*/")) if manifest_path(folder).exists()]
