"""The surrogate's settings, and the fit that weighs its hypotheses against each other."""

import math
import operator
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from mixkit.errors import MixkitError
from mixkit.search.space import Array
from mixkit.search.surrogates import families, names
from mixkit.search.surrogates.inference import Family, Hypotheses, climb, shortlist, weigh
from mixkit.search.surrogates.laws import Linear
from mixkit.search.surrogates.posterior import Conditioned, Posterior, one_thread
from mixkit.search.surrogates.runs import Runs

Kind = Literal["transfer", "quadratic"]

# Gauss-Newton steps, and how many nats behind its task's best a hypothesis may then lie.
_ROUNDS = ((3, 8.0), (20, 4.0))
_LAST_STEPS = 40
_LIMITS, _MOST_CELLS = (4096, 256, 1024), 50_000_000
_CANDIDATES, _MANY_RUNS = 6, 96  # with more runs, two candidates of a family are enough
_USUAL_CORRELATION = 0.3
_CORRELATION_RUNS = 5


@dataclass(frozen=True, eq=False)
class Surrogate:
    """`weights` are 1 unless given. `own_domains` names the domain that a task is held out from.

    `prior` is a fit of cheaper or earlier runs over the same domains, at any scale of loss. Its predictions
    are one more hypothesis, so they give way where the runs contradict them.
    """

    kind: Kind = "transfer"
    weights: Mapping[str, float] = field(default_factory=dict)
    own_domains: Mapping[str, str] = field(default_factory=dict)
    prior: Posterior | None = None

    def fit(self, runs: Runs) -> Posterior:
        if not len(runs) or not runs.tasks or not np.isfinite(runs.losses).all():
            raise MixkitError("A surrogate needs at least one run, with a finite loss for every task.")
        _check_size(runs)
        weights = np.array([self.weights.get(task, 1.0) for task in runs.tasks])
        centre = runs.losses.mean(0)
        spread = runs.losses.std(0) if len(runs) > 1 else 0.05 * abs(centre)
        scale = np.maximum(spread, 1e-9 * abs(centre) + 1e-100)
        losses = ((runs.losses - centre) / scale).T
        with one_thread():
            count = _CANDIDATES if len(runs) <= _MANY_RUNS else 2
            found = [part for family in self._families(runs) for part in shortlist(family, losses, count)]
            for steps, margin in _ROUNDS:  # a linear law's evidence is the same wherever it stands
                found = [
                    of if isinstance(of.family.law, Linear) else climb(of, losses, steps) for of in found
                ]
                found = _contenders([weigh(of, losses) for of in found], margin)
            parts = tuple(Conditioned.on(climb(of, losses, _LAST_STEPS), losses) for of in found)
            return Posterior(runs, weights / weights.sum(), centre, scale, parts, _error_correlation(parts))

    def _families(self, runs: Runs) -> list[Family]:
        if self.kind == "quadratic":
            own = [families.quadratic(runs.mixes, len(runs.tasks))]
        else:
            hints = names.mentions(runs.tasks, runs.domains)
            for row, task in zip(hints, runs.tasks, strict=True):
                if task in self.own_domains:
                    row[:] = [2.0 * (domain == self.own_domains[task]) for domain in runs.domains]
            setting = families.FitInputs.of(runs.mixes, names.kindred(runs.domains), hints)
            own = families.default(setting)
        return [*own, families.borrowed(runs.mixes, runs.tasks, self.prior)] if self.prior else own


def _check_size(runs: Runs) -> None:
    size = len(runs), len(runs.domains), len(runs.tasks)
    if any(map(operator.gt, size, _LIMITS)) or math.prod(size) > _MOST_CELLS:
        raise MixkitError(
            "{:,} runs of {:,} domains and {:,} metrics are too many to fit. ".format(*size)
            + "The limits are {:,}, {:,} and {:,}, ".format(*_LIMITS)
            + f"and {_MOST_CELLS:,} for their product. Choose fewer metrics with --metric, or fewer runs."
        )


def _contenders(found: list[Hypotheses], margin: float) -> list[Hypotheses]:
    """Drop what lies more than `margin` behind, and normalise the weights of each task's remainder."""
    task = np.concatenate([of.task for of in found])
    log_weight = np.concatenate([of.log_weight for of in found])
    best, total = np.full((2, task.max() + 1), -np.inf)
    np.maximum.at(best, task, log_weight)
    close = log_weight >= best[task] - margin
    np.logaddexp.at(total, task[close], log_weight[close])
    kept = [of.take(of.log_weight >= best[of.task] - margin) for of in found]
    return [replace(of, log_weight=of.log_weight - total[of.task]) for of in kept if len(of.task)]


def _error_correlation(parts: tuple[Conditioned, ...]) -> Array:
    """Between the tasks' leave-one-out errors, drawn toward the usual value while runs are few."""
    errors: Array = np.sum([part.shares.T @ part.left_out()[0] for part in parts], 0)
    errors /= np.sqrt((errors**2).mean(1, keepdims=True)) + 1e-100
    correlation = errors @ errors.T + _CORRELATION_RUNS * _USUAL_CORRELATION
    correlation /= errors.shape[1] + _CORRELATION_RUNS
    np.fill_diagonal(correlation, 1.0)
    return correlation
