"""Hand an arm to Megatron-LM, as the weights and prefixes of its data path."""

from mixkit.errors import Message, MixkitError, Setting
from mixkit.trainers.base import CountedArm, Snippet, TrainerKind
from mixkit.trainers.yaml_text import decimal


def _export(arm: CountedArm) -> Snippet:
    weights = {f"{arm.tokenized_folder(name)}_text_document": weight for name, weight in arm.weights.items()}
    if spaced := [prefix for prefix in weights if len(prefix.split()) > 1]:
        remedy = Message("Use a ", Setting("tokenized"), " folder and domain names without any.")
        raise MixkitError("Megatron-LM splits its data path on white space.", remedy, path=spaced[0])
    text = " ".join(f"{decimal(weight)} {prefix}" for prefix, weight in weights.items())
    return Snippet(text, [arm.prepare_note("FOLDER_text_document.bin and .idx")])


TRAINER = TrainerKind("tokens", _export)
