"""Hand an arm to nanotron, as the YAML for a stage's dataset."""

from mixkit.trainers.base import CountedArm, Snippet, TrainerKind
from mixkit.trainers.yaml_text import to_yaml


def _export(arm: CountedArm) -> Snippet:
    folders = [arm.tokenized_folder(name) for name in arm.weights]
    dataset = {"dataset_folder": folders, "dataset_weights": list(arm.weights.values())}
    return Snippet(to_yaml({"dataset": dataset}), [arm.prepare_note("FOLDER/")])


TRAINER = TrainerKind("tokens", _export)
