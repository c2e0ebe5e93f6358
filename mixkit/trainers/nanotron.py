"""Hand an arm to nanotron, as the YAML for its data stages or, for one folder, for a stage's dataset."""

import os
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from mixkit.trainers.base import CountedArm, Schedule, Snippet, Stage, TrainerKind
from mixkit.trainers.pretrained import pretrained_name
from mixkit.trainers.yaml_text import to_yaml


def _export(arm: CountedArm) -> Snippet:
    if arm.is_stream:
        return _data_stages([Stage(arm.verified.path.name, arm, arm.tokens())], [1])
    return Snippet(to_yaml({"dataset": _dataset(arm)}), _notes(arm))


def _export_schedule(schedule: Schedule) -> Snippet:
    steps = schedule.steps()
    text, notes = _data_stages(schedule.stages, list(accumulate(steps[:-1], initial=1)))
    return Snippet(text, [*notes, schedule.note(steps)])


def _data_stages(stages: Sequence[Stage], starts: Sequence[int]) -> Snippet:
    name, notes = pretrained_name(stages[0].arm.tokenizer)
    listed = [
        {
            "name": stage.name,
            "start_training_step": start,
            "data": {"dataset": _dataset(stage.arm), "seed": abs(stage.arm.verified.manifest.seed)},
        }
        for stage, start in zip(stages, starts, strict=True)
    ]
    text = to_yaml({"tokenizer": {"tokenizer_name_or_path": name}, "data_stages": listed})
    return Snippet(text, [*notes, *(note for stage in stages for note in _notes(stage.arm))])


def _dataset(arm: CountedArm) -> dict[str, Any]:
    if not arm.is_stream:
        folders = [arm.tokenized_folder(name) for name in arm.weights]
        return {"dataset_folder": folders, "dataset_weights": list(arm.weights.values())}
    assert arm.tokenizer
    return {
        "dataset_folder": [os.path.dirname(arm.shards()[0])],
        "dataset_weights": [1.0],
        "tokenizer_name": pretrained_name(arm.tokenizer)[0],
        "vocab_size": arm.tokenizer.vocab_size,
        "token_size_in_bytes": arm.tokenizer.dtype.itemsize,
    }


def _notes(arm: CountedArm) -> list[str]:
    if not arm.is_stream:
        return [arm.prepare_note("FOLDER/", "nanotron")]
    return [
        f"nanotron takes no validation set. Its tokens are in {path}." for path in arm.shards("validation")
    ]


TRAINER = TrainerKind("tokens", ("nanotron", "folder"), _export, _export_schedule)
