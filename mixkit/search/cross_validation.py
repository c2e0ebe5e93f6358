"""Measure how well a surrogate predicts runs that it was not fitted on."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mixkit.search.surrogates import Z90, Runs, Surrogate
from mixkit.space import Array

FEWEST_RUNS = 5
_FOLDS = 5
_ENOUGH = 100  # held-out runs; more folds of a large table would only cost time


@dataclass(frozen=True)
class Accuracy:
    """The results of cross-validation. `coverage` is the fraction of scores inside their 90% intervals."""

    held_out_runs: int
    rank_correlation: float | None
    error: float
    """Root mean square, beside the `spread` (standard deviation) of the same scores."""
    spread: float
    coverage: float
    task_rank_correlations: dict[str, float | None]


def rank_correlation(predicted: Array, measured: Array) -> float | None:
    """Compute Spearman's correlation, or None where one side is constant."""
    from scipy.stats import spearmanr  # slow to import, and most fits for a prediction never need it

    return float(spearmanr(predicted, measured).statistic) if np.ptp(predicted) and np.ptp(measured) else None


def cross_validate(
    surrogate: Surrogate, runs: Runs, rng: np.random.Generator, advance: Callable[[float], None]
) -> Accuracy:
    """Predict each fold from a whole new fit of the other runs. `advance` is given parts of 1."""
    order = rng.permutation(len(runs))
    folds = np.array_split(order, _FOLDS)[: -(-_ENOUGH * _FOLDS // len(runs))]
    predictions = []
    for fold in folds:
        posterior = surrogate.fit(runs.take(np.setdiff1d(order, fold)))
        predictions.append(posterior.predict(runs.mixes[fold]))
        advance(1 / len(folds))
    losses = runs.losses[np.concatenate(folds)]
    task_mean = np.vstack([each.task_mean for each in predictions])
    run_sd = np.concatenate([each.run_sd for each in predictions])
    mean, scores = task_mean @ posterior.weights, losses @ posterior.weights
    return Accuracy(
        len(scores),
        rank_correlation(mean, scores),
        float(np.sqrt(np.mean((mean - scores) ** 2))),
        float(scores.std()),
        float(np.mean(abs(mean - scores) <= Z90 * run_sd)),
        {task: rank_correlation(task_mean[:, i], losses[:, i]) for i, task in enumerate(runs.tasks)},
    )
