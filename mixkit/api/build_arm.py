"""Build an arm: price the domains, choose their text, write the tree, and run the gate on it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mixkit import arms
from mixkit.anchors import Anchors, measure
from mixkit.arms import ArmPlan, Manifest
from mixkit.arms.paths import PathLike, tree_of
from mixkit.config import Arm, Project
from mixkit.errors import MixkitError, suggest
from mixkit.gate import GateResult, verify_mixture
from mixkit.runtime import Runtime, using
from mixkit.search.recommendation import load_recommendation

ARMS_FOLDER = Path("arms")


@dataclass(frozen=True)
class BuiltArm:
    """An arm on disk, with the gate's result."""

    path: Path
    manifest: Manifest
    gate: GateResult
    repeated: Mapping[str, float] | None
    """As in `ArmPlan`."""


def build_arm(
    project: Project,
    arm: str | Arm,
    out: PathLike | None = None,
    *,
    name: str | None = None,
    evals: Sequence[PathLike] = (),
    runtime: Runtime | None = None,
) -> BuiltArm:
    """Build a configured arm, or one described here, as the tree `out` (by default `arms/NAME`).

    The result holds the gate's verdict: look at `gate.ok`.
    """
    path = Path(out or ARMS_FOLDER / (name or (arm if isinstance(arm, str) else "arm")))
    with using(runtime) as runtime:
        arms.check_apart(path, project.domains, runtime.state)
        return _built(plan_build(project, arm, name=name, evals=evals, runtime=runtime), path, runtime)


def plan_build(
    project: Project,
    arm: str | Arm,
    *,
    name: str | None = None,
    evals: Sequence[PathLike] = (),
    runtime: Runtime | None = None,
) -> ArmPlan:
    """Plan what `build_arm` would write, and the space that it needs. Nothing is written but the cache."""
    if isinstance(arm, str):
        if arm not in project.arms:
            raise MixkitError(f"There is no arm {arm!r} in the configuration.", suggest(arm, project.arms))
        name, arm = name or arm, project.arms[arm]
    if arm.after:
        arm = replace(arm, after=os.path.abspath(_earlier_stage(project, arm.after)))
    if arm.recommendation:
        found = load_recommendation(arm.recommendation)
        arm, evals = replace(arm, recommendation=None, shares=found.ratio), [*evals, *found.evals]
    arms.layout_for(project.trainer, arm)  # settings that do not fit are refused before any reading
    names = arms.arm_domains(arm, project.domains)
    mentioned, notes = (*names, *arm.shares, *arm.pin, *arm.exclude), list[str]()
    if (
        arm.shares
        and not arm.domains
        and (others := [each for each in project.domains if each not in mentioned])
    ):
        notes.append(f"No share is given for {', '.join(others)}: left out.")

    with using(runtime) as runtime:
        own = replace(project, domains={domain: project.domains[domain] for domain in names})
        pool = arms.load_pool(own, runtime, evals, convert=arms.converts(project.trainer, arm))
        anchors = _anchors(pool, arms.anchored_domains(arm, names), runtime)
        pricing = arms.price_shares(arm, pool.domains, anchors)
        plan = arms.plan_arm(pool, pricing.shares, arm, runtime)
        repeated = arms.repeated_shares(pool, runtime)
    notes += (*pricing.notes, *plan.notes)
    return replace(plan, name=name, anchors=anchors, notes=tuple(notes), repeated=repeated)


def rebuild_arm(
    project: Project,
    manifest: PathLike,
    out: PathLike | None = None,
    *,
    evals: Sequence[PathLike] = (),
    runtime: Runtime | None = None,
) -> BuiltArm:
    """Build the very arm that the file `manifest` records, by default beside it.

    The project's domains say where the corpus lies now. Its files may also have other names.
    """
    with using(runtime) as runtime:
        plan, own_tree = plan_rebuild(project, manifest, evals=evals, runtime=runtime)
        path = Path(out or own_tree)
        arms.check_apart(path, project.domains, runtime.state)
        return _built(plan, path, runtime)


def plan_rebuild(
    project: Project, manifest: PathLike, *, evals: Sequence[PathLike] = (), runtime: Runtime | None = None
) -> tuple[ArmPlan, Path]:
    """Plan what `rebuild_arm` would write, and find the tree that the manifest belongs to."""
    path = Path(manifest)
    recorded = arms.load_manifest(path) if path.is_dir() else arms.read_manifest(path, path.resolve().parent)
    with using(runtime) as runtime:
        plan = arms.replan(recorded, project, evals, runtime)
    return plan, Path(str(path).removesuffix(".json").removesuffix(".manifest"))


def save_held_out(
    project: Project, folder: PathLike, *, converted: bool = False, runtime: Runtime | None = None
) -> dict[str, Path]:
    """Write each domain's held-out text, less what the corpus repeats, for scoring a trained model.

    With `converted`, the text is read as for an arm that has a `format`.
    """
    with using(runtime) as runtime:
        arms.check_apart(Path(folder), project.domains, runtime.state)
        pool = arms.load_pool(project, runtime, convert=converted)
        paths = arms.write_held_out(arms.held_out_for_any_arm(pool, runtime), Path(folder))
        runtime.reporter.note(f"Held-out text of {', '.join(paths) or 'no domain'} is in {folder}.")
        runtime.reporter.note(arms.describe_repeats(arms.repeated_shares(pool, runtime) or {}))
        return paths


def _earlier_stage(project: Project, after: str) -> Path:
    """Find the stage before: a folder, or else the arm that is built under that name."""
    named = ARMS_FOLDER / os.path.basename(after)
    is_name = after == named.name or named.name in project.arms
    return named if is_name and not os.path.lexists(tree_of(after)) else tree_of(after)


def _built(plan: ArmPlan, path: Path, runtime: Runtime) -> BuiltArm:
    with arms.written(plan, path, runtime) as manifest:
        return BuiltArm(path, manifest, verify_mixture(path, runtime=runtime), plan.repeated)


def _anchors(pool: arms.DataPool, names: Sequence[str], runtime: Runtime) -> Anchors | None:
    if not names:
        return None
    project = pool.project
    anchors = measure({name: pool.listings[name] for name in names}, project.anchors, project.seed, runtime)
    for name, anchor in anchors.domains.items():
        for finding in anchor.findings:  # the listing and the pricing have said the others
            if finding.check != "needs-pin" and finding not in pool.listings[name].cautions:
                runtime.reporter.note(f"{name}: {finding}")
    return anchors
