"""Fit a surrogate: shortlist hypotheses for each task, find their modes, and weigh them by evidence."""

import math
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Literal

import numpy as np

from mixkit.errors import Message, MixkitError, Setting
from mixkit.experts import Estimate
from mixkit.experts.discount import RepeatDiscount
from mixkit.search.surrogates import families, names
from mixkit.search.surrogates.earlier import EarlierRuns
from mixkit.search.surrogates.from_estimate import Calibrated, Experts
from mixkit.search.surrogates.inference import Family, Hypotheses, find_mode, shortlist, weigh
from mixkit.search.surrogates.laws import Linear
from mixkit.search.surrogates.posterior import Posterior, Predictor, one_thread
from mixkit.search.surrogates.runs import Runs
from mixkit.space import Array

# Gauss-Newton steps, and how many nats behind its task's best a hypothesis may then lie.
_ROUNDS = ((3, 8.0), (20, 4.0))
_LAST_STEPS = 40
_LIMITS, _MOST_CELLS = (4096, 1024, 1024), 50_000_000
_CANDIDATES, _MANY_RUNS = 6, 96  # with more runs, two candidates of a family are enough
_TEXT_HINT = 0.5
_SAME_SCALE = 0.5  # in standard deviations of the earlier runs' losses
_USUAL_CORRELATION = 0.3
_CORRELATION_RUNS = 5


@dataclass(frozen=True, eq=False)
class Surrogate:
    """A regression from a mix to each task's loss, before it is fitted.

    `weights` are 1 unless given. `own_domains` names the domain that a task is held out from.
    `prior` is a fit of cheaper or earlier runs over the same domains, at any scale of loss. Its predictions
    are one more hypothesis, so they give way where the runs contradict them. So does the experts'
    `estimate`, which may lack some of the tasks and domains.
    """

    kind: Literal["transfer", "quadratic"] = "transfer"
    weights: Mapping[str, float] = field(default_factory=dict)
    own_domains: Mapping[str, str] = field(default_factory=dict)
    prior: Posterior | None = None
    estimate: Estimate | None = None
    earlier: EarlierRuns | None = None
    """The runs of `prior`. Where new runs show them to be at the same scale, all are fitted as one table."""
    discount: RepeatDiscount | None = None
    """With this it predicts for the full-scale run, whose repeats are worth less."""
    runs_repeat: bool = False
    """Whether the fitted runs repeated text as that run will."""

    def fit(self, runs: Runs) -> Posterior:
        if not len(runs) or not runs.tasks or not np.isfinite(runs.losses).all():
            raise MixkitError("There is nothing to fit.", "Give a run with a finite loss for every task.")
        if discount := self.discount:
            seen = replace(runs, mixes=discount.effective(runs.mixes)) if self.runs_repeat else runs
            fit = replace(self, discount=None).fit(seen)
            return replace(fit, runs=runs, inputs=lambda mixes: fit.inputs(discount.effective(mixes)))
        if not (self.earlier and (pooled := self.pooled_tasks(runs))):
            return self._fit(runs)
        alone, earlier = self._over_components(self.earlier), self.earlier
        fits = [alone._fit(earlier.joined(runs, pooled))]
        if others := [task for task in runs.tasks if task not in pooled]:
            own = replace(runs.of_tasks(others), domains=earlier.runs.domains)
            fits.append(alone._fit(replace(own, mixes=earlier.to_components(runs.mixes))))
        return replace(_side_by_side(fits, runs, self._weights(runs)), inputs=earlier.to_components)

    def with_earlier(self, earlier: EarlierRuns | None) -> "Surrogate":
        """Learn from these runs too."""
        if earlier is None:
            return self
        fit = replace(self._over_components(earlier), kind="transfer").fit(earlier.runs)
        prior = replace(fit, runs=earlier.as_today(), inputs=earlier.to_components)
        return replace(self, prior=prior, earlier=earlier)

    def pooled_tasks(self, runs: Runs) -> list[str]:
        """List the tasks for which earlier runs count as these runs do.

        That is none if most tasks' losses lie well off what the earlier runs predict, as at another scale.
        """
        if not (self.earlier and self.prior):
            return []
        if not (tasks := [task for task in runs.tasks if task in self.earlier.same_tasks]):
            return []
        columns = list(map(self.prior.runs.tasks.index, tasks))
        gaps = runs.of_tasks(tasks).losses - self.prior.task_means(runs.mixes)[:, columns]
        return tasks if np.median(abs(gaps.mean(0)) / self.prior.scale[columns]) < _SAME_SCALE else []

    def _over_components(self, earlier: EarlierRuns) -> "Surrogate":
        """Make a surrogate for mixes of the earlier runs' components. The estimate has no merged domain."""
        fits = self.estimate and set(self.estimate.domains) <= set(earlier.runs.domains)
        return replace(
            self, prior=None, earlier=None, discount=None, estimate=self.estimate if fits else None
        )

    def _weights(self, runs: Runs) -> Array:
        weights = np.array([self.weights.get(task, 1.0) for task in runs.tasks])
        return np.asarray(weights / weights.sum())

    def _fit(self, runs: Runs) -> Posterior:
        _check_size(runs)
        centre = runs.losses.mean(0)
        spread = runs.losses.std(0) if len(runs) > 1 else 0.05 * abs(centre)
        scale = np.maximum(spread, 1e-9 * abs(centre) + 1e-100)
        losses = ((runs.losses - centre) / scale).T
        with one_thread():
            count = _CANDIDATES if len(runs) <= _MANY_RUNS else 2
            found = [batch for family in self._families(runs) for batch in shortlist(family, losses, count)]
            for steps, margin in _ROUNDS:  # a linear law's evidence is the same wherever it stands
                found = [
                    each
                    if isinstance(each.family.law, Linear | Calibrated)
                    else find_mode(each, losses, steps)
                    for each in found
                ]
                found = _prune([weigh(each, losses) for each in found], margin)
            predictors = tuple(Predictor.fit(find_mode(each, losses, _LAST_STEPS), losses) for each in found)
            return Posterior(
                runs, self._weights(runs), centre, scale, predictors, _error_correlation(predictors)
            )

    def _families(self, runs: Runs) -> list[Family]:
        if self.kind == "quadratic":
            own = [families.quadratic(runs.mixes, len(runs.tasks))]
        else:
            experts = Experts.of(self.estimate, runs, self.own_domains) if self.estimate else None
            has_all_text = experts and len(experts.columns) == len(runs.domains)
            groups = np.zeros((0, len(runs.domains))) if has_all_text else names.related_groups(runs.domains)
            inputs = families.FitInputs.make(runs.mixes, groups, self._hints(runs, experts))
            own = families.default(inputs) + (families.from_estimate(inputs, experts) if experts else [])
        own.append(families.no_effect(runs))
        return [*own, families.from_prior(runs.mixes, runs.tasks, self.prior)] if self.prior else own

    def _hints(self, runs: Runs, experts: Experts | None) -> Array:
        """Rate each domain as each task's main source: as the user says, else by its text, else by name."""
        hints = np.zeros((len(runs.tasks), len(runs.domains)))
        by_name = ~experts.has_text if experts else np.ones(len(hints), bool)
        if by_name.any():
            hints[by_name] = names.mentions(list(compress(runs.tasks, by_name)), runs.domains)
        if experts:
            hints[~by_name] = _TEXT_HINT * np.log(experts.usefulness[experts.follows[~by_name].argmax(1)])
        for row, task in zip(hints, runs.tasks, strict=True):
            if task in self.own_domains:
                row[:] = [2.0 * (domain == self.own_domains[task]) for domain in runs.domains]
        return hints


def _check_size(runs: Runs) -> None:
    size = len(runs), len(runs.domains), len(runs.tasks)
    if any(map(operator.gt, size, _LIMITS)) or math.prod(size) > _MOST_CELLS:
        raise MixkitError(
            "{:,} runs of {:,} domains and {:,} metrics are too many to fit. ".format(*size)
            + "The limits are {:,}, {:,} and {:,}, ".format(*_LIMITS)
            + f"and {_MOST_CELLS:,} for their product.",
            Message("Choose fewer metrics with ", Setting("choose"), ", or fewer runs."),
        )


def _side_by_side(fits: Sequence[Posterior], runs: Runs, weights: Array) -> Posterior:
    """Join fits that each have some of the tasks of `runs`."""
    count, predictors = len(runs.tasks), list[Predictor]()
    centre, scale, correlation = np.zeros(count), np.zeros(count), np.full((count, count), _USUAL_CORRELATION)
    for fit in fits:
        own = list(map(runs.tasks.index, fit.runs.tasks))
        centre[own], scale[own], correlation[np.ix_(own, own)] = fit.centre, fit.scale, fit.correlation
        predictors += (
            replace(predictor, probabilities=predictor.probabilities @ np.eye(count)[own])
            for predictor in fit.predictors
        )
    return Posterior(runs, weights, centre, scale, tuple(predictors), correlation)


def _prune(found: list[Hypotheses], margin: float) -> list[Hypotheses]:
    """Drop what lies more than `margin` behind, and normalise the weights of each task's remainder."""
    task = np.concatenate([each.task for each in found])
    log_weight = np.concatenate([each.log_weight for each in found])
    best, total = np.full((2, task.max() + 1), -np.inf)
    np.maximum.at(best, task, log_weight)
    close = log_weight >= best[task] - margin
    np.logaddexp.at(total, task[close], log_weight[close])
    kept = [each.take(each.log_weight >= best[each.task] - margin) for each in found]
    return [replace(each, log_weight=each.log_weight - total[each.task]) for each in kept if len(each.task)]


def _error_correlation(predictors: tuple[Predictor, ...]) -> Array:
    """Correlate the tasks' leave-one-out errors, shrunk toward the usual value while runs are few."""
    errors: Array = np.sum(
        [predictor.probabilities.T @ predictor.leave_one_out() for predictor in predictors], 0
    )
    errors /= np.sqrt((errors**2).mean(1, keepdims=True)) + 1e-100
    correlation = errors @ errors.T + _CORRELATION_RUNS * _USUAL_CORRELATION
    correlation /= errors.shape[1] + _CORRELATION_RUNS
    np.fill_diagonal(correlation, 1.0)
    return correlation
