"""Hand an arm to a trainer, in the form and unit that the trainer takes.

To add a trainer, write a module that defines a `TrainerKind`, and list it here.
"""

from mixkit.trainers import datasets, datatrove, folder, levanter, megatron, mosaic, nanotron, olmo_core
from mixkit.trainers.base import TrainerKind

TRAINERS: dict[str, TrainerKind] = {
    "folder": folder.TRAINER,
    "datasets": datasets.TRAINER,
    "datatrove": datatrove.TRAINER,
    "megatron": megatron.TRAINER,
    "levanter": levanter.TRAINER,
    "marin": levanter.MARIN,
    "nanotron": nanotron.TRAINER,
    "olmo-core": olmo_core.TRAINER,
    "mosaic": mosaic.TRAINER,
}
