"""The recommendation that a search stores beside its report."""

import os
from dataclasses import dataclass
from pathlib import Path

from mixkit import stored
from mixkit.search.surrogates import Interval, Lift

RECOMMENDATION_NAME = "automix-recommendation.json"
_KIND, _VERSION = "recommendation", 1


@dataclass(frozen=True)
class PredictedLift(Lift):
    within_noise: bool
    """True unless the runs show that the lift is above zero."""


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


@dataclass(frozen=True)
class Recommendation:
    """The mix to train on, with the evidence for it."""

    ratio: dict[str, float]
    run: int
    """The run that measured this mix."""
    score: float
    metrics: dict[str, float]
    baseline: dict[str, float]
    """The uniform mix, or the nearest to it that the bounds allow."""
    baseline_score: float | None
    """As measured. None if no run of it succeeded."""
    predicted_lift: PredictedLift
    effects: dict[str, Interval]
    """How the score changes when a tenth of the baseline is handed to each domain. Below zero helps."""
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


def save_recommendation(path: Path, recommendation: Recommendation) -> None:
    stored.save(path, recommendation, _KIND, _VERSION)


def load_recommendation(path: str | os.PathLike[str]) -> Recommendation:
    return stored.load(Path(path), Recommendation, _KIND, _VERSION)
