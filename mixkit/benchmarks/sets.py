"""Which eval sets a project has, which files they are, and what their items are called."""

import dataclasses
import glob
import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from mixkit.benchmarks.task_files import ANSWER_FOLDER, task_paths
from mixkit.config import EvalSet, Project
from mixkit.corpus import expand, format_of
from mixkit.errors import MixkitError
from mixkit.runtime import Stamp

_UNNAMED = "/"
"""Ends the key of a set that has no name of its own, so that its items are named after their files."""


@dataclass(frozen=True)
class EvalFile:
    set: str
    """The key of its eval set."""
    label: str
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
    """The configured sets, the tasks, the sets that an arm was built against, and more paths.

    A file keeps the first name under which it is given. A recorded set that is gone gives way to a
    configured one of its name.
    """
    tasks = ((name, task_paths(name, task, state)) for name, task in project.tasks.items())
    paths = [os.fspath(path) for path in extra_paths]
    configured = [*project.evals.items(), *((name, EvalSet(files)) for name, files in tasks if files)]
    places = [*paths, *(path for _, settings in configured for path in settings.path)]
    given = [
        *configured,
        *(
            (name, _relocated(settings, places))
            for name, settings in (recorded or {}).items()
            if name not in dict(configured) or all(map(_exists, settings.path))
        ),
        *((_stem(path) + _UNNAMED, EvalSet((path,))) for path in paths),
    ]
    sets: dict[str, EvalSet] = {}
    for name, settings in given:
        settings = dataclasses.replace(settings, path=tuple(map(os.path.abspath, settings.path)))
        if settings not in sets.values():
            sets[_unused(name, sets)] = settings
    return sets


def _relocated(settings: EvalSet, places: list[str]) -> EvalSet:
    """A recorded path that is gone is looked for by its name, among the given files and folders."""

    def found(path: str) -> str:
        name = os.path.basename(path)
        same = (place for place in places if os.path.basename(os.path.abspath(place)) == name)
        options = (path, *same, *(os.path.join(place, name) for place in places))
        return next(filter(_exists, options), path)

    return dataclasses.replace(settings, path=tuple(map(found, settings.path)))


def _exists(path: str) -> bool:
    return os.path.exists(path) or bool(glob.glob(path, recursive=True))


def list_files(sets: Mapping[str, EvalSet]) -> list[EvalFile]:
    """Each set's files. One that is reached twice, for the same fields, is listed the first time."""
    files: list[EvalFile] = []
    seen: set[tuple[int, int, tuple[str, ...]]] = set()
    labels: set[str] = set()
    for name, settings in sets.items():
        paths = sorted(_expand(name, settings), key=is_answer_file)
        questions: dict[str, str] = {}
        wanted = _labels(name, paths)
        for path in paths:
            stamp = Stamp.of(os.stat(path))
            if (identity := (stamp.device, stamp.inode, settings.field)) not in seen:
                seen.add(identity)
                label = questions.get(_question_file(path)) or _unused(wanted[path], labels)
                labels.add(questions.setdefault(path, label))
                files.append(EvalFile(name, label, path, os.path.realpath(path), stamp))
    return files


def list_folders(sets: Mapping[str, EvalSet]) -> tuple[str, ...]:
    """The real paths of the sets that were given as folders."""
    paths = (path for settings in sets.values() for path in settings.path)
    return tuple(os.path.realpath(path) for path in paths if os.path.isdir(path))


def shown(name: str) -> str:
    return name.removesuffix(_UNNAMED)


def is_answer_file(path: str) -> bool:
    return os.path.basename(os.path.dirname(path)) == ANSWER_FOLDER


def _question_file(path: str) -> str:
    folder, name = os.path.split(path)
    return os.path.join(os.path.dirname(folder), name) if is_answer_file(path) else path


def _expand(name: str, settings: EvalSet) -> list[str]:
    paths: list[str] = []
    for path in settings.path:
        try:
            found = expand([path])
        except MixkitError as error:
            raise MixkitError(f"Eval set {shown(name)}: {error}") from error
        if not found:
            raise MixkitError(f"Eval set {shown(name)}: {path} holds no data file. Correct its path.")
        paths += found
    return paths


def _labels(name: str, paths: list[str]) -> dict[str, str]:
    """The set's name for its only file, else `NAME/FILE`; the file's name where the set has none."""
    present = set(paths)
    own = [path for path in paths if _question_file(path) == path or _question_file(path) not in present]
    stems = Counter(map(_stem, own))
    labels = {}
    for path in paths:
        label = _stem(path)
        if stems[label] > 1:
            label = f"{os.path.basename(os.path.dirname(path))}/{label}"
        if not name.endswith(_UNNAMED):
            label = f"{name}/{label}" if len(own) > 1 else name
        labels[path] = label
    return labels


def split_name(path: str) -> tuple[str, str]:
    """A file's name without its format's and its compression's extensions, and the first of those."""
    name = os.path.basename(os.path.abspath(path))
    return os.path.splitext(os.path.splitext(name)[0] if format_of(name).compression else name)


def _stem(path: str) -> str:
    return split_name(path)[0]


def _unused(name: str, taken: Mapping[str, object] | set[str]) -> str:
    bare, number, unused = shown(name), 1, name
    while unused in taken:
        number += 1
        unused = f"{bare}~{number}{name[len(bare) :]}"
    return unused
