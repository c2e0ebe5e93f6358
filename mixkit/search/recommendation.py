"""Define the recommendation that a search stores beside its report, and save and load it."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from mixkit import stored
from mixkit.search.extrapolation import FullScaleLift
from mixkit.search.surrogates import Interval, Lift
from mixkit.space import Bound

RECOMMENDATION_NAME = "automix-recommendation.json"
ANCHORED_KEY = "g x q"
_KIND, _VERSION = "recommendation", 2

Basis = Literal["measured", "modelled"]
"""Where a figure comes from: runs of the very mixes, or a prediction."""


@dataclass(frozen=True)
class PredictedLift(Lift):
    """A lift, with where it comes from and whether it is clear of the noise."""

    within_noise: bool
    """True unless the runs show that the lift is above zero."""
    basis: Basis = "modelled"
    noise: tuple[str, ...] = ()
    """What a measured interval allows for: `runs`, each with its own text and seed, and `items`."""

    @property
    def noise_in_words(self) -> str:
        if not self.noise:
            return ""
        runs = "The interval allows for each run's draw of text and its seed"
        if "items" in self.noise:
            return f"{runs}, and for the tasks' items."
        return f"{runs}, but not for the tasks' items: the results give no standard error for some task."


@dataclass(frozen=True)
class Change:
    """A figure under the baseline and under the recommended mix."""

    baseline: float
    recommended: float
    interval: tuple[float, float] | None
    """Of `recommended` less `baseline`, at 90%. None where the runs do not show the noise."""
    higher_is_better: bool | None
    basis: Basis

    @property
    def change(self) -> float:
        return self.recommended - self.baseline

    @property
    def outcome(self) -> str:
        """`better` or `worse`, or `higher` or `lower` for want of a direction. `unclear` within the noise."""
        low, high = self.interval or (self.change, self.change)
        if low <= 0 <= high:
            return "unclear"
        if self.higher_is_better is None:
            return "higher" if low > 0 else "lower"
        return "better" if (low > 0) == self.higher_is_better else "worse"


@dataclass(frozen=True)
class Alternative:
    """A mix to set beside the others: the recommended one, or a simple baseline."""

    ratio: dict[str, float]
    measured: float | None
    """The mean score of its `runs`."""
    runs: tuple[int, ...]
    modelled: Interval
    """Its score, as the surrogate predicts it."""
    limited_by: str
    """The domain that runs out first."""
    largest_arm_bytes: int
    """The most text that it gives, where no domain is read more than `max_epochs` times."""


@dataclass(frozen=True)
class Scale:
    """The size at which the scores were measured."""

    proxy: str
    steps: int
    run_bytes: int
    target_bytes: int | None
    repeats: dict[str, float]
    """For each domain whose text the recommended mix's proxy run repeated, how many times it read it."""
    assumption: str
    max_epochs: float | None = None
    corpus_bytes: int | None = None
    target_tokens: int | None = None
    epochs: dict[str, float] = field(default_factory=dict)
    """How many times the full-scale run will read each domain, where its size is known."""


@dataclass(frozen=True)
class Recommendation:
    """The mix to train on, with the evidence for it."""

    ratio: dict[str, float]
    run: int
    """The last run that measured this mix. `score` and `metrics` are that run's."""
    score: float
    metrics: dict[str, float]
    baseline: dict[str, float]
    """The uniform mix, or the nearest to it that the bounds allow."""
    baseline_score: float | None
    """As its first run measured it. None if no run of it succeeded."""
    predicted_lift: PredictedLift
    effects: dict[str, Interval]
    """Modelled: how the score changes when a tenth of the baseline goes to each domain. Below 0 helps."""
    verdict: str
    scale: Scale
    stopped_because: str
    improvement_correlation: float | None
    """Between expected improvement and the improvement then measured. None under three proposals."""
    runs: int
    failed_runs: int
    report: str
    """The report's name, in the same folder."""
    evals: tuple[str, ...] = ()
    """The tasks' files, which an arm built from this recommendation keeps out."""
    at_bounds: dict[str, Bound] = field(default_factory=dict)
    """The domains that a floor or a cap holds."""
    mixes: dict[str, Alternative] = field(default_factory=dict)
    """The `recommended` mix, and the simple baselines."""
    held_out: dict[str, Change] = field(default_factory=dict)
    """Each domain's held-out loss, in bits per byte."""
    unscored: dict[str, Change] = field(default_factory=dict)
    """The other metrics that the user's trainer and evaluators reported."""
    baseline_name: str = "uniform"
    """`UniMax`, where the real run's limit on epochs keeps the baseline from being uniform."""
    full_scale: FullScaleLift | None = None
    """What runs of larger sizes say of the lift in the real run."""


def mix_name(key: str) -> str:
    """Give the name that people read for a key of `Recommendation.mixes`."""
    return "anchored" if key == ANCHORED_KEY else key


def save_recommendation(path: Path, recommendation: Recommendation) -> None:
    """Write a recommendation atomically."""
    stored.save(path, recommendation, _KIND, _VERSION)


def load_recommendation(path: str | os.PathLike[str]) -> Recommendation:
    """Load the recommendation that a search wrote."""
    return stored.load(Path(path), Recommendation, _KIND, _VERSION)
