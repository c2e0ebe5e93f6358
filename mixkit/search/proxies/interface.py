"""Define what every proxy takes and gives."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from mixkit.benchmarks.scored_text import ScoredText as ScoredText
from mixkit.errors import MixkitError
from mixkit.gate import VerifiedArm
from mixkit.search.report import ItemScores, Status


@dataclass(frozen=True)
class Metric:
    """One number that a run measured, with its direction."""

    value: float
    higher_is_better: bool | None = False
    """None where nothing says, which only an unscored metric may have."""
    scored: bool = True
    items: ItemScores | None = None

    @property
    def sign(self) -> int:
        """The factor that turns the value into a loss."""
        return -1 if self.higher_is_better else 1


Metrics = dict[str, Metric]
"""What a run measured, by task, and any unscored metrics."""


class RunFailed(MixkitError):
    """One run gave no usable score. A search records it and goes on."""

    status: Status = "failed"


class RunTimedOut(RunFailed):
    """One run passed its time limit."""

    status = "timeout"


class RunDiverged(RunFailed):
    """One run gave a score that is NaN or infinite."""

    status = "nan"


class UnclearResults(RunFailed):
    """A run's results do not say what to score, or in which direction. Nor would the next run's."""


class Proxy(Protocol):
    """Trains a small model on an arm and scores it. It is picklable, so that it runs on any worker."""

    @property
    def gpus(self) -> int:
        """How many GPUs each run must have to itself."""

    def run(self, arm: VerifiedArm, steps: int, seed: int, folder: Path) -> Metrics:
        """Train on the arm, and return a finite metric for each task or raise `RunFailed`.

        `folder` belongs to this run and holds its log. Running in it again ends whatever an earlier
        attempt left running there, and reads nothing that it wrote.
        """
