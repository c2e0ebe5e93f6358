"""The type that describes a trainer, with what its export is given and gives back."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from mixkit.errors import Message, Setting
from mixkit.gate import VerifiedArm
from mixkit.units import count

Unit = Literal["bytes", "documents", "tokens"]

_DIGITS = 12
_FEW_DOCUMENTS = 100


@dataclass(frozen=True)
class CountedArm:
    """A verified arm, counted in a trainer's unit."""

    verified: VerifiedArm
    unit: Unit
    amounts: dict[str, float]
    """How many units the arm holds of each domain."""
    tokenized: str
    """The folder under which the user keeps each domain's tokenised data."""

    @property
    def weights(self) -> dict[str, float]:
        """Each domain's share of the units, as decimals that sum to 1."""
        return {name: whole / 10**_DIGITS for name, whole in apportion(self.amounts, 10**_DIGITS).items()}

    def tokenized_folder(self, name: str) -> str:
        return os.path.join(self.tokenized, self.verified.manifest.domains[name].folder)

    def prepare_note(self, place: str, verb: str = "Tokenise") -> str:
        """Say where the exported configuration expects each domain's data."""
        step = f"{verb} each folder of {self.verified.path} to {self.tokenized}/{place}"
        return Message(step, ", or give ", Setting("tokenized"), ".")

    def few_documents_notes(self) -> list[str]:
        return [
            f"{name} has {count(int(amount), 'document')}, so its share will vary widely within an epoch."
            for name, amount in self.amounts.items()
            if amount < _FEW_DOCUMENTS
        ]


class Snippet(NamedTuple):
    """The arguments, YAML or Python that give a trainer an arm, with notes for the user."""

    text: str
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class TrainerKind:
    """All that mixkit knows about one training framework."""

    unit: Unit | None
    """What its weights count. None where that is tokens if a tokenizer is given, and documents if not."""
    export: Callable[[CountedArm], Snippet]


def apportion(amounts: Mapping[str, float], total: int) -> dict[str, int]:
    """Divide `total` into whole numbers in proportion to `amounts`, by largest remainder and with no zero."""
    scale = total / sum(amounts.values())
    wholes = {name: max(1, math.floor(amount * scale)) for name, amount in amounts.items()}
    while missing := total - sum(wholes.values()):
        step = 1 if missing > 0 else -1
        movable = (name for name in wholes if wholes[name] + step)
        wholes[max(movable, key=lambda name: step * (amounts[name] * scale - wholes[name]))] += step
    return wholes
