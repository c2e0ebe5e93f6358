"""Hand an arm, or the stages of a run, to Levanter, as the YAML for `data`."""

import math
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

from mixkit.arms import SHARE_TOLERANCE, total_variation
from mixkit.errors import Message, MixkitError, Setting
from mixkit.trainers.base import TEXT_STREAMS, CountedArm, Schedule, Snippet, TrainerKind
from mixkit.trainers.file_groups import file_groups, text_field
from mixkit.trainers.pretrained import pretrained_name
from mixkit.trainers.yaml_text import to_yaml
from mixkit.units import apportion, count

Weights = dict[str, float]

_BLOCK_SIZES = (2048, 4096, 8192, 16384, 32768)  # its default, up to the last power of two that it takes
_RELATIVE_ERROR = 0.05


def _export(arm: CountedArm) -> Snippet:
    components, wanted, notes = _components(arm, "")
    size, [weights] = _whole_blocks([wanted], notes)
    return _data(arm, components, weights, size, notes)


def _export_schedule(schedule: Schedule) -> Snippet:
    """Give each stage components of its own, and start it where a step and a mixture block both start."""
    components, wanted, notes = dict[str, Any](), [], []
    for stage in schedule.stages:
        own, shares, own_notes = _components(stage.arm, stage.name)
        components |= own
        wanted.append(shares)
        notes += own_notes
    size, weights = _whole_blocks(wanted, notes)
    sequences = schedule.step_tokens // (schedule.sequence_length or schedule.step_tokens)
    multiple = size // math.gcd(size, sequences)
    steps = schedule.steps(multiple)
    for stage, whole, rounded in zip(schedule.stages, schedule.steps(), steps, strict=True):
        if rounded < whole * (1 - _RELATIVE_ERROR):
            finer = Message("Give ", Setting("sequence_length"), ", so that a stage can start at more steps.")
            raise MixkitError(
                f"Levanter can start a stage only every {count(multiple, 'step')}, so it would read "
                f"{rounded:,} of the {whole:,} steps of {stage.name}.",
                "Build a larger stage, or run a job for each." if schedule.sequence_length else finer,
            )
    stages = [list(each) for each in zip(accumulate(steps[:-1], initial=0), weights, strict=True)]
    return _data(schedule.stages[0].arm, components, stages, size, [*notes, schedule.note(steps)])


def _data(
    arm: CountedArm, components: dict[str, Any], weights: object, size: int, notes: list[str]
) -> Snippet:
    name, about = pretrained_name(arm.tokenizer)
    data = {"tokenizer": name, "components": components, "train_weights": weights, "mixture_block_size": size}
    return Snippet(to_yaml({"data": data}), [*about, *notes])


def _components(arm: CountedArm, stage: str) -> tuple[dict[str, Any], Weights, list[str]]:
    """Describe a folder's domains, or a stream as one component, with their shares and any notes."""
    if arm.is_stream:
        name, urls = stage or arm.verified.path.name, {"train_urls": arm.shard_globs()}
        if validation := arm.shard_globs("validation"):
            urls["validation_urls"] = validation
        return {name: {"cache_dir": arm.cache_folder, **_source(urls, "text")}}, {name: 1.0}, []
    components, shares, notes = dict[str, Any](), {}, list[str]()
    for domain, share in arm.weights.items():
        name, groups = f"{stage}/{domain}" if stage else domain, file_groups(arm.verified, domain)
        cache = f"{arm.tokenized_folder(domain)}-{arm.content_tag(domain)}"
        components[name], shares[name] = {"cache_dir": cache}, share
        if (field := text_field(groups)) and all(group.reader for group in groups):
            components[name] |= _source(
                {"train_urls": [arm.placed(url) for each in groups for url in each.globs]}, field
            )
        else:
            cause = (
                f"{name} is not rows with one text field, so Levanter needs its finished cache in {cache}."
            )
            notes.append(Message(cause, " Or build the arm with ", Setting("format", "jsonl"), "."))
    return components, shares, notes


def _source(urls: Mapping[str, list[str]], field: str) -> dict[str, Any]:
    return {"source": {"type": "url", **urls}, "format": {"type": "text", "text_key": field}}


def _whole_blocks(stages: Sequence[Weights], notes: list[str]) -> tuple[int, list[Weights]]:
    """Choose a block size, and weights that are whole counts in it, since Levanter rounds each count down."""
    for size in _BLOCK_SIZES:
        counts = (apportion(wanted, max(size, len(wanted))) for wanted in stages)
        rounded = [{name: whole / size for name, whole in wholes.items()} for wholes in counts]
        pairs = list(zip(rounded, stages, strict=True))
        off = [
            f"{name} gets {weights[name]:.3g}, the nearest that Levanter has to {wanted[name]:.3g}."
            for weights, wanted in pairs
            for name in wanted
            if abs(weights[name] / wanted[name] - 1) > _RELATIVE_ERROR
        ]
        if not off and all(total_variation(*pair) <= SHARE_TOLERANCE for pair in pairs):
            break
    notes += off
    return size, rounded


TRAINER = TrainerKind("tokens", ("folder", *TEXT_STREAMS), _export, _export_schedule, reads_urls=True)
