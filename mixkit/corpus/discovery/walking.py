"""Walk a domain's paths to its files: each reached once, in sorted order, with what was left out."""

import glob
import os
import re
import stat
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mixkit.config import Domain
from mixkit.corpus.discovery.non_data import cache_clutter, clutter, missing_data
from mixkit.corpus.discovery.patterns import compile_globs
from mixkit.corpus.files import Problem, ReadOptions, SourceFile, refuse
from mixkit.corpus.formats.compression import BUFFER_BYTES
from mixkit.corpus.formats.opening import first_bytes
from mixkit.corpus.formats.problems import no_access
from mixkit.corpus.reader import source_file
from mixkit.remote.patterns import WILDCARD

EXCLUDED = "excluded"

_ESCAPED = re.compile(r"\[([*?[])\]")


@dataclass(frozen=True)
class LeftOut:
    """A file or folder that a domain's path reaches, but that is not read."""

    name: str
    """Relative to its domain. A folder's ends in a slash."""
    reason: str


def identity(file: SourceFile) -> tuple[int, ...]:
    """Return a key that is equal for all the links to one file."""
    return file.stamp[:4]


def expand(paths: Sequence[str]) -> list[str]:
    """List the data files that these files, folders and globs reach."""
    found = Walk(Domain(tuple(paths)))
    refuse(found.problems)
    return [file.path for file in found.files]


def _fixed_part(path: str) -> str:
    """Return the folder that the names under a path are relative to."""
    if os.path.lexists(path):
        return path if os.path.isdir(path) else os.path.dirname(path)
    parts = path.split("/")
    wild = next(
        (i for i, part in enumerate(parts) if WILDCARD.search(_ESCAPED.sub("", part))), len(parts) - 1
    )
    return _ESCAPED.sub(r"\1", "/".join(parts[:wild])) or "/"


def _absolute(path: str) -> str:
    is_literal = os.path.isabs(path) or os.path.lexists(path) or not WILDCARD.search(path)
    path = os.path.join(os.getcwd() if is_literal else glob.escape(os.getcwd()), path)
    climbed, found, rest = path.rpartition("/../")
    if found and os.path.isdir(climbed):  # a link followed by .. does not lead back to the link's folder
        path = os.path.join(os.path.realpath(f"{climbed}/.."), rest)
    return os.path.normpath(path)


class Walk:
    """Finds one domain's files when it is made."""

    def __init__(self, domain: Domain) -> None:
        self.files: list[SourceFile] = []
        self.left_out: list[LeftOut] = []
        self.problems: list[Problem] = []
        self.named: set[str] = set()
        """The files that the user gave by their own path."""
        paths, self.base = self._roots(domain.path)
        self._include = compile_globs(domain.include) if domain.include else None
        self._exclude = compile_globs(domain.exclude) if domain.exclude else None
        last_parts = (each.rstrip("/").rpartition("/")[2] for each in (*paths, *domain.include))
        self._asked_for = compile_globs([part for part in last_parts if clutter(part.rstrip("*."))])
        self._reading = ReadOptions(fasta_headers=domain.fasta_headers)
        self._includes = domain.include
        self._reached: list[set[str]] = []
        for path in paths:
            before = len(self.files)
            self._follow(path)
            self._reached.append({file.path for file in self.files[before:]} if len(paths) > 1 else set())
        self._drop_doubles()
        self._drop_loading_script()
        self.left_out = sorted(set(self.left_out), key=lambda item: item.name)

    def leave_out(self, reasons: Mapping[str, str]) -> None:
        """Leave files out, by path, unless a path or an `include` glob reaches only such files."""
        if not reasons:
            return
        globs = (compile_globs([each]) for each in self._includes)
        included = ({file.path for file in self.files if each.search(file.name)} for each in globs)
        named = self.named.union(*(paths for paths in (*self._reached, *included) if paths <= reasons.keys()))
        for path in reasons.keys() - named:
            self._leave(path, reasons[path])
        self.files = [file for file in self.files if file.path not in reasons or file.path in named]

    def _roots(self, given: Sequence[str]) -> tuple[list[str], str]:
        """Give the paths in full, and the folder that the files' names start from."""
        paths = [_absolute(path) for path in given]
        return paths, os.path.commonpath([_fixed_part(path) for path in paths]).rstrip("/") + "/"

    def _exists(self, path: str) -> bool:
        return os.path.exists(path)

    def _follow(self, path: str) -> None:
        if os.path.lexists(path) or not WILDCARD.search(path):
            self.named.add(path)
            self._folder(path, None) if os.path.isdir(path) else self._file(path)
            return
        before, deep, after = path.partition("/**")
        if after[:1] not in ("", "/"):
            before, deep = path, ""
        reached = len(self.files) + len(self.left_out) + len(self.problems)
        for match in sorted(glob.glob(before or "/")):
            is_folder = os.path.isdir(match)
            if deep and is_folder:
                self._folder(match, compile_globs([f"**{after or '/*'}"]))
            elif not deep and self._wanted(match, is_folder):
                self._folder(match, None) if is_folder else self._file(match)
        if reached == len(self.files) + len(self.left_out) + len(self.problems):
            self.problems.append(Problem(path, "access", "it matches nothing.", "Check the path."))

    def _folder(self, top: str, glob_rest: re.Pattern[str] | None) -> None:
        """Walk real folders before linked ones, so that a folder reached twice goes by its own name."""
        waiting, linked, visited = [top], list[str](), set()
        while waiting or linked:
            folder = (waiting or linked).pop()
            try:
                status = os.stat(folder)
                if status[1:3] in visited:
                    self._leave(f"{folder}/", "a second way to a folder that is read")
                    continue
                visited.add(status[1:3])
                with os.scandir(folder) as entries:
                    found = sorted((entry.path, _is_folder(entry)) for entry in entries)
            except OSError as error:
                self.problems.append(no_access(folder, error))
                continue
            for path, is_folder in found:
                if is_folder:
                    if self._wanted(path, True):
                        (linked if os.path.islink(path) else waiting).append(path)
                elif (not glob_rest or glob_rest.search(path[len(top) + 1 :])) and self._wanted(path, False):
                    self._file(path)

    def _wanted(self, path: str, is_folder: bool) -> bool:
        name = path[len(self.base) :]
        reason = clutter(name, is_folder)
        if reason and self._asked_for.search(name.rpartition("/")[2]):
            reason = None
        if is_folder and not reason:
            reason = "an arm" if os.path.lexists(f"{path}.manifest.json") else cache_clutter(path)
        if self._exclude and self._exclude.search(name):
            reason = EXCLUDED
        elif self._include and not is_folder and not self._include.search(name):
            reason = "not included"
        elif (
            reason and reason != "hidden" and not is_folder and (problem := missing_data(path, self._exists))
        ):
            self.problems.append(problem)
        if reason:
            self._leave(f"{path}/" if is_folder else path, reason)
        return not reason

    def _file(self, path: str) -> None:
        if path in self.named and (problem := missing_data(path)):
            self.problems.append(problem)
            return
        try:
            status = os.stat(path)
        except OSError as error:
            self.problems.append(no_access(path, error))
            return
        if not stat.S_ISREG(status.st_mode) and path not in self.named:
            self._leave(path, "not a regular file")
            return
        file = source_file(path, self._reading, path[len(self.base) :], status)
        self.problems.append(file) if isinstance(file, Problem) else self.files.append(file)

    def _leave(self, path: str, reason: str) -> None:
        self.left_out.append(LeftOut(path[len(self.base) :], reason))

    def _drop_doubles(self) -> None:
        """Keep, of several names for one file, the first that shows its format."""
        kept: dict[tuple[int, ...], SourceFile] = {}
        for file in sorted(self.files, key=lambda file: (not file.format.known, file.name)):
            first = kept.setdefault(identity(file), file)
            if first.name != file.name:
                self._leave(file.path, "a second link to a file that is read")
        self.files = sorted(kept.values(), key=lambda file: file.name)

    def _drop_loading_script(self) -> None:
        """Leave out the one Python file that tells `datasets` how to load a data set's shards."""
        scripts = [file for file in self.files if file.name.endswith(".py")]
        for script in scripts if len(scripts) == 1 < len(self.files) else ():
            if script.path not in self.named and b"BasedBuilder)" in first_bytes(script, BUFFER_BYTES)[0]:
                self.files.remove(script)
                self._leave(script.path, "the data set's loading script")


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a loop of links, which is reported as a file
        return False
