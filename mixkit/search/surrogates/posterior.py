"""Predict from a fitted surrogate, by averaging each task's hypotheses under their posterior probability."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import numpy as np
from threadpoolctl import ThreadpoolController

from mixkit.search.surrogates.inference import Hypotheses, resolved_directions
from mixkit.search.surrogates.runs import Runs
from mixkit.space import Array

Z90 = 1.6448536269514722
_BLOCK = 1_000_000  # numbers in one array of derivatives
_NUDGE = 0.1

_blas = cache(ThreadpoolController)


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit BLAS to one thread. The matrices are small, and results must not depend on the cores."""
    with _blas().limit(limits=1, user_api="blas"):
        yield


@dataclass(frozen=True)
class Interval:
    """An estimate with its 90% interval."""

    mean: float
    low: float
    high: float


def intervals(names: Sequence[str], means: Array, sds: Array) -> dict[str, Interval]:
    """Make the 90% interval of each name, from its normal distribution."""
    bounds = np.column_stack([means, means - Z90 * sds, means + Z90 * sds]).tolist()
    return {name: Interval(*each) for name, each in zip(names, bounds, strict=True)}


@dataclass(frozen=True)
class Lift:
    """How far the loss falls, so a positive lift is an improvement."""

    overall: Interval
    tasks: dict[str, Interval]


@dataclass(frozen=True, eq=False)
class Prediction:
    """The predicted score and task losses of some mixes. `run_sd` adds the noise of one new run to `sd`."""

    mean: Array
    sd: Array
    run_sd: Array
    task_mean: Array
    task_sd: Array


@dataclass(frozen=True, eq=False)
class Predictor:
    """Hypotheses of one family, with what prediction needs worked out once."""

    hypotheses: Hypotheses
    probabilities: Array  # (hypothesis, task): 0 except under its own task
    process_weights: Array  # (hypothesis, run): the process's coefficients
    weighted_design: Array  # (hypothesis, run, parameter): the design times the precision
    resolved: (
        Array  # (hypothesis, direction, parameter): the parameters' covariance is I - resolved' resolved
    )

    @classmethod
    def fit(cls, hypotheses: Hypotheses, losses: Array) -> Self:
        design = hypotheses.regression(losses)[0]
        precision = hypotheses.precision()
        weighted_design = design * precision[:, :, None]
        return cls(
            hypotheses,
            np.eye(len(losses))[hypotheses.task] * np.exp(hypotheses.log_weight)[:, None],
            hypotheses.residuals(losses) * precision,
            weighted_design,
            resolved_directions(design * np.sqrt(precision)[:, :, None]),
        )

    def means(self, mixes: Array) -> Array:
        weights = self.hypotheses.amplitude[:, None] * self.process_weights
        return self.hypotheses.values(mixes) + weights @ self.hypotheses.family.process.covariances(mixes).T

    def moments(self, mixes: Array, baseline: Array | None) -> tuple[Array, Array]:
        """Compute each hypothesis's mean and variance of the loss, or of its excess over the baseline's."""
        hypotheses, process = self.hypotheses, self.hypotheses.family.process
        points = mixes if baseline is None else np.vstack([mixes, baseline])
        values, design = hypotheses.linearised(points)
        covariances, prior = process.covariances(points), process.kernel.variance(points)
        if baseline is not None:
            values, design = values[:, :-1] - values[:, -1:], design[:, :-1] - design[:, -1:]
            covariances = covariances[:-1] - covariances[-1]
            prior = prior[:-1] + prior[-1] - 2 * process.kernel.between(mixes, points[-1:])[:, 0]
        amplitude = hypotheses.amplitude[:, None]
        unresolved = design - amplitude[:, :, None] * (covariances @ self.weighted_design)
        variances = amplitude * prior - amplitude**2 * (hypotheses.precision() @ (covariances**2).T)
        variances += self._variances(unresolved)
        return values + (amplitude * self.process_weights) @ covariances.T, variances

    def leave_one_out(self) -> Array:
        """Compute each run's error when it is predicted from the others."""
        basis = self.hypotheses.family.process.basis
        weighted_design = basis @ self.weighted_design
        precision = self.hypotheses.precision() @ (basis**2).T
        precision = np.maximum(precision - self._variances(weighted_design), 1e-9)
        return np.asarray(self.process_weights @ basis.T / precision)

    def _variances(self, rows: Array) -> Array:
        """Compute the posterior variance of each row's product with the parameters."""
        along = rows @ self.resolved.mT
        return np.asarray(np.vecdot(rows, rows) - np.vecdot(along, along))


@dataclass(frozen=True, eq=False)
class Posterior:
    """A fitted surrogate. The score is the mean of the tasks' losses under `weights`."""

    runs: Runs
    weights: Array
    centre: Array
    scale: Array
    predictors: tuple[Predictor, ...]
    correlation: Array  # between the tasks' errors
    inputs: Callable[[Array], Array] = np.asarray
    """Turns mixes into what the `predictors` were fitted on."""

    @property
    def scores(self) -> Array:
        """The measured score of each run."""
        return self.runs.losses @ self.weights

    @cached_property
    def best_run(self) -> int:
        """The index of the run with the lowest predicted score. The lowest measured one would favour luck."""
        return int(self.mean(self.runs.mixes).argmin())

    @property
    def incumbent(self) -> Array:
        """The best run's mix."""
        return np.asarray(self.runs.mixes[self.best_run])

    @property
    def noise_sd(self) -> float:
        """How much the score differs between runs of one mix."""
        variance = np.sum(
            [predictor.hypotheses.noise @ predictor.probabilities for predictor in self.predictors], 0
        )
        return float(self._score_sd(self.scale * np.sqrt(variance)[None])[0])

    def task_means(self, mixes: Array) -> Array:
        with one_thread():
            blocks = [
                sum(predictor.means(block).T @ predictor.probabilities for predictor in self.predictors)
                for block in self._blocks(mixes)
            ]
        return np.asarray(self.centre + self.scale * np.vstack(blocks))

    def mean(self, mixes: Array) -> Array:
        """Predict the score alone, which costs far less than `predict`."""
        return self.task_means(mixes) @ self.weights

    def predict(self, mixes: Array, baseline: Array | None = None) -> Prediction:
        """Predict the losses of each mix or, given a baseline mix, how far above the baseline's they lie."""
        other = None if baseline is None else self.inputs(baseline)
        with one_thread():
            means, variances = np.concatenate([self._moments(b, other) for b in self._blocks(mixes)], 1)
            task_mean = self.scale * means + (self.centre if baseline is None else 0)
            task_sd = self.scale * np.sqrt(np.maximum(variances, 0))
            sd = self._score_sd(task_sd)
            return Prediction(task_mean @ self.weights, sd, np.hypot(sd, self.noise_sd), task_mean, task_sd)

    def lift(self, mix: Array, baseline: Array) -> Lift:
        gap = self.predict(baseline, mix)
        overall = intervals(["score"], gap.mean, gap.sd)["score"]
        return Lift(overall, intervals(self.runs.tasks, gap.task_mean[0], gap.task_sd[0]))

    def effects(self, mix: Array) -> Prediction:
        """Predict, for each domain, how the loss changes when a tenth of the mix is handed to it."""
        return self.predict((1 - _NUDGE) * mix + _NUDGE * np.eye(len(mix)), mix)

    def _blocks(self, mixes: Array) -> list[Array]:
        mixes = self.inputs(np.atleast_2d(mixes))
        width = max(predictor.hypotheses.position.size for predictor in self.predictors)
        return np.array_split(mixes, 1 + len(mixes) // max(_BLOCK // width, 16))

    def _moments(self, mixes: Array, baseline: Array | None) -> Array:
        first, second = np.zeros((2, len(mixes), len(self.weights)))
        for predictor in self.predictors:
            means, variances = predictor.moments(mixes, baseline)
            first += means.T @ predictor.probabilities
            second += (variances + means**2).T @ predictor.probabilities
        return np.stack([first, second - first**2])

    def _score_sd(self, task_sd: Array) -> Array:
        weighted = task_sd * self.weights
        return np.asarray(np.sqrt(np.maximum((weighted @ self.correlation * weighted).sum(1), 0)))
