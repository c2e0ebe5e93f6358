"""Hand an arm to a trainer, in the form and unit that the trainer takes.

To add a trainer, write a module that defines a `TrainerKind`, and list it here.
"""

from mixkit.trainers import (
    datasets,
    datatrove,
    folder,
    levanter,
    litgpt,
    megatron,
    modded_nanogpt,
    mosaic,
    nanochat,
    nanogpt,
    nanotron,
    olmo_core,
)
from mixkit.trainers.base import TrainerKind

TRAINERS: dict[str, TrainerKind] = {
    "folder": folder.TRAINER,
    "stream": datasets.STREAM,
    "datasets": datasets.TRAINER,
    "datatrove": datatrove.TRAINER,
    "nanochat": nanochat.TRAINER,
    "litgpt": litgpt.TRAINER,
    "nanogpt": nanogpt.TRAINER,
    "modded-nanogpt": modded_nanogpt.TRAINER,
    "megatron": megatron.TRAINER,
    "levanter": levanter.TRAINER,
    "marin": levanter.TRAINER,
    "nanotron": nanotron.TRAINER,
    "olmo-core": olmo_core.TRAINER,
    "mosaic": mosaic.TRAINER,
}
