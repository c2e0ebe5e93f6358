"""Locate an arm's folder and manifests, and spell the paths by which it refers to files outside it."""

import functools
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mixkit.config import CONFIG_NAME

PathLike = str | os.PathLike[str]

MANIFEST, MARKDOWN = ".manifest.json", ".MANIFEST.md"
ROW_INDEX, DROPS = ".rows.parquet", ".drops.jsonl"
SIDECARS = (DROPS, ROW_INDEX, MARKDOWN, MANIFEST)
"""The suffixes of the files that may lie beside an arm. They are replaced and removed with it, in this
order, so the manifest must be last. `check_replaceable` must know each from a user's file."""


@dataclass(frozen=True)
class ArmPaths:
    """An arm's folder, the files beside it, and the hidden folder in which a build replaces them."""

    folder: Path

    @classmethod
    def of(cls, arm: PathLike) -> "ArmPaths":
        """Resolve the links above the arm, and not the arm itself."""
        named = Path(os.path.abspath(arm))
        return cls(Path(os.path.realpath(named.parent), named.name))

    def sidecar(self, suffix: str) -> Path:
        return self.folder.parent / f"{self.folder.name}{suffix}"

    @property
    def json(self) -> Path:
        return self.sidecar(MANIFEST)

    @property
    def markdown(self) -> Path:
        return self.sidecar(MARKDOWN)

    @property
    def lock(self) -> Path:
        return self.folder.parent / f".{self.folder.name}.mixkit-lock"

    @property
    def work(self) -> Path:
        return self.folder.parent / f".{self.folder.name}.mixkit-build"

    @property
    def scratch(self) -> Path:
        """Where a stream's build keeps its finished tasks, which outlast a kill."""
        return self.folder.parent / f".{self.folder.name}.mixkit-resume"

    def staged(self, folder: Path, suffix: str) -> Path:
        """Give the place where a sidecar of `folder` waits. A folder keeps its inode when it is renamed."""
        return self.work / f"{folder.stat().st_ino}{suffix}"


def manifest_path(arm: PathLike, suffix: str = MANIFEST) -> Path:
    """Find an arm's manifest, or another sidecar. It is still staged if a build died just after the swap."""
    paths = ArmPaths.of(os.path.realpath(arm))
    with suppress(OSError):
        if (staged := paths.staged(paths.folder, suffix)).exists():
            return staged
    return paths.sidecar(suffix)


def arm_path(path: PathLike) -> Path:
    """Find the folder that a sidecar's path stands for, so that `arms/*` names the arms."""
    return Path(functools.reduce(str.removesuffix, SIDECARS, os.fspath(path)))


def _checkout_of(folder: Path) -> Path | None:
    """Find what moves as one with `folder`: a git or mixkit project, or else the current folder."""
    above = (folder, *folder.parents)[:-1]
    for marker in (".git", CONFIG_NAME):
        for parent in above:
            if os.path.lexists(parent / marker):
                return parent
    return Path.cwd() if Path.cwd() in above else None


def relative_from(folder: Path) -> Callable[[str], str]:
    """Make a function that spells absolute paths from `folder`: relative inside its checkout only."""
    checkout = _checkout_of(folder)
    inside = (f"{checkout}/",) if checkout else ()
    way_to = functools.cache(lambda parent: os.path.relpath(parent, folder))

    def spell(path: str) -> str:
        parent, _, name = path.rpartition("/")
        return f"{way_to(parent)}/{name}" if path.startswith(inside) else path

    return spell
