"""Keep a whole copy of each eval set and task that lies at a URL, so that the gate needs no network."""

import glob
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from mixkit import stored
from mixkit.benchmarks.bfcl import ANSWER_FOLDER, other_half
from mixkit.benchmarks.rows import LABELS_ENDING
from mixkit.config import EvalSet
from mixkit.errors import MixkitError
from mixkit.remote import Entry, RemoteObject, Services, Store
from mixkit.remote.failures import Missing, Refused
from mixkit.remote.patterns import fixed_part, reached
from mixkit.runtime import Reporter, Runtime
from mixkit.seeds import fingerprint
from mixkit.urls import is_url

_FOLDER, _KIND, _VERSION = "tasks/remote", "listed", 1


@dataclass(frozen=True)
class _Listed:
    objects: tuple[RemoteObject, ...]


def refresh_sets(sets: Mapping[str, EvalSet], runtime: Runtime) -> tuple[RemoteObject, ...]:
    """Fetch those of the eval sets that lie at URLs and have changed."""
    return refresh((path for each in sets.values() for path in each.path), runtime.state, runtime.reporter)


def refresh(paths: Iterable[str], state: Path, reporter: Reporter) -> tuple[RemoteObject, ...]:
    """List each URL among `paths` again, and fetch it if it has changed. Give the objects that they reach."""
    services, found = Services(), list[RemoteObject]()
    for url in dict.fromkeys(filter(is_url, paths)):
        if not (objects := reached(url, services.objects)):
            raise MixkitError("it matches nothing.", "Check the URL.", path=url)
        entry = Entry(tuple(dict.fromkeys([*objects, *_beside(url, objects, services)])))
        Store(state / _FOLDER, reporter, services).fetch([entry], url)
        stored.save(_record(url, state), _Listed(entry.objects), _KIND, _VERSION)
        found += entry.objects
    return tuple(found)


def on_disk(path: str, state: Path) -> str:
    """Give a path as it is, and for a URL that of its latest copy. Only the first use lists it."""
    if not is_url(path):
        return path
    if not _record(path, state).exists():
        refresh([path], state, Reporter())
    entry = Entry(stored.load(_record(path, state), _Listed, _KIND, _VERSION).objects)
    first = Store(state / _FOLDER, Reporter(), Services()).fetch([entry], path)[0].objects[0]
    top, rest = first.source.removesuffix(first.url.replace("://", "/", 1)), path.replace("://", "/", 1)
    return (top if Path(top + rest).exists() else glob.escape(top)) + rest.rstrip("/")


def set_on_disk(settings: EvalSet, state: Path) -> EvalSet:
    """Replace an eval set's URLs with the paths of their local copies."""
    return replace(settings, path=tuple(on_disk(path, state) for path in settings.path))


def _record(url: str, state: Path) -> Path:
    return state / _FOLDER / f"{fingerprint(url)}.json"


def _beside(url: str, objects: list[RemoteObject], services: Services) -> list[RemoteObject]:
    """Find the labels and the answers that are read with these files, though the URL does not reach them."""
    if fixed_part(url) == url and objects[0].url != url and not url.rstrip("/").endswith(ANSWER_FOLDER):
        return []
    urls = [each.url for each in objects]
    wanted = {re.sub(r"\.jsonl(\.\w+)?$", LABELS_ENDING, found_url) for found_url in urls}
    wanted |= {other_half(found_url) for found_url in urls if found_url.endswith(".json")}
    found = []
    for other in sorted(wanted.difference(urls)):
        with suppress(Missing, Refused):  # a bucket that may not be listed refuses a name that it lacks
            found += [each for each in services.objects(other) if each.url == other]
    return found
