"""Hand an arm to MosaicML Streaming, as the YAML for its streams."""

from mixkit.errors import Message, Setting
from mixkit.trainers.base import CountedArm, Snippet, TrainerKind
from mixkit.trainers.yaml_text import to_yaml

_UNPACKED = Message(
    "A sample is taken to be one document. For packed tokens, give ", Setting("tokenizer"), "."
)


def _export(arm: CountedArm) -> Snippet:
    streams = {
        name: {"local": arm.tokenized_folder(name), "proportion": weight}
        for name, weight in arm.weights.items()
    }
    notes = [arm.prepare_note("FOLDER/ as shards", "Convert")]
    if arm.unit == "documents":
        notes += [_UNPACKED, *arm.few_documents_notes()]
    return Snippet(to_yaml({"streams": streams}), notes)


TRAINER = TrainerKind(None, _export)
