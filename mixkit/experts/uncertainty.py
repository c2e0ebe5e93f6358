"""Say how sure the estimate's best mix is, and what it gains on task items that did not choose it.

The intervals hold the noise of the items and of the domains' samples, and not the error of the model.
"""

import numpy as np

from mixkit.experts.estimate import Estimate, TaskEstimate
from mixkit.experts.optimum import Weighting, best_mixes
from mixkit.space import Array, Space

_RESAMPLES, _GAIN_RESAMPLES = 64, 256
_FEW_RESAMPLES, _MANY_AFFINITIES = 24, 20_000_000
_FOLDS = 5


def resampled_mixes(
    estimate: Estimate, space: Space, weights: Array, best: Array, rng: np.random.Generator
) -> Array:
    """Find the best mix again as if the tasks' items and the domains' samples had been drawn anew."""
    is_large = sum(task.affinities.size for task in estimate.by_task.values()) > _MANY_AFFINITIES
    count = _FEW_RESAMPLES if is_large else _RESAMPLES
    signs = _signs(estimate, count, rng)
    weightings = [
        Weighting(
            (weight * _resampled(task, count, rng)).astype(np.float32),
            _redrawn(task, signs).astype(np.float32),
        )
        for task, weight in zip(estimate.by_task.values(), weights / weights.sum(), strict=True)
    ]
    return best_mixes(estimate, space, weightings, 0.9 * best + 0.1 * space.uniform())


def held_back_gains(
    estimate: Estimate, space: Space, weights: Array, baselines: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Cross-validate the best mix: each item is scored under the mix that four other fifths of them chose.

    Returns the loss that it saves over each baseline by (baseline, task), and the same for each of many
    resamples of the items and the domains' text.
    """
    tasks = list(estimate.by_task.values())
    folds = [rng.permutation(task.items.max() + 1)[task.items] % _FOLDS for task in tasks]
    weightings = []
    for task, fold, weight in zip(tasks, folds, weights / weights.sum(), strict=True):
        chosen = task.weights[:, None] * (fold[:, None] != np.arange(_FOLDS))
        weightings.append(Weighting((weight * chosen / (chosen.sum(0) + 1e-30)).astype(np.float32)))
    if all(task.items.max() == 0 for task in tasks):  # no other item can choose a mix
        mixes = np.tile(space.uniform(), (_FOLDS, 1))
    else:
        mixes = best_mixes(estimate, space, weightings, space.uniform())
    mixes, baselines = estimate.effective(mixes), estimate.effective(baselines)
    signs = _signs(estimate, _GAIN_RESAMPLES, rng)
    gains, resamples = [], []
    for task, fold in zip(tasks, folds, strict=True):
        saved = task.segment_losses(baselines).T - task.segment_losses(mixes)[np.arange(len(fold)), fold]
        # To first order, a change in an expert's loss moves a mix's by the part that the domain teaches.
        taught = _taught(task, baselines) - _taught(task, mixes).mean(0)
        gains.append(saved @ task.weights)
        resamples.append(saved @ _resampled(task, _GAIN_RESAMPLES, rng) + taught * task.draw_noise @ signs)
    return np.stack(gains, 1).astype(float), np.stack(resamples, 1).transpose(2, 0, 1)


def _taught(task: TaskEstimate, mixes: Array) -> Array:
    useful = task.affinities @ mixes.T.astype(np.float32)
    return np.asarray(mixes * ((task.weights[:, None] / useful).T @ task.affinities))


def _signs(estimate: Estimate, count: int, rng: np.random.Generator) -> Array:
    """Draw, by (domain, resample), how many typical changes another sample would make to an expert."""
    return rng.standard_normal((len(estimate.domains), count))


def _redrawn(task: TaskEstimate, signs: Array) -> Array:
    sharpness = 1 / (task.weights @ (1 / task.sharpness))
    return np.exp2(np.clip(sharpness * task.draw_noise[:, None] * signs, -20, 20))


def _resampled(task: TaskEstimate, count: int, rng: np.random.Generator) -> Array:
    """Weigh the segments by (segment, resample), with a random weight an item: the Bayesian bootstrap."""
    weights = task.weights[:, None] * rng.exponential(size=(task.items.max() + 1, count))[task.items]
    return np.asarray(weights / weights.sum(0))
