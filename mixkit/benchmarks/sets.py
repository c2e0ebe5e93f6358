"""Gather a project's eval sets, list their files, and give each file the prefix of its items' ids."""

import dataclasses
import glob
import os
from collections import Counter
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from mixkit.benchmarks.bfcl import is_answer_file, other_half
from mixkit.benchmarks.downloads import task_paths
from mixkit.benchmarks.rows import LABELS_ENDING
from mixkit.config import EvalSet, Project
from mixkit.config.settings import rebased
from mixkit.corpus import Unreadable, expand, format_of
from mixkit.errors import MixkitError
from mixkit.runtime import Stamp
from mixkit.stored import load, save
from mixkit.urls import absolute, is_url

SEARCHED_TASKS = "searched_tasks.json"
"""The file in a project's state folder that lists the tasks of its searches."""
_UNNAMED = "/"
"""Ends the key of a set that has no name of its own, so that its items are named after their files."""


@dataclass(frozen=True)
class EvalFile:
    """One file of an eval set."""

    set: str
    """The key of its eval set."""
    id_prefix: str
    """The part of its items' ids before the colon."""
    path: str
    real: str
    stamp: Stamp


def eval_sets(
    project: Project,
    extra_paths: Iterable[str | os.PathLike[str]],
    state: Path,
    recorded: Mapping[str, EvalSet] | None = None,
) -> dict[str, EvalSet]:
    """Gather the configured sets and tasks, an arm's `recorded` sets, more paths, and searched tasks.

    A file keeps the first name under which it is given. A recorded set that is gone gives way to a
    configured one of its name.
    """
    tasks = _task_sets(project, state)
    paths = [absolute(path) if is_url(str(path)) else os.fspath(path) for path in extra_paths]
    configured = [*project.evals.items(), *tasks.items()]
    places = [*paths, *(path for _, settings in configured for path in settings.path)]
    given = [
        *configured,
        *(
            (name, _relocated(settings, places))
            for name, settings in (recorded or {}).items()
            if name not in dict(configured) or all(map(_exists, settings.path))
        ),
        *((_stem(path) + _UNNAMED, EvalSet((path,))) for path in paths),
        *_searched(state, places, dict(configured)).items(),
    ]
    sets: dict[str, EvalSet] = {}
    for name, settings in given:
        settings = dataclasses.replace(settings, path=tuple(map(absolute, settings.path)))
        if settings not in sets.values():
            sets[_unused(name, sets)] = settings
    return sets


def unconfigured_paths(
    project: Project, extra_paths: Iterable[str | os.PathLike[str]], state: Path
) -> tuple[str, ...]:
    """List the eval files that `[evals]` does not name, which a recommendation must carry to its arm."""
    sets = eval_sets(project, extra_paths, state)
    return tuple(path for name, each in sets.items() if name not in project.evals for path in each.path)


def remember_tasks(project: Project, state: Path) -> None:
    """Record a search's tasks, so that `eval_sets` keeps them out of every later arm of the project."""
    sets = _load_searched(state)
    known = len(sets)
    for name, settings in _task_sets(project, state).items():
        inside = (Path(path).is_relative_to(state.parent) for path in settings.path)
        paths = (
            os.path.relpath(p, state.parent) if i else p for p, i in zip(settings.path, inside, strict=True)
        )
        if (settings := dataclasses.replace(settings, path=tuple(paths))) not in sets.values():
            is_gone = name in sets and not all(
                is_url(path) or _exists(str(state.parent / path)) for path in sets[name].path
            )
            sets[name if is_gone else _unused(name, sets)], known = settings, -1
    if len(sets) != known:
        save(state / SEARCHED_TASKS, _SearchedTasks(sets), "searched-tasks", 1)


@dataclass(frozen=True)
class _SearchedTasks:
    tasks: dict[str, EvalSet]
    """Paths inside the project are relative to it."""


def _load_searched(state: Path) -> dict[str, EvalSet]:
    path = state / SEARCHED_TASKS
    return load(path, _SearchedTasks, "searched-tasks", 1).tasks if path.is_file() else {}


def _searched(state: Path, places: list[str], configured: Container[str]) -> dict[str, EvalSet]:
    """Find the tasks of earlier searches. One that is gone is refused, unless its name is configured anew."""
    sets = {}
    for name, settings in _load_searched(state).items():
        settings = _relocated(rebased(settings, str(state.parent)), places)
        if not (gone := [path for path in settings.path if not _exists(path)]):
            sets[name] = settings
        elif name not in configured:
            raise MixkitError(
                f"a search scored it as task {name}, so it must stay out of every arm, but it is gone.",
                f"Restore it, or give its new path under [evals.{name}]. "
                f"To stop guarding against it, delete its entry in {state / SEARCHED_TASKS}.",
                path=gone[0],
            )
    return sets


def _task_sets(project: Project, state: Path) -> dict[str, EvalSet]:
    paths = {name: task_paths(name, task, state) for name, task in project.tasks.items()}
    return {name: task.eval_set(paths[name]) for name, task in project.tasks.items() if paths[name]}


def _relocated(settings: EvalSet, places: list[str]) -> EvalSet:
    """Replace each path that is gone with one of the same name, among `places` or inside them."""

    def found(path: str) -> str:
        name = os.path.basename(path)
        same = (place for place in places if os.path.basename(os.path.abspath(place)) == name)
        options = (path, *same, *(os.path.join(place, name) for place in places))
        return next(filter(_exists, options), path)

    return dataclasses.replace(settings, path=tuple(map(found, settings.path)))


def _exists(path: str) -> bool:
    return is_url(path) or os.path.exists(path) or bool(glob.glob(path, recursive=True))


def list_files(sets: Mapping[str, EvalSet]) -> list[EvalFile]:
    """List each set's files. One that is reached twice, for the same fields, is listed the first time."""
    files: list[EvalFile] = []
    seen: set[tuple[int, int, tuple[str, ...]]] = set()
    prefixes: set[str] = set()
    for name, settings in sets.items():
        paths = sorted((found for path in settings.path for found in _expand(name, path)), key=is_answer_file)
        wanted = _id_prefixes(name, paths)
        given: dict[str, str] = {}
        for path in paths:
            stamp = Stamp.of(os.stat(path))
            if (identity := (stamp.device, stamp.inode, settings.field)) not in seen:
                seen.add(identity)
                shared = given.get(other_half(path)) if is_answer_file(path) else None
                prefixes.add(given.setdefault(path, shared or _unused(wanted[path], prefixes)))
                files.append(EvalFile(name, given[path], path, os.path.realpath(path), stamp))
    return files


def set_name(key: str) -> str:
    """Turn a set's key into its name, as messages give it."""
    return key.removesuffix(_UNNAMED)


def _expand(name: str, path: str) -> list[str]:
    try:
        found = [each for each in expand([path]) if not each.endswith(LABELS_ENDING)]
    except Unreadable as error:
        named = (
            dataclasses.replace(p, cause=f"eval set {set_name(name)}: {p.cause}") for p in error.problems
        )
        raise Unreadable(*named) from error
    if not found:
        raise MixkitError(f"eval set {set_name(name)} has no data file here.", "Correct its path.", path=path)
    return found


def _id_prefixes(name: str, paths: list[str]) -> dict[str, str]:
    """Name each file: `SET` for a set's only file, else `SET/FILE`, or `FILE` where the set has no name."""
    present = set(paths)
    own = [path for path in paths if not (is_answer_file(path) and other_half(path) in present)]
    stems = Counter(map(_stem, own))
    prefixes = {}
    for path in paths:
        prefix = _stem(path)
        if stems[prefix] > 1:
            prefix = f"{os.path.basename(os.path.dirname(path))}/{prefix}"
        if not name.endswith(_UNNAMED):
            prefix = f"{name}/{prefix}" if len(own) > 1 else name
        prefixes[path] = prefix
    return prefixes


def split_name(path: str) -> tuple[str, str]:
    """Split a file's name into its stem and its format's extension, without that of any compression."""
    name = os.path.basename(os.path.abspath(path))
    return os.path.splitext(os.path.splitext(name)[0] if format_of(name).compression else name)


def _stem(path: str) -> str:
    return split_name(path)[0]


def _unused(name: str, taken: Container[str]) -> str:
    """The name, with `~2`, `~3` and so on where it is taken."""
    bare, number, unused = set_name(name), 1, name
    while unused in taken:
        number += 1
        unused = f"{bare}~{number}{name[len(bare) :]}"
    return unused
