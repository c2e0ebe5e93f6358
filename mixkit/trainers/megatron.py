"""Hand an arm to Megatron-LM, as its data arguments or, for a folder, as the words of its data path."""

import os
import shlex

from mixkit.corpus.tokenizer import BYTE_TOKENIZER
from mixkit.errors import Message, MixkitError, Setting
from mixkit.trainers.base import CountedArm, Snippet, TrainerKind
from mixkit.trainers.file_groups import file_groups, text_field
from mixkit.trainers.pretrained import pretrained_name
from mixkit.trainers.yaml_text import decimal


def _export(arm: CountedArm) -> Snippet:
    if arm.is_stream:
        return _export_stream(arm)
    # preprocess_data.py ends each prefix in the name of the field that it read.
    fields = {name: text_field(file_groups(arm.verified, name)) or "text" for name in arm.weights}
    folders = {name: domain.folder for name, domain in arm.verified.manifest.domains.items()}
    stems = {
        name: os.path.join(arm.tokenized, folder.replace(" ", "%20")) for name, folder in folders.items()
    }
    weights = {f"{stems[name]}_{fields[name]}_document": w for name, w in arm.weights.items()}
    if spaced := [prefix for prefix in weights if len(prefix.split()) > 1]:
        remedy = Message("Use a ", Setting("tokenized"), " folder, domains and fields without any.")
        raise MixkitError("Megatron-LM splits its data path on white space.", remedy, path=spaced[0])
    text = " ".join(f"{decimal(weight)} {prefix}" for prefix, weight in weights.items())
    keys = [
        f"The text of {name} is under the JSON key {key}." for name, key in fields.items() if key != "text"
    ]
    keys += ["Write each space in a folder's name as %20 there."] * any(
        " " in folder for folder in folders.values()
    )
    return Snippet(text, [arm.prepare_note("FOLDER_FIELD_document.bin and .idx", "megatron"), *keys])


def _export_stream(arm: CountedArm) -> Snippet:
    """Name a cache too: Megatron's own lies inside the arm, and is keyed by path and not by content."""
    assert arm.tokenizer
    [training], [validation] = arm.shards(), arm.shards("validation")
    words = ["--train-data-path", training.removesuffix(".bin")]
    words += ["--valid-data-path", validation.removesuffix(".bin")]
    words += ["--data-cache-path", arm.cache_on_disk, "--tokenizer-type"]
    if arm.tokenizer.name == BYTE_TOKENIZER:  # the null tokenizer adds the end-of-text token to its size
        return Snippet(shlex.join([*words, "NullTokenizer", "--vocab-size", str(arm.tokenizer.end_of_text)]))
    name, notes = pretrained_name(arm.tokenizer)
    return Snippet(shlex.join([*words, "HuggingFaceTokenizer", "--tokenizer-model", name]), notes)


TRAINER = TrainerKind("tokens", ("megatron", "folder"), _export)
