"""Refuse an output path that lies among source data or inside an arm. Every command follows this rule."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path

from mixkit.arms.known import is_built, known_arms, recorded_sources
from mixkit.arms.paths import SIDECARS, ArmPaths, PathLike, arm_path
from mixkit.config import Project
from mixkit.errors import Message, MixkitError, Setting
from mixkit.urls import is_url, redacted


def check_output(
    path: PathLike,
    project: Project,
    state: Path,
    *,
    setting: str = "out",
    evals: Iterable[PathLike] = (),
    arms: Iterable[PathLike] = (),
    is_arm: bool = False,
) -> None:
    """Refuse to write a file or folder where a trainer, a domain or an eval set would take it in.

    The sources are those of `project`, the paths `evals`, and those that any known arm was built from. The
    arms are all that mixkit built, and `arms`: folders that the command reads or is about to write. With
    `is_arm`, `path` is itself an arm's folder. `setting` is how the user gave the path.
    """
    folders = {Path(os.path.realpath(arm)) for arm in arms}
    sources: dict[str, Iterable[str]] = {
        f"the domain {name}": each.sources for name, each in project.domains.items()
    }
    sources |= {f"the eval set {name}": each.path for name, each in project.evals.items()}
    sources |= {f"the task {name}": [each.path] for name, each in project.tasks.items() if each.path}
    sources["an eval set"] = [os.fspath(each) for each in evals]
    for folder in known_arms(state, folders):
        with suppress(MixkitError):  # the gate reports a damaged manifest
            sources |= {
                f"{name} of the arm {folder}": paths for name, paths in recorded_sources(folder).items()
            }
    check_apart(path, sources, state, setting, folders, is_arm)


def check_apart(
    path: PathLike,
    sources: Mapping[str, Iterable[str]],
    state: Path,
    setting: str = "out",
    folders: Iterable[Path] = (),
    is_arm: bool = True,
) -> None:
    """Hold a path to that rule, given each source's paths by its description."""
    if re.match(r"(s3|gs|hf|https?):/", os.fspath(path)):  # a Path has lost the second slash
        typed = f"{redacted(os.fspath(path).replace(':/', '://', not is_url(os.fspath(path))))} is a URL."
        raise MixkitError(
            typed, Message("Give ", Setting(setting), " a place on disk, and upload it from there.")
        )
    place = ArmPaths.of(path).folder if is_arm else Path(os.path.realpath(path))
    if cause := next(_clashes(place, sources, Path(os.path.realpath(state)), set(folders), is_arm), None):
        raise MixkitError(f"{place} {cause}.", Message("Choose another folder with ", Setting(setting), "."))


def _clashes(
    place: Path, sources: Mapping[str, Iterable[str]], state: Path, folders: set[Path], is_arm: bool
) -> Iterator[str]:
    if state.is_relative_to(place):
        yield f"holds mixkit's state folder, {state}"
    for above in (place, *place.parents)[is_arm:-1]:
        if above in folders or is_built(above):
            yield f"lies inside the arm {above}, where a trainer would read it"
    if (folder := arm_path(place)) != place and (folder in folders or folder.is_dir()):
        yield f"is the place of a manifest of {folder}"
    written = [place, *(map(ArmPaths(place).sidecar, SIDECARS) if is_arm else ())]
    if not place.is_relative_to(state):  # no listing enters that hidden folder
        written += place.parents
    for name, paths in sources.items():
        for given in filterfalse(is_url, paths):
            literal = os.path.lexists(given)
            source = Path(os.path.realpath(given if literal else given.partition("**")[0] or "."))
            if source.is_relative_to(place):
                yield f"holds the source data of {name}, {given}"
            if any(each == source or (not literal and each.match(str(source))) for each in written):
                yield f"lies in the source data of {name}, {given}, which mixkit never writes to"
