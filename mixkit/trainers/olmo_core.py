"""Hand an arm to OLMo-core, as the YAML for a source mixture."""

import math

from mixkit.trainers.base import CountedArm, Snippet, TrainerKind
from mixkit.trainers.yaml_text import to_yaml

_TOKEN_MARGIN = 0.95  # token counts come from a sample


def _export(arm: CountedArm) -> Snippet:
    """Allow the repeats that a run-sized arm was built for: OLMo-core raises where a source falls short."""
    manifest = arm.verified.manifest
    epochs = (manifest.run_bytes or 0) / manifest.text_bytes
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
    return Snippet(to_yaml({"sources": sources}), [arm.prepare_note("FOLDER/*.npy"), limit])


TRAINER = TrainerKind("tokens", _export)
