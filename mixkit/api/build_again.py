"""Build an arm again in its own place, from what it was asked to be and what is asked for now."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mixkit.arms import Manifest, arm_domains, load_manifest
from mixkit.arms.configured import changes, configured_name, split_as_built
from mixkit.arms.paths import PathLike, arm_path
from mixkit.config import Arm, Project, Unconfigured, override
from mixkit.errors import MixkitError

_MIX = ("price", "shares", "recommendation", "temperature", "domains", "exclude", "boost", "pin", "cap")
_SIZE = ("size", "tokens")


@dataclass(frozen=True)
class RebuildSettings:
    """The arguments with which `build_arm` builds an arm again."""

    project: Project
    arm: Arm
    folder: Path
    name: str | None


def settings_again(project: Project, arm: PathLike, configured: Project) -> RebuildSettings:
    """Take the arm's recorded settings, with the flags of its build, and apply the configuration's changes.

    `project` is `configured` with any flags of today. A configured arm needs no manifest.
    """
    folder = arm_path(arm)
    try:
        manifest = load_manifest(folder)
    except MixkitError:
        if (name := configured_name(None, folder, configured)) is None:
            raise
        return RebuildSettings(project, configured.arms[name], folder, name)
    name = configured_name(manifest.name, folder, configured)
    changed = [each.key for each in changes(manifest, configured, folder)]
    today, before = (split_as_built(each, manifest, folder) for each in (project, configured))
    built = _as_built(manifest, today, before, changed)
    keys = {key.rpartition(".")[2] for key in changed if key.startswith("arms.") or key == "domains"}
    keys |= {"domains" for key in changed if key.endswith((".split_by", ".topics"))}
    keys = keys.union(*(group for group in (_MIX, _SIZE) if keys & set(group)))
    wanted = configured.arms[name] if name else manifest.settings
    settings = replace(manifest.settings, **{key: getattr(wanted, key) for key in keys})
    if keys & set(_MIX):
        domains = {
            key: domain if domain.is_split else built.domains[key]
            for key, domain in (project.domains or built.domains).items()
        }
        return RebuildSettings(replace(built, domains=domains), settings, folder, manifest.name)
    priced = manifest.anchors.domains if manifest.anchors else {}
    held = [key for key in built.domains if key in manifest.domains or key in priced]
    return RebuildSettings(built, _within(settings, list(built.domains), held), folder, manifest.name)


def _as_built(manifest: Manifest, project: Project, configured: Project, changed: Sequence[str]) -> Project:
    """Make the project that built the arm, with what has changed in `configured` or is given in `project`."""

    def now(table: str, built: Any, current: Any) -> Any:
        keys = (key.removeprefix(f"{table}.") for key in changed if key.rpartition(".")[0] == table)
        return replace(built, **{key: getattr(current, key) for key in keys})

    domains = {
        name: now(f"domains.{name}", domain.settings, configured.domains.get(name))
        for name, domain in manifest.domains.items()
    }
    given = {name: each for name, each in project.domains.items() if each != configured.domains.get(name)}
    recorded = manifest if isinstance(project, Unconfigured) else project
    trainer = override(manifest.trainer, name=project.trainer.name, tokenizer=project.trainer.tokenizer)
    anchors = manifest.anchors.protocol.settings if manifest.anchors else project.anchors
    return replace(
        project,
        domains=project.domains | domains | given,
        evals=manifest.evals | project.evals,
        waivers=recorded.waivers,
        leaks=replace(project.leaks, reworded=manifest.reworded) if recorded is manifest else project.leaks,
        trainer=replace(recorded.trainer, name=trainer.name, tokenizer=trainer.tokenizer),
        anchors=now("anchors", anchors, configured.anchors),
        held_out=now("held_out", manifest.held_out or project.held_out, configured.held_out),
        seed=project.seed if "seed" in changed or project.seed != configured.seed else manifest.seed,
    )


def _within(arm: Arm, known: Sequence[str], held: Sequence[str]) -> Arm:
    """Keep an arm to the domains `held`. It forgets those that it left out, unless they are `known`."""
    tables: dict[str, Any] = {
        key: {name: value for name, value in getattr(arm, key).items() if name in known}
        for key in ("shares", "boost", "pin", "cap")
    }
    for key in ("domains", "exclude"):
        tables[key] = tuple(name for name in getattr(arm, key) if name in known)
    arm = replace(arm, **tables)
    return arm if arm_domains(arm, known) == held else replace(arm, domains=tuple(held))
