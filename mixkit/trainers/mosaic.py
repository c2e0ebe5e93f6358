"""Hand an arm to MosaicML Streaming, as the YAML for its streams.

Its proportions count samples. Those must be packed tokens, since a trainer truncates long documents.
"""

from mixkit.trainers.base import CountedArm, Snippet, TrainerKind
from mixkit.trainers.yaml_text import to_yaml


def _export(arm: CountedArm) -> Snippet:
    place = "remote" if "://" in arm.tokenized else "local"
    streams = {
        name: {place: arm.tokenized_folder(name), "proportion": weight}
        for name, weight in arm.weights.items()
    }
    packed = "Pack the tokens into samples of one length, as llm-foundry's concat_tokens does."
    return Snippet(to_yaml({"streams": streams}), [arm.prepare_note("FOLDER/ as shards"), packed])


TRAINER = TrainerKind("tokens", ("folder",), _export)
