"""Hand an arm to OLMo-core, as the YAML for its datasets or, for a folder, for a source mixture."""

import math

from mixkit.trainers.base import CountedArm, Snippet, TrainerKind
from mixkit.trainers.pretrained import pretrained_name
from mixkit.trainers.yaml_text import to_yaml

_TOKEN_MARGIN = 0.95  # token counts come from a sample


def _export(arm: CountedArm) -> Snippet:
    """Allow the repeats that a run-sized arm was built for: OLMo-core raises where a source falls short."""
    if arm.is_stream:
        return _export_stream(arm)
    epochs = arm.epochs if arm.verified.manifest.run_bytes else 0
    repeats = max(1.0, math.ceil(100 * epochs / _TOKEN_MARGIN) / 100)
    sources = [
        {
            "source_name": name,
            "target_ratio": weight,
            "paths": [f"{arm.tokenized_folder(name)}/*.npy"],
            "max_repetition_ratio": repeats,
        }
        for name, weight in arm.weights.items()
    ]
    most = int(sum(arm.amounts.values()) * repeats * _TOKEN_MARGIN)
    limit = f"Keep requested_tokens under {most:,}, or a source may fall short."
    return Snippet(to_yaml({"sources": sources}), [arm.prepare_note("FOLDER/*.npy", "olmo-core"), limit])


def _export_stream(arm: CountedArm) -> Snippet:
    assert arm.tokenizer
    tokenizer = {
        "vocab_size": arm.tokenizer.vocab_size,
        "eos_token_id": arm.tokenizer.end_of_text,
        "pad_token_id": arm.tokenizer.end_of_text,
        "identifier": pretrained_name(arm.tokenizer)[0],
    }
    common = {"dtype": arm.tokenizer.dtype.name, "tokenizer": tokenizer, "work_dir": arm.cache_folder}
    files = {"dataset": arm.shards(), "validation": arm.shards("validation")}
    text = to_yaml(
        {key: {"paths": list(map(arm.placed, paths)), **common} for key, paths in files.items() if paths}
    )
    note = f"Each is a NumpyFSLDatasetConfig, less its sequence_length. It trains on {arm.tokens():,} tokens."
    return Snippet(text, [note])


TRAINER = TrainerKind("tokens", ("olmo-core", "folder"), _export, reads_urls=True)
