"""Build an arm: price the domains, choose their text, write the folder, and run the gate on it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from mixkit import arms
from mixkit.anchors import Anchors, measure
from mixkit.anchors.cautions import grouped
from mixkit.api.remote_labels import named_in, with_later_labels, with_named_labels
from mixkit.arms import ArmPlan, Manifest
from mixkit.arms.configured import as_configured, resolved
from mixkit.arms.known import ARMS_FOLDER
from mixkit.arms.paths import PathLike
from mixkit.arms.select.needs import needed_bytes
from mixkit.arms.select.pool import reading_trainer
from mixkit.arms.select.prices import Pricing, within_epochs
from mixkit.arms.select.stages import bytes_read, earlier_stages, used_text
from mixkit.config import Arm, Project, Trainer, Unconfigured, project_here
from mixkit.corpus import list_domains, split_domains
from mixkit.corpus.remote.view import FOR_A_BUILD, RemoteView, for_anchors
from mixkit.errors import Message, MixkitError, Setting, suggest
from mixkit.gate import GateResult, verify_mixture
from mixkit.runtime import Runtime, using
from mixkit.units import listed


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
    configured: Project | None = None,
    repair: bool = False,
    runtime: Runtime | None = None,
) -> BuiltArm:
    """Build a configured arm, or one described here, as the folder `out` (by default `arms/NAME`).

    The result holds the gate's verdict: look at `gate.ok`. The manifest records where the arm departs from
    `configured`, by default this folder's `mixkit.toml`, so that the gate can tell an override from a later
    change. With `repair`, whatever is in the arm's way is set aside, and not refused.
    """
    path = Path(out or ARMS_FOLDER / (name or (arm if isinstance(arm, str) else "arm")))
    with using(runtime) as runtime:
        arms.check_output(path, project, runtime.state, evals=evals, is_arm=True)
        plan = plan_build(project, arm, path, name=name, evals=evals, runtime=runtime)
        record = as_configured(plan, _configuration(configured, project), path)
        return _built(replace(plan, configured=record), path, Unconfigured(), runtime, repair)


def plan_build(
    project: Project,
    arm: str | Arm,
    out: PathLike | None = None,
    *,
    name: str | None = None,
    evals: Sequence[PathLike] = (),
    fetch: bool = True,
    runtime: Runtime | None = None,
) -> ArmPlan:
    """Plan what `build_arm` would write, and the space that it needs.

    Only the state folder and the store are written. Without `fetch`, remote domains are only sampled, and
    `NotFetched` says how much the store lacks.
    """
    if isinstance(arm, str):
        if arm not in project.arms:
            raise MixkitError(f"There is no arm {arm!r} in the configuration.", suggest(arm, project.arms))
        name, arm = name or arm, project.arms[arm]
    with using(runtime) as runtime:
        view = RemoteView(runtime, FOR_A_BUILD, samples_only=not fetch)
        named = named_in(resolved(Arm(recommendation=arm.recommendation), project)[0]) + named_in(arm)
        project, near = with_named_labels(project, named, view), [Path(out)] if out else []
        tiny_labels: set[str] = set()
        while True:
            pool, priced, notes = _load(project, arm, evals, near, tiny_labels, view)
            wider, rare = with_later_labels(project, priced.arm, view)
            if wider == project:
                break
            project = wider
        if rare:
            left_out = f"Only the fetched files showed these rare labels, which are left out: {listed(rare)}."
            notes.append(Message(left_out, " To keep one, give it a ", Setting("pin"), "."))
        plan = arms.plan_arm(pool, priced.pricing.shares, priced.arm, view)
        repeated = arms.held_out_overlap(pool, runtime)
    notes += (*priced.pricing.notes, *plan.notes)
    counts = pool.count_duplicates(
        {domain_name: [file.text for file in own.files] for domain_name, own in plan.domains.items()}
    )
    domains = {
        domain_name: replace(own, duplicates=counts[domain_name]) for domain_name, own in plan.domains.items()
    }
    return replace(
        plan, domains=domains, name=name, anchors=priced.anchors, notes=tuple(notes), repeated=repeated
    )


class _Priced(NamedTuple):
    arm: Arm
    """With any recommendation turned into shares."""
    anchors: Anchors | None
    units: Mapping[str, float]
    pricing: Pricing


def _load(
    project: Project,
    asked: Arm,
    evals: Sequence[PathLike],
    near: list[Path],
    tiny_labels: set[str],
    view: RemoteView,
) -> tuple[arms.DataPool, _Priced, list[str]]:
    """Load the pool of an arm's domains, and price them. Also give the notes on those that are left out."""
    arm, recommended = resolved(asked, project)
    if asked.recommendation and (lacking := [name for name in arm.shares if name not in project.domains]):
        flags = Message(Setting("domains"), ", ", Setting("split_by"), " or ", Setting("topics"))
        raise MixkitError(
            f"it has domains that are not defined here: {listed(lacking)}.",
            Message("Define them as when it was made, with the same ", flags, "."),
            path=asked.recommendation,
        )
    arms.layout_for(project.trainer, arm)  # settings that do not fit are refused before any reading
    names = arms.arm_domains(arm, project.domains)
    mentioned, notes = (*names, *arm.shares, *arm.pin, *arm.exclude), list[str]()
    if (
        arm.shares
        and not arm.domains
        and (others := [each for each in project.domains if each not in mentioned])
    ):
        notes.append(f"No share is given for {', '.join(others)}: left out.")
    tiny_labels.update(_tiny_labels(project, arm, [each for each in names if each not in tiny_labels], view))
    if tiny_labels:
        tiny = [each for each in names if each in tiny_labels]
        left_out = f"Too small to be priced, and left out: {listed(tiny)}."
        notes.append(Message(left_out, " To keep one, give it a ", Setting("pin"), "."))
        names = [each for each in names if each not in tiny_labels]
    if asked.recommendation and arm.tokens:
        notes.append("The recommended shares are of text bytes, and were turned into shares of tokens.")
    stages, measured = earlier_stages(arm.after).values(), list[Anchors | None]()

    def price(pool: arms.DataPool) -> _Priced:
        if not measured:
            measured.append(_anchors(pool, arms.anchored_domains(arm, names), view))
        units = arms.unit_bytes(pool, arm, view)
        own = resolved(asked, project, units)[0] if asked.recommendation and arm.tokens else arm
        pricing = arms.price_shares(own, pool.domains, measured[0], units)
        sized_by_recommendation = (own.run_bytes, own.tokens) != (asked.run_bytes, asked.tokens)
        if sized_by_recommendation and not (asked.pin or asked.cap):
            pricing = within_epochs(pricing, own, pool.domains, units, bytes_read(stages))
        return _Priced(own, measured[0], units, pricing)

    def needs(pool: arms.DataPool) -> dict[str, float]:
        priced = price(pool)
        return needed_bytes(pool, priced.pricing.shares, priced.arm, priced.units, stages)

    pool = arms.load_pool(
        project,
        view,
        [*evals, *recommended],
        arms.converts(project.trainer, arm),
        only=names,
        near=[*near, Path(arm.after)] if arm.after else near,
        arm=arm,
        earlier=(text for stage in stages for domain in stage.domains.values() for text in used_text(domain)),
        needs=needs,
    )
    return pool, price(pool), notes


def _tiny_labels(project: Project, arm: Arm, names: Sequence[str], runtime: Runtime) -> list[str]:
    """List the tiny labels that would shrink an anchored arm to their size, unless it names them."""
    unnamed = (
        name for name in arms.anchored_domains(arm, names) if name not in (*arm.domains, *arm.boost, *arm.cap)
    )
    labels = {name: project.domains[name] for name in unnamed if project.domains[name].label}
    listings = list_domains(labels, Trainer(tokenizer=project.trainer.tokenizer), runtime) if labels else {}
    return [name for name, listing in listings.items() if listing.is_tiny]


def rebuild_arm(
    project: Project,
    manifest: PathLike,
    out: PathLike | None = None,
    *,
    evals: Sequence[PathLike] = (),
    configured: Project | None = None,
    runtime: Runtime | None = None,
) -> BuiltArm:
    """Build the very arm that the file `manifest` records, by default beside it.

    The project's domains say where the corpus lies now. Its files may also have other names. The gate
    holds the arm to `configured`, by default this folder's `mixkit.toml`.
    """
    with using(runtime) as runtime:
        plan, folder = plan_rebuild(project, manifest, evals=evals, runtime=runtime)
        path = Path(out or folder)
        arms.check_output(path, project, runtime.state, evals=evals, is_arm=True)
        configured = _configuration(configured, Unconfigured())
        if record := plan.configured:
            now = as_configured(plan, configured, path).overridden
            moved = {key: value for key, value in now.items() if key.endswith((".path", ".attributes"))}
            plan = replace(plan, configured=replace(record, overridden=record.overridden | moved))
        return _built(plan, path, configured, runtime)


def plan_rebuild(
    project: Project,
    manifest: PathLike,
    *,
    evals: Sequence[PathLike] = (),
    fetch: bool = True,
    runtime: Runtime | None = None,
) -> tuple[ArmPlan, Path]:
    """Plan what `rebuild_arm` would write, and find the folder that the manifest belongs to."""
    path = Path(manifest)
    recorded = arms.load_manifest(path) if path.is_dir() else arms.read_manifest(path, path.resolve().parent)
    with using(runtime) as runtime:
        plan = arms.replan(recorded, project, evals, RemoteView(runtime, samples_only=not fetch))
    return plan, folder_beside(path)


def folder_beside(manifest: PathLike) -> Path:
    """Find the folder that the file `manifest` lies beside."""
    return Path(str(Path(manifest)).removesuffix(".json").removesuffix(".manifest"))


def save_held_out(
    project: Project,
    folder: PathLike,
    *,
    converted: bool = False,
    like: Sequence[Manifest] = (),
    runtime: Runtime | None = None,
) -> dict[str, Path]:
    """Write each domain's held-out text, less what the corpus also holds, for scoring a trained model.

    With `converted`, the text is read as for an arm that has a `format`. With `like`, it is the text that
    those arms hold out, whatever the project's settings.
    """
    with using(runtime) as runtime:
        arms.check_output(folder, project, runtime.state, setting="held_out")
        runtime = RemoteView(runtime, FOR_A_BUILD)
        project = split_domains(project, runtime)
        for manifest in like[:1]:
            recorded = {name: domain.settings for arm in like for name, domain in arm.domains.items()}
            project = replace(project, domains=project.domains | recorded, trainer=manifest.trainer)
        pool = arms.load_pool(project, runtime, convert=converted, like=like)
        paths = arms.write_held_out(arms.held_out_for_any_arm(pool, runtime), Path(folder))
        runtime.reporter.note(f"Held-out text of {', '.join(paths) or 'no domain'} is in {folder}.")
        runtime.reporter.note(arms.describe_overlap(arms.held_out_overlap(pool, runtime) or {}))
        return paths


def _configuration(given: Project | None, otherwise: Project) -> Project:
    """Find the configuration that a later run of the gate will hold an arm to."""
    with suppress(MixkitError):  # the gate reports a file that cannot be read
        if not isinstance(found := given or project_here(), Unconfigured) or given:
            return found
    return otherwise


def _built(plan: ArmPlan, path: Path, held_to: Project, runtime: Runtime, repair: bool = False) -> BuiltArm:
    with arms.written(plan, path, runtime, repair=repair) as manifest:
        return BuiltArm(path, manifest, verify_mixture(path, project=held_to, runtime=runtime), plan.repeated)


def _anchors(pool: arms.DataPool, names: Sequence[str], runtime: Runtime) -> Anchors | None:
    if not names:
        return None
    project = pool.project
    listings = {name: pool.listings[name] for name in names}
    if remote := {name: project.domains[name] for name in names if project.domains[name].is_remote}:
        trainer = reading_trainer(project, pool.converted)  # the same sample whatever the arm's size
        listings |= list_domains(remote, trainer, for_anchors(project, runtime))
    anchors = measure(listings, project.anchors, project.seed, runtime)
    # The listing and the pricing have said the others.
    listed_already = {caution for name in names for caution in listings[name].cautions}
    for about, finding in grouped({name: anchor.findings for name, anchor in anchors.domains.items()}):
        if finding.check not in ("needs-pin", "not-learned") and finding not in listed_already:
            runtime.reporter.note(f"{about}: {finding}")
    return anchors
