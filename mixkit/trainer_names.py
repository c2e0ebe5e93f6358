"""Name the trainers that an arm can be built for. `--help` lists them, so this loads no settings."""

from typing import Literal

TrainerName = Literal[
    "folder", "stream", "nanochat", "litgpt", "nanogpt", "modded-nanogpt", "megatron", "nanotron", "olmo-core"
]
