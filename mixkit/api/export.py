"""Hand a verified arm, or all the stages of a run, to a trainer."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace

from mixkit.api.built import find_arm
from mixkit.arms import Manifest
from mixkit.arms.paths import PathLike
from mixkit.arms.select.stages import earlier_stages
from mixkit.config import Project
from mixkit.corpus.tokenizer import BYTE_TOKENIZER, Tokenizer, load_tokenizer
from mixkit.errors import Message, MixkitError, Setting, suggest
from mixkit.gate import VerifiedArm, verify_mixture
from mixkit.runtime import Runtime, using
from mixkit.trainers import TRAINERS
from mixkit.trainers.base import CountedArm, Schedule, Snippet, Stage, Unit
from mixkit.trainers.counting import count_arm, run_tokens
from mixkit.trainers.uploads import checked_upload
from mixkit.units import count
from mixkit.urls import is_url, redacted


@dataclass(frozen=True)
class ExportedDomain:
    """One domain's share, in bytes and in the trainer's unit."""

    share: float
    """Of the arm's text bytes."""
    bytes_per_unit: float
    weight: float
    """The same share, in the trainer's unit."""


@dataclass(frozen=True)
class Export:
    """An arm's weights as one trainer takes them."""

    target: str
    unit: Unit
    domains: dict[str, ExportedDomain]
    text: str
    """The arguments, YAML or Python that the trainer takes."""
    notes: tuple[str, ...]


def export_weights(
    project: Project,
    arm: PathLike,
    target: str | None = None,
    *,
    tokenizer: PathLike | None = None,
    tokenized: PathLike | None = None,
    uploaded: str | None = None,
    step_tokens: int | None = None,
    sequence_length: int | None = None,
    evals: Sequence[PathLike] = (),
    runtime: Runtime | None = None,
) -> Export:
    """Run the gate on an arm, and give it in the form and unit of the trainer `target`, by default its own.

    Weights in tokens need the trainer's `tokenizer`, unless the arm or the project names it. `tokenized`
    is the folder or URL for tokenised data and the trainer's caches: by default `ARM.tokenized`.
    `uploaded` is the URL of a copy of the arm, for the trainer to read.
    With `step_tokens`, the tokens in one step, the result is the schedule of the arm and its earlier stages.
    """
    if target is not None and target not in TRAINERS:
        raise MixkitError(f"there is no trainer {target!r}.", suggest(target, TRAINERS), setting="target")
    _check_steps(step_tokens, sequence_length)
    with using(runtime) as runtime:

        def verified(folder: PathLike) -> VerifiedArm:
            return verify_mixture(folder, project=project, evals=evals, runtime=runtime).verified()

        last = verified(find_arm(project, arm))
        target, after = target or _layout(last.manifest), last.manifest.settings.after
        trainer = TRAINERS[target]
        if step_tokens and not trainer.export_schedule:
            remedy = Message("Leave out ", Setting("step_tokens"), ", and run a job for each stage.")
            raise MixkitError(f"{target} takes no schedule of stages.", remedy)
        if uploaded and not trainer.reads_urls:
            raise MixkitError(f"{target} reads an arm from disk.", "Leave it out.", setting="uploaded")
        arms = [*map(verified, earlier_stages(after) if step_tokens else ()), last]
        for each in arms:
            _check_layout(each, target)
        loaded = _tokenizer(project, arms, target, tokenizer)
        names = _stage_names(arms)
        counted = [
            count_arm(each, trainer.unit, loaded, _tokenized(each, tokenized, name, len(arms)), runtime)
            for each, name in zip(arms, names, strict=True)
        ]
        if uploaded:
            urls = (f"{uploaded.rstrip('/')}/{name}" if names[1:] else uploaded for name in names)
            counted = [
                replace(each, uploaded=checked_upload(each.verified, url))
                for each, url in zip(counted, urls, strict=True)
            ]
        if step_tokens and trainer.export_schedule:
            stages = [
                Stage(name, each, run_tokens(each, runtime))
                for name, each in zip(names, counted, strict=True)
            ]
            snippet = trainer.export_schedule(_schedule(stages, step_tokens, sequence_length))
        else:
            snippet = trainer.export(counted[-1])
            if after and trainer.export_schedule:
                alone = Message(
                    "This is one stage. For the whole schedule, give ", Setting("step_tokens"), "."
                )
                snippet = Snippet(snippet.text, [*snippet.notes, alone])
    return Export(target, counted[-1].unit, _domains(counted[-1]), snippet.text, tuple(snippet.notes))


def _layout(manifest: Manifest) -> str:
    return (manifest.stream and manifest.trainer.name) or "folder"


def _check_steps(step_tokens: int | None, sequence_length: int | None) -> None:
    for name, value in {"step_tokens": step_tokens, "sequence_length": sequence_length}.items():
        if value is not None and value < 1:
            raise MixkitError(f"expected a number of tokens above zero, not {value}.", setting=name)
    if sequence_length and (not step_tokens or step_tokens % sequence_length):
        remedy = Message("Give ", Setting("step_tokens"), " exactly, as the batch size times this length.")
        raise MixkitError("a step must hold a whole number of sequences.", remedy, setting="sequence_length")


def _check_layout(arm: VerifiedArm, target: str) -> None:
    layout, layouts = _layout(arm.manifest), TRAINERS[target].layouts
    if layout not in layouts:
        readers = ", ".join(name for name, trainer in TRAINERS.items() if layout in trainer.layouts)
        remedy = Message(
            "Build it with ", Setting("trainer.name", layouts[0]), f", or export it to {readers}."
        )
        raise MixkitError(f"it has the {layout} layout, which {target} cannot read.", remedy, path=arm.path)


def _tokenizer(
    project: Project, arms: Sequence[VerifiedArm], target: str, given: PathLike | None
) -> Tokenizer | None:
    """Load the trainer's tokenizer. It must be the one that any of the arms was written or counted with."""
    unit, manifest = TRAINERS[target].unit, arms[-1].manifest
    if unit != "tokens" and not manifest.stream:
        if given:
            remedy = Message("Leave out ", Setting("tokenizer"), ".")
            raise MixkitError(f"{target} weighs domains by {unit}.", remedy)
        return None
    manifests = [arm.manifest for arm in arms]
    own = [each.trainer.tokenizer for each in manifests if each.stream and each.stream.tokenizer_digest]
    name = next(filter(None, (given, *own, project.trainer.tokenizer, manifest.trainer.tokenizer)), None)
    if not name:
        if unit == "tokens":
            remedy = Message("Give ", Setting("tokenizer"), f", which may be {BYTE_TOKENIZER!r}.")
            raise MixkitError(f"{target} weighs domains by tokens.", remedy)
        return None
    loaded = load_tokenizer(os.fspath(name), counting=not own)
    for arm in arms:
        if (stream := arm.manifest.stream) and stream.tokenizer_digest not in (None, loaded.digest):
            cause = f"it was built with {arm.manifest.trainer.tokenizer}, and {name} gives other tokens."
            raise MixkitError(cause, "Use one tokenizer for the arm and its trainer.", path=arm.path)
    return loaded


def _stage_names(arms: Sequence[VerifiedArm]) -> list[str]:
    names = [arm.path.name for arm in arms]
    return names if len(set(names)) == len(names) else [f"{at}-{name}" for at, name in enumerate(names, 1)]


def _tokenized(arm: VerifiedArm, given: PathLike | None, stage: str, stages: int) -> str:
    """Find the arm's place for tokenised data. Several stages each get a folder in the one that was given."""
    place = os.fspath(given or f"{arm.path}.tokenized")
    place = redacted(place).rstrip("/") if is_url(place) else os.path.abspath(place)
    return f"{place}/{stage}" if given and stages > 1 else place


def _schedule(stages: Sequence[Stage], step_tokens: int, sequence_length: int | None) -> Schedule:
    for stage in stages:
        if stage.tokens < step_tokens:
            cause = f"it holds {count(int(stage.tokens), 'token')}, which is less than one step."
            raise MixkitError(cause, "Build a larger stage.", path=stage.arm.verified.path)
    return Schedule(stages, step_tokens, sequence_length)


def _domains(arm: CountedArm) -> dict[str, ExportedDomain]:
    manifest, weights = arm.verified.manifest, arm.weights
    return {
        name: ExportedDomain(
            held.text_bytes / manifest.text_bytes, held.text_bytes / arm.amounts[name], weights[name]
        )
        for name, held in manifest.domains.items()
    }
