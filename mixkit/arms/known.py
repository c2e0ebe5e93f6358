"""Find the arms that a project has built, wherever they lie."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from mixkit import stored
from mixkit.arms.paths import MANIFEST, ArmPaths, arm_path, manifest_path
from mixkit.errors import MixkitError
from mixkit.urls import is_url

ARMS_FOLDER = Path("arms")
REQUESTS_FOLDER = "verified"
"""In the state folder. The gate keeps a file there for each arm that it was run on, as after each build."""


def is_built(folder: Path) -> bool:
    """Say whether either manifest lies beside this folder, which shows that mixkit built it."""
    return os.path.lexists(manifest_path(folder)) or os.path.lexists(ArmPaths(folder).markdown)


def known_arms(state: Path, near: Iterable[Path] = ()) -> list[Path]:
    """List the arms that have a manifest, oldest first. An arm's own folder may be gone.

    They are those that the gate has seen, those in the project's folder or its `arms/`,
    and those beside any of the paths `near`.
    """
    folders = set()
    for request in (state / REQUESTS_FOLDER).glob("*.json"):
        with suppress(OSError, ValueError, KeyError, TypeError):
            folders.add(Path(json.loads(request.read_bytes())["arm"]))
    for folder in {state.parent, state.parent / ARMS_FOLDER, *(path.absolute().parent for path in near)}:
        folders.update(arm_path(path) for path in Path(os.path.realpath(folder)).glob(f"*{MANIFEST}"))
    ages = {}
    for arm_folder in folders:
        with suppress(OSError):
            ages[arm_folder] = manifest_path(arm_folder).stat().st_mtime_ns
    return sorted(ages, key=lambda arm_folder: (ages[arm_folder], arm_folder))


def recorded_sources(folder: Path) -> dict[str, tuple[str, ...]]:
    """Read the paths of an arm's domains and eval sets, without the cost of loading its list of files."""
    try:
        content = stored.decode(manifest_path(folder).read_bytes(), _RecordedSources)
    except (OSError, ValueError, RecursionError) as error:
        raise MixkitError("not a usable manifest.", path=manifest_path(folder)) from error
    paths = {
        f"the domain {name}": domain.settings.path + domain.settings.attributes
        for name, domain in content.domains.items()
    }
    paths |= {f"the eval set {name}": each.path for name, each in content.evals.items()}
    return {
        name: tuple(os.path.join(folder.parent, path) for path in each if not is_url(path))
        for name, each in paths.items()
    }


class _RecordedPaths(msgspec.Struct):
    path: tuple[str, ...]
    attributes: tuple[str, ...] = ()


class _RecordedDomain(msgspec.Struct):
    settings: _RecordedPaths


class _RecordedSources(msgspec.Struct):
    domains: dict[str, _RecordedDomain]
    evals: dict[str, _RecordedPaths]
