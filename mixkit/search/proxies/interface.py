"""What every proxy takes and gives."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import NDArray

from mixkit.errors import MixkitError

if TYPE_CHECKING:
    from mixkit.gate import VerifiedArm


@dataclass(frozen=True, eq=False)
class ScoredText:
    """Text that a model is scored on. Bytes outside the mask, such as prompts, are only context."""

    data: bytes
    mask: NDArray[np.bool_]

    def bits_per_byte(self, bits: NDArray[np.floating]) -> float:
        """The mean of the counted bytes' code lengths, given those of all bytes."""
        return float(bits[self.mask].mean(dtype=np.float64))


@dataclass(frozen=True)
class Metric:
    value: float
    higher_is_better: bool = False

    @property
    def loss(self) -> float:
        """The value, signed so that lower is better."""
        return -self.value if self.higher_is_better else self.value


Metrics = dict[str, Metric]
"""What a run measured, by task."""


class RunFailed(MixkitError):
    """One run gave no usable score. A search records it and goes on."""


class RunTimedOut(RunFailed):
    """One run passed its time limit."""


class RunDiverged(RunFailed):
    """One run gave a score that is NaN or infinite."""


class Proxy(Protocol):
    """Proxies are picklable, so that they run on any worker."""

    def run(self, arm: VerifiedArm, steps: int, seed: int, folder: Path) -> dict[str, Metric]:
        """Train on the arm, and return a finite metric for each task or raise `RunFailed`.

        `folder` belongs to this run and holds its log. Running in it again ends whatever an earlier
        attempt left running there, and reads nothing that it wrote.
        """
