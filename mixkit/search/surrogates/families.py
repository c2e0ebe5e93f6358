"""Build the families of hypotheses that a surrogate weighs, with their priors.

Losses are standardised, and each law is scaled to spread as widely as the losses do over the fitted runs.
That makes one set of priors serve any number of domains and any set of mixes.

What each family suits:

- Transfer with a main source: held-out losses, and most benchmarks.
- Transfer with none: broad benchmarks.
- Log-linear: Olmix's mixing law.
- Additive, in the logs of the shares: a metric that is itself a mean over domains.
- Bowl, in their squares: an optimum inside the simplex.
- A line through the estimate, or through a fit to earlier runs: few runs, or costly ones.
- No effect: noise, which then does not move the mix.

The priors were tuned on the published tables of runs that `evals/ranking.py` scores.
"""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from mixkit.search.surrogates.from_estimate import Calibrated, Experts
from mixkit.search.surrogates.inference import NOISES, Family
from mixkit.search.surrogates.kernels import Features, GaussianProcess, Kernel, scaled
from mixkit.search.surrogates.laws import Law, Linear, LogLinear, Transfer
from mixkit.search.surrogates.posterior import Posterior
from mixkit.search.surrogates.runs import Runs
from mixkit.space import Array

# Prior odds of each family. A law that is right soon outweighs them.
_MAIN_ODDS, _NO_MAIN_ODDS, _LOG_LINEAR_ODDS, _ADDITIVE_ODDS, _BOWL_ODDS = 0.5, 0.1, 0.05, 0.015, 0.005
_PRIOR_FIT_ODDS = _ESTIMATE_ODDS = 4.0
_LEAST_TRANSFER = 0.005  # beside the best domain's
_POWERS = (0.52, 0.9)
_HINT_NATS = 4.0
_OFFSET_SD = 10.0
_NOISE, _NOISE_LOG_SD = 0.25, 0.9
_USUAL_NOISE = 0.01  # as a part of the loss
_RATIOS = np.array([0.3, 3.0, 20.0])  # of the process's variance to the noise's
_WIDE_RATIOS = np.geomspace(0.03, 1e4, 12)


@dataclass(frozen=True, eq=False)
class FitInputs:
    """What the default families share.

    A source is what a task's skill transfers from: one domain, or one group of related domains.
    """

    mixes: Array
    groups: Array  # (group, domain)
    source_prior: Array  # (task, source): the log probability that it is the task's main one
    process: GaussianProcess

    @classmethod
    def make(cls, mixes: Array, groups: Array, hints: Array) -> Self:
        """Make a source likelier to be the main one if a name hints at it, it is large or it varies."""
        members = np.vstack([np.eye(mixes.shape[1]), groups])
        hinted = np.column_stack([hints, *(hints[:, group > 0].min(1) for group in groups)])
        variation = np.sqrt(mixes @ members.T).std(0) + 1e-9
        log_weights = _HINT_NATS * hinted + np.log(
            members.sum(1) * (variation + 0.2 * variation.mean()) ** 1.5
        )
        process = GaussianProcess.at(mixes, Kernel(scaled(np.sqrt, mixes), smooth=1.0))
        return cls(mixes, groups, _normalised(log_weights, 1), process)

    def by_source(self, domain: float, group: float) -> Array:
        return np.repeat([domain, group], self.groups.shape[::-1])

    def totals(self, mixes: Array) -> Array:
        return np.hstack([mixes, mixes @ self.groups.T])

    def family(
        self, law: Law, prior_means: Array, prior_sds: Array, odds: float, each: Array | float = 0.0
    ) -> Family:
        """Build a family with prior odds `odds`, of which each candidate has the log fraction `each`."""
        log_prior = np.log(odds) + each + np.zeros((len(self.source_prior), len(prior_means)))
        levels = _normalised(_noise_prior(_RATIOS))
        return Family(law, prior_means, prior_sds, log_prior, self.process, _RATIOS, levels)


def default(inputs: FitInputs) -> list[Family]:
    """Build the families that need neither text nor earlier runs."""
    typical = 1 / inputs.mixes.shape[1]

    def scarcity(floor: float, mixes: Array) -> Array:
        return np.asarray(-np.log(inputs.totals(mixes) + floor * typical))

    return [
        *(_main_source(inputs, power) for power in _POWERS),
        _no_main_source(inputs),
        _log_linear(inputs),
        *(_additive(inputs, partial(scarcity, floor), _ADDITIVE_ODDS / 2) for floor in (0.003, 0.1)),
        _additive(inputs, np.square, _BOWL_ODDS, own_sd=0.1, linear_sd=0.8),
    ]


def _main_source(inputs: FitInputs, power: float) -> Family:
    """Build the transfer law with one source worth about 70 times any other: a candidate for each source."""
    main = np.eye(inputs.source_prior.shape[1])
    sds = np.where(main, 1.1, inputs.by_source(1.1, 0.7))
    return _transfer(inputs, power, 4.2 * main, sds, _MAIN_ODDS / len(_POWERS), inputs.source_prior)


def _transfer(inputs: FitInputs, power: float, means: Array, sds: Array, odds: float, each: Array) -> Family:
    """Build the transfer law, given the prior of each candidate's log transfer from each source."""
    law = Transfer(inputs.groups, power)
    prior_means, prior_sds = _rows([0, 0, 0.05, 0], means), _rows([_OFFSET_SD, 0.2, 0.1, 1.2], sds)
    values = law(prior_means, inputs.mixes)[0]
    spread = np.hypot(values.std(1), 0.1)
    prior_means[:, 0], prior_means[:, 1] = -values.mean(1) / spread, -np.log(spread)
    return inputs.family(law, prior_means, prior_sds, odds, each)


def _no_main_source(inputs: FitInputs) -> Family:
    """Build the transfer law with all sources alike."""
    law = Transfer(inputs.groups, 0.6)
    transfer_sd = inputs.by_source(1.5, 1.0)
    prior_means = _rows([0, 0, 0.05, 0], 0 * transfer_sd)
    values, derivatives = law(prior_means, inputs.mixes)
    spread = np.sqrt(values.var() + derivatives()[0, :, 4:].var(0) @ transfer_sd**2 + 1e-4)
    prior_means[0, :2] = -values.mean() / spread, -np.log(spread)
    return inputs.family(law, prior_means, _rows([_OFFSET_SD, 0.3, 0.3, 1.5], transfer_sd), _NO_MAIN_ODDS)


def _log_linear(inputs: FitInputs) -> Family:
    """Build the log-linear law: a candidate for each source that might dominate, and a last for none."""
    mixes = inputs.mixes
    variance = mixes.var(0).sum() + 1e-4
    steep = 1 / np.sqrt(inputs.totals(mixes).var(0) + 0.1 * variance / mixes.shape[1])
    main = np.eye(len(steep) + 1, len(steep))
    others = inputs.by_source(0.6, 0.4) / np.sqrt(variance)
    return inputs.family(
        LogLinear(inputs.groups, mixes.mean(0)),
        _rows([0, 0], -steep * main),
        _rows([_OFFSET_SD, 0.6], np.where(main, 0.6 * steep, others)),
        _LOG_LINEAR_ODDS / 2,
        np.pad(inputs.source_prior, ((0, 0), (0, 1))),
    )


def _additive(
    inputs: FitInputs, term: Features, odds: float, own_sd: float = 0.6, linear_sd: float = 0.3
) -> Family:
    """Build a linear law plus a convex `term` for each source, with a common and an own coefficient."""
    mixes, domains = inputs.mixes, inputs.mixes.shape[1]
    common = scaled(lambda others: term(others)[:, :domains].sum(1, keepdims=True), mixes)
    blocks = (common, scaled(term, mixes), scaled(np.asarray, mixes))
    widths = [1, *(block(mixes).shape[1] for block in blocks)]
    return inputs.family(
        Linear(lambda others: np.hstack([block(others) for block in blocks])),
        np.repeat([[0, 0.7, 0, 0]], widths, 1),
        np.repeat([[_OFFSET_SD, 0.4, own_sd, linear_sd]], widths, 1),
        odds,
    )


def no_effect(runs: Runs) -> Family:
    """Build the hypothesis that the mix does not matter, so that all of the runs' spread is noise.

    It is unlikely where that spread is large beside both the loss and the gaps between runs of one mix.
    """
    _, first, which = np.unique(runs.mixes, axis=0, return_index=True, return_inverse=True)
    repeated = abs(runs.losses - runs.losses[first[which.ravel()]]).max(0)
    usual = np.maximum(_USUAL_NOISE * abs(runs.losses.mean(0)), 2 * repeated) + 1e-100
    log_odds = -3 * np.log(np.maximum(runs.losses.std(0) / usual, 1))
    offset, levels = np.full((1, 1), _OFFSET_SD), _normalised(_log_normal(NOISES, NOISES[-1], 0.3))
    law, process = Linear(lambda others: others[:, :0]), _correction(runs.mixes)
    return Family(law, 0 * offset, offset, log_odds[:, None], process, np.zeros(1), levels[None])


def quadratic(mixes: Array, tasks: int) -> Family:
    """Build a full quadratic with Gaussian coefficients. As a kernel, its cost is the same at any size."""
    process = GaussianProcess.at(mixes, Kernel(scaled(np.asarray, mixes), linear=1.0, square=0.5))
    offset = np.full((1, 1), _OFFSET_SD)
    law = Linear(lambda others: others[:, :0])
    return Family(law, 0 * offset, offset, np.zeros((tasks, 1)), process, _WIDE_RATIOS, _wide_levels(1.0))


def from_prior(mixes: Array, tasks: tuple[str, ...], prior: Posterior) -> Family:
    """Build a line through what `prior` predicts for one of its tasks, or for its score, and a correction.

    Most of a task's probability goes to the prior's task of the same name or, failing that, to the score.
    """
    usual = np.append(prior.scale, prior.scale @ prior.weights)

    def predicted(others: Array) -> Array:
        means = prior.task_means(others)
        return np.column_stack([means, means @ prior.weights])

    seen = predicted(mixes)
    centre, scale = seen.mean(0), np.hypot(seen.std(0), 0.05 * usual)
    followed = np.eye(len(centre))
    known = prior.runs.tasks
    same_name = followed[[known.index(task) if task in known else -1 for task in tasks]]
    return Family(
        Linear(lambda others: (predicted(others) - centre) / scale),
        _rows([0], followed),
        _rows([_OFFSET_SD], 0.3 * followed + 0.2 / np.sqrt(len(centre))),
        np.log(_PRIOR_FIT_ODDS * (0.8 * same_name + 0.2 / len(centre))),
        _correction(mixes),
        _WIDE_RATIOS,
        _wide_levels(0.15),
    )


def from_estimate(inputs: FitInputs, experts: Experts) -> list[Family]:
    """Build a line through each of the estimate's curves, and a transfer law that starts from each."""
    mixes, count = inputs.mixes, len(experts.usefulness)
    line = Family(
        Calibrated.at(experts, mixes),
        _rows([0, 1, 0], np.arange(count, dtype=float)[:, None]),
        _rows([_OFFSET_SD, 0.3, 0.1], np.zeros((count, 1))),
        np.log(_ESTIMATE_ODDS / 2) + experts.follows,
        _correction(mixes),
        _WIDE_RATIOS,
        _wide_levels(0.2),
    )
    relative = experts.usefulness / experts.usefulness.max(1, keepdims=True)
    means = np.pad(np.log(relative + _LEAST_TRANSFER), ((0, 0), (0, len(inputs.groups))))
    sds, odds = np.tile(inputs.by_source(1.0, 0.5), (count, 1)), _ESTIMATE_ODDS / 2 / len(_POWERS)
    return [line, *(_transfer(inputs, power, means, sds, odds, experts.follows) for power in _POWERS)]


def _correction(mixes: Array) -> GaussianProcess:
    """Make the process for what another model's predictions miss."""
    return GaussianProcess.at(mixes, Kernel(scaled(np.sqrt, mixes), linear=0.5, smooth=0.5))


def _rows(leading: list[float], rest: Array) -> Array:
    """Make a row of parameters for each candidate: the same `leading` ones, then its own."""
    rest = np.atleast_2d(rest)
    return np.hstack([np.tile(leading, (len(rest), 1)), rest])


def _normalised(log_weights: Array, axis: int | None = None) -> Array:
    return np.asarray(log_weights - np.logaddexp.reduce(log_weights, axis, keepdims=True))


def _log_normal(values: Array, median: float, sd: float) -> Array:
    return np.asarray(-((np.log(values / median) / sd) ** 2) / 2)


def _noise_prior(variance_ratios: Array) -> Array:
    return np.tile(_log_normal(NOISES, _NOISE, _NOISE_LOG_SD), (len(variance_ratios), 1))


def _wide_levels(amplitude: float) -> Array:
    """Give the prior over levels for a process whose sd is near `amplitude`, whatever the noise."""
    given_noise = _normalised(_log_normal(np.sqrt(_WIDE_RATIOS)[:, None] * NOISES, amplitude, 0.7), 0)
    return _normalised(_noise_prior(_WIDE_RATIOS) + given_noise)
