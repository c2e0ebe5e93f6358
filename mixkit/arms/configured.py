"""Compare the settings that an arm was built with to those that the configuration has now."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, NamedTuple

from mixkit import stored
from mixkit.arms.known import ARMS_FOLDER
from mixkit.arms.layouts import LAYOUTS
from mixkit.arms.manifest import Configured, Manifest
from mixkit.arms.paths import PathLike, arm_path
from mixkit.arms.plan import ArmPlan
from mixkit.arms.select.prices import arm_domains, reweighted
from mixkit.arms.select.stages import earlier_stages
from mixkit.config import Arm, Domain, Project
from mixkit.config.settings import Default
from mixkit.errors import MixkitError

_NAMING = ("domains", "exclude", "shares", "boost", "pin", "cap")
_NO_EFFECT = ("role", "text")  # on what an arm holds


class ChangedSetting(NamedTuple):
    """One setting, by its dotted key in the configuration."""

    key: str
    built: Any
    now: Any
    default: Any = None


@dataclass(frozen=True)
class _RunSize:
    """The run whose size bounded a recommended mix. The first version of the file has no `max_epochs`."""

    target_bytes: int | None = None
    max_epochs: float | None = None
    target_tokens: int | None = None


@dataclass(frozen=True)
class _Recommended:
    """What an arm takes from the file that a search, an estimate or a trade-off wrote."""

    ratio: dict[str, float]
    evals: tuple[str, ...] = ()
    scale: _RunSize = _RunSize()


def resolved(
    arm: Arm, project: Project, unit_bytes: Mapping[str, float] | None = None
) -> tuple[Arm, tuple[str, ...]]:
    """Follow the files that an arm's settings name. Return them as a manifest has them, and more eval sets.

    A recommendation becomes shares, with the arm's pins, caps, boosts and choice of domains applied to them.
    Given each domain's `unit_bytes`, its shares of bytes become shares of tokens first.
    An arm without a size is made for the run that the mix was chosen for.
    """
    if arm.after:
        named = ARMS_FOLDER / os.path.basename(arm.after)
        is_name = (arm.after == named.name or named.name in project.arms) and not os.path.lexists(
            arm_path(arm.after)
        )
        arm = replace(arm, after=os.path.abspath(named if is_name else arm_path(arm.after)))
    if not arm.recommendation:
        return _with_earlier_epochs(arm), ()
    if not os.path.lexists(arm.recommendation):
        remedy = "Run `mixkit estimate` or `mixkit search` first, or correct the path."
        raise MixkitError("there is no such recommendation.", remedy, path=arm.recommendation)
    found = stored.load_any(
        Path(arm.recommendation), _Recommended, {"recommendation": 2, "estimate": 1, "tradeoff": 1}
    )
    shares, run = found.ratio, found.scale
    if run.target_bytes and run.max_epochs:
        if isinstance(arm.max_epochs, Default):
            arm = replace(arm, max_epochs=run.max_epochs)
        if not (arm.size or arm.tokens or arm.run_bytes):
            in_tokens = run.target_tokens and project.trainer.tokenizer and project.trainer.name in LAYOUTS
            arm = (
                replace(arm, tokens=run.target_tokens)
                if in_tokens
                else replace(arm, run_bytes=run.target_bytes)
            )
    if unit_bytes:
        tokens = {name: share / unit_bytes[name] for name, share in shares.items() if name in unit_bytes}
        shares = {name: tokens.get(name, 0) / (sum(tokens.values()) or 1) for name in shares}
    if arm.pin or arm.cap or arm.boost or arm.exclude or arm.domains:
        shares = reweighted(shares, arm, arm_domains(arm, {**project.domains, **shares}))
    arm = replace(arm, recommendation=None, shares=shares, pin={}, cap={}, boost={})
    return _with_earlier_epochs(arm), found.evals


def _with_earlier_epochs(arm: Arm) -> Arm:
    """Give a stage that has a size the limit on epochs of the stage before, since it is the whole run's."""
    if not (arm.after and isinstance(arm.max_epochs, Default) and (arm.size or arm.tokens or arm.run_bytes)):
        return arm
    *_, before = earlier_stages(arm.after).values()
    return replace(arm, max_epochs=max(before.settings.max_epochs, arm.max_epochs))


def configured_name(name: str | None, folder: PathLike, project: Project) -> str | None:
    """Name the configured arm that a folder is: the one whose place it has, or else its recorded one."""
    place = Path(os.path.abspath(folder))
    if place.parent.name == ARMS_FOLDER.name and place.name in project.arms:
        return place.name
    return name if name in project.arms else None


def split_as_built(project: Project, arm: ArmPlan | Manifest, folder: PathLike) -> Project:
    """Split the project's domains without reading them: into the labels that the arm has or mentions."""
    versions = (
        arm.settings,
        project.arms.get(configured_name(arm.name, folder, project) or "", arm.settings),
    )
    mentioned = (name for each in versions for key in _NAMING for name in getattr(each, key))
    names = dict.fromkeys([*arm.domains, *(arm.anchors.domains if arm.anchors else ()), *mentioned])
    domains: dict[str, Domain] = {}
    for parent, domain in project.domains.items():
        own = [
            name
            for name in names
            if domain.is_split and name.startswith(f"{parent}.") and name not in project.domains
        ]
        like = next((arm.domains[name].settings for name in own if name in arm.domains), None)
        labels = {name: domain.with_label(name.removeprefix(f"{parent}."), like) for name in own}
        domains |= labels or {parent: domain}
    return replace(project, domains=domains)


def as_configured(arm: ArmPlan | Manifest, project: Project, folder: PathLike) -> Configured:
    """Record which of an arm's settings the configuration gave, and which of those it was built without."""
    project = split_as_built(project, arm, folder)
    domains = tuple(name for name in arm.domains if name in project.domains)
    found = _differences(arm, project, configured_name(arm.name, folder, project), domains)
    return Configured(domains, {each.key: _spelled(each) for each in found})


def changes(manifest: Manifest, project: Project, folder: PathLike) -> list[ChangedSetting]:
    """List the settings that the configuration has changed since the build.

    One that a flag overrode in the build is no change for as long as the configuration leaves it alone.
    Version 1 records no flags, so there a setting counts only where the configuration spells it out.
    """
    name, project = configured_name(manifest.name, folder, project), split_as_built(project, manifest, folder)
    if not (record := manifest.configured):
        found = _differences(manifest, project, name, list(manifest.domains) if name else [])
        return [each for each in found if each.now != each.default and not each.key.endswith(".path")]
    found = _differences(manifest, project, name, record.domains)
    return [each for each in found if record.overridden.get(each.key) != _spelled(each)]


def _differences(
    arm: ArmPlan | Manifest, project: Project, name: str | None, domains: Sequence[str]
) -> Iterator[ChangedSetting]:
    """Compare an arm with the configured one of that name, if any, and with these configured domains."""
    shared = [each for each in domains if each in project.domains and each in arm.domains]
    for each in shared:
        built, now = arm.domains[each].settings, project.domains[each]
        yield from _compared(f"domains.{each}.", built.real, now.real, Domain(("/",)))
    if arm.held_out and (shared or name):
        yield from _compared("held_out.", arm.held_out, project.held_out, Project().held_out)
    if not name:
        return
    wanted = project.arms[name]
    with suppress(MixkitError):  # its recommendation is gone, which shows as a difference
        wanted, _ = resolved(wanted, project)
    anchored = {"price": "anchored"}
    built_arm, wanted = (
        replace(each, **anchored) if each.pricing == "anchored" else each  # type: ignore[arg-type]
        for each in (arm.settings, wanted)
    )
    yield from _compared(f"arms.{name}.", built_arm, wanted, Arm(price="anchored"))
    if arm.seed != project.seed:
        yield ChangedSetting("seed", arm.seed, project.seed, Project.seed)
    if arm.anchors:
        yield from _compared("anchors.", arm.anchors.protocol.settings, project.anchors, Project().anchors)
    names = None
    with suppress(MixkitError):  # it names a domain that is no longer there
        names = sorted(arm_domains(wanted, project.domains))
    drawn_on = sorted({*arm.domains, *(arm.anchors.domains if arm.anchors else ())})
    if project.domains and names != drawn_on and not (wanted.shares and names):
        yield ChangedSetting("domains", drawn_on, names or sorted(project.domains))


def _compared(prefix: str, built: Any, now: Any, default: Any) -> Iterator[ChangedSetting]:
    for key in (field.name for field in fields(built) if field.name not in _NO_EFFECT):
        values = [getattr(each, key) for each in (built, now, default)]
        if key in ("domains", "exclude") and isinstance(built, Arm):  # their order means nothing
            values = [sorted(set(each)) for each in values]
        if values[0] != values[1]:
            yield ChangedSetting(prefix + key, *values)


def _spelled(difference: ChangedSetting) -> str:
    """Spell what the configuration has, with a path as its last part, which stays when a checkout moves."""
    value = difference.now
    if difference.key.endswith((".path", ".attributes", ".after", ".tokenizer", ".recommendation")) and value:
        value = [os.path.basename(path) for path in ([value] if isinstance(value, str) else value)]
    return stored.to_json(sorted(value.items()) if isinstance(value, Mapping) else value)
