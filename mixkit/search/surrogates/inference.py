"""Fit one family of hypotheses to every task at once.

A hypothesis says that a task's standardised loss is a law, plus a Gaussian process, plus noise. The law's
parameters go to their posterior mode. Linearised there, the model is Gaussian, so the evidence for each
level (a variance of the noise, and one of the process) is exact. Arrays lead with an axis over hypotheses.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mixkit.search.surrogates.kernels import GaussianProcess
from mixkit.search.surrogates.laws import Law
from mixkit.space import Array

NOISES = np.geomspace(0.008, 1.0, 9)  # the sd of a run, as a fraction of its task's spread
_FIRST_NOISE = 0.3
_TOLERANCE = 0.05  # nats gained by a step
_HALVINGS = 8
_BATCH = 4_000_000  # numbers in one array of derivatives
_SHORTLIST_MARGIN = 25.0  # nats behind the likeliest candidate
_TEMPER = 0.8  # no law is exactly true, so evidence overstates the gaps between them


@dataclass(frozen=True, eq=False)
class Family:
    """A law and a Gaussian process. Each candidate is one Gaussian prior on the law's parameters."""

    law: Law
    prior_means: Array  # (candidate, parameter)
    prior_sds: Array  # (candidate, parameter)
    log_prior: Array  # (task, candidate)
    process: GaussianProcess
    variance_ratios: Array  # the process's variance over the noise's
    level_prior: Array  # (ratio, noise), as logs


@dataclass(frozen=True, eq=False)
class Hypotheses:
    """A batch of hypotheses from one family. Each is one candidate, fitted to one task."""

    family: Family
    task: NDArray[np.intp]
    candidate: NDArray[np.intp]
    position: Array  # parameters, in prior standard deviations from the mean
    noise: Array  # variance
    amplitude: Array  # the process's variance
    log_weight: Array

    def take(self, rows: NDArray[Any] | slice) -> Self:
        names = ("task", "candidate", "position", "noise", "amplitude", "log_weight")
        return replace(self, **{name: getattr(self, name)[rows] for name in names})

    def values(self, mixes: Array) -> Array:
        return self.family.law(self._parameters(), mixes)[0]

    def linearised(self, mixes: Array) -> tuple[Array, Array]:
        values, derivatives = self.family.law(self._parameters(), mixes)
        prior_sds = self.family.prior_sds
        return values, derivatives() * (prior_sds[self.candidate, None] if len(prior_sds) > 1 else prior_sds)

    def _parameters(self) -> Array:
        return self.family.prior_means[self.candidate] + self.family.prior_sds[self.candidate] * self.position

    def precision(self) -> Array:
        """The inverse variance of what the law leaves unexplained, in the process's basis."""
        return 1 / (self.amplitude[:, None] * self.family.process.eigenvalues + self.noise[:, None])

    def residuals(self, losses: Array) -> Array:
        process = self.family.process
        return (losses[self.task] - self.values(process.mixes)) @ process.basis

    def regression(self, losses: Array, rotate: bool = True) -> tuple[Array, Array]:
        """Give the linearised law's design and targets, in the process's basis if `rotate`."""
        process = self.family.process
        values, design = self.linearised(process.mixes)
        targets = losses[self.task] - values + (design @ self.position[:, :, None])[:, :, 0]
        return (process.rotated(design), targets @ process.basis) if rotate else (design, targets)


def shortlist(family: Family, losses: Array, count: int) -> list[Hypotheses]:
    """Choose each task's likeliest candidates, in batches that are small enough to work on at once."""
    batch = max(_BATCH // (losses.shape[1] * max(family.prior_means.shape[1], len(losses))), 1)
    starts = range(0, len(family.prior_means), batch)
    log_posterior = family.log_prior + np.hstack(
        [_quick_evidence(family, slice(at, at + batch), losses) for at in starts]
    )
    best = np.argsort(-log_posterior, axis=1, kind="stable")[:, :count]
    task, candidate = np.repeat(np.arange(len(losses)), best.shape[1]), best.ravel()
    zeros = np.zeros(len(task))
    position = np.zeros((len(task), family.prior_means.shape[1]))
    found = Hypotheses(family, task, candidate, position, zeros + _FIRST_NOISE**2, zeros, zeros)
    hopeful = np.flatnonzero(log_posterior[task, candidate] >= log_posterior.max(1)[task] - _SHORTLIST_MARGIN)
    return [found.take(hopeful[at : at + batch]) for at in range(0, len(hopeful), batch)]


def _quick_evidence(family: Family, candidates: slice, losses: Array) -> Array:
    """Estimate the log evidence by (task, candidate): linearised at the prior's mean, with no process."""
    values, derivatives = family.law(family.prior_means[candidates], family.process.mixes)
    design = derivatives() * family.prior_sds[candidates, None] / _FIRST_NOISE
    targets = (losses.T - values[:, :, None]) / _FIRST_NOISE
    misfit = (targets * (targets - design @ _ridge(design, targets))).sum(1)
    gram = _gram(design)
    return np.asarray(-(misfit.T + np.linalg.slogdet(gram + np.eye(gram.shape[1]))[1]) / 2)


def find_mode(hypotheses: Hypotheses, losses: Array, steps: int) -> Hypotheses:
    """Take Gauss-Newton steps toward the mode. A step is halved until it gains, so no fit can run away."""

    def cost(batch: Hypotheses) -> Array:
        total: Array = (batch.residuals(losses) ** 2 * batch.precision()).sum(1) + (batch.position**2).sum(1)
        return total / 2

    position, costs = hypotheses.position.copy(), cost(hypotheses)
    hypotheses = replace(hypotheses, position=position)
    moving = np.arange(len(position))
    for _ in range(steps):
        if not len(moving):
            break
        active, before = hypotheses.take(moving), costs[moving]
        design, targets = active.regression(losses, rotate=bool(active.amplitude.any()))
        root = np.sqrt(active.precision())[:, :, None]
        step = _ridge(design * root, targets[:, :, None] * root)[:, :, 0] - active.position
        trying = moving
        for _ in range(_HALVINGS):
            trial = replace(hypotheses.take(trying), position=position[trying] + step)
            after = cost(trial)
            gained = after <= costs[trying] + 1e-9
            position[trying[gained]], costs[trying[gained]] = trial.position[gained], after[gained]
            trying, step = trying[~gained], step[~gained] / 2
            if not len(trying):
                break
        moving = moving[before - costs[moving] > _TOLERANCE]
    return hypotheses


def weigh(hypotheses: Hypotheses, losses: Array) -> Hypotheses:
    """Sum the evidence over the grid of levels, and move each hypothesis to its expected levels."""
    family = hypotheses.family
    design, targets = hypotheses.regression(losses)
    levels = family.level_prior + np.stack(
        [
            _evidence(design, targets, 1 + ratio * family.process.eigenvalues)
            for ratio in family.variance_ratios
        ],
        1,
    )
    total = np.logaddexp.reduce(levels.reshape(len(levels), -1), 1)
    probabilities = np.exp(levels - total[:, None, None])
    return replace(
        hypotheses,
        noise=probabilities.sum(1) @ NOISES**2,
        amplitude=family.variance_ratios @ probabilities @ NOISES**2,
        log_weight=_TEMPER * (total + family.log_prior[hypotheses.task, hypotheses.candidate]),
    )


def _evidence(design: Array, targets: Array, variances: Array) -> Array:
    """Compute the targets' log density at each of `NOISES`, given their errors' relative variances."""
    design, targets = design / np.sqrt(variances)[:, None], targets / np.sqrt(variances)
    runs, parameters = design.shape[1:]
    eigenvalues, vectors = np.linalg.eigh(_gram(design))
    eigenvalues = np.maximum(eigenvalues, 1e-12)
    if runs <= parameters:
        along = (targets[:, None, :] @ vectors)[:, 0] ** 2
    else:
        along = (targets[:, None, :] @ design @ vectors)[:, 0] ** 2 / eigenvalues
    across = np.maximum((targets**2).sum(1) - along.sum(1), 0)
    noises = NOISES**2
    total = eigenvalues[:, :, None] + noises
    misfit: Array = (along[:, :, None] / total + np.log(total)).sum(1) + across[:, None] / noises
    volume: Array = (runs - eigenvalues.shape[1]) * np.log(noises) + np.log(variances).sum()
    return -(misfit + volume) / 2


def resolved_directions(design: Array) -> Array:
    """Factor what unit noise lets a design resolve of unit-normal coefficients: their covariance is I - R'R.

    R has a row for each run or each parameter, whichever are fewer.
    """
    eigenvalues, vectors = np.linalg.eigh(_gram(design))
    eigenvalues = np.maximum(eigenvalues, 0)[:, :, None]
    rows = vectors.mT @ design if design.shape[1] <= design.shape[2] else np.sqrt(eigenvalues) * vectors.mT
    return np.asarray(rows / np.sqrt(1 + eigenvalues))


def _gram(design: Array) -> Array:
    """Compute the Gram matrix over the runs or over the parameters, whichever are fewer."""
    return design @ design.mT if design.shape[1] <= design.shape[2] else design.mT @ design


def _ridge(design: Array, targets: Array) -> Array:
    """Solve for the posterior mean of unit-normal coefficients under unit noise."""
    gram = _gram(design)
    gram += np.eye(gram.shape[1])
    if design.shape[1] <= design.shape[2]:
        return design.mT @ np.linalg.solve(gram, targets)
    return np.asarray(np.linalg.solve(gram, design.mT @ targets))
