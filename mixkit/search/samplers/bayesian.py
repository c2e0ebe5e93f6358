"""Search by Bayesian optimisation: fit a surrogate, and run the mix of highest expected improvement."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from mixkit.search.samplers.acquisition import best_mix, expected_improvement, most_promising
from mixkit.search.samplers.interface import Proposal
from mixkit.search.samplers.opening import probes, starting_mix, toward, without_filler
from mixkit.search.samplers.space_filling import SpaceFillingSampler, far_from, is_new
from mixkit.search.surrogates import Posterior, Runs, Surrogate
from mixkit.seeds import generator
from mixkit.space import Array, Space

_SHRINK = 8.0  # the most that a share may fall in one step: a loss can have a cliff near a share of 0
_INITIAL_RUNS = 2  # even on two runs, a proposal teaches more than another random draw
_RISK_AVERSION = 1.2  # standard deviations taken off a predicted gain
_RISK_AVERSE_RUNS = 9  # with fewer, a standard deviation is mostly the prior's, and less is taken off
_NOISY = 0.5  # unless noise is this much of the scores' spread
_PATH_STEPS = 20


@dataclass(frozen=True, eq=False)
class BayesianSampler:
    """Proposes some opening mixes, then mixes by expected improvement, and last its choice.

    It opens with the uniform mix. The estimate's best mix and probes around it follow or, where the surrogate
    has no estimate, one random draw. It stops early once the expected improvement is below `min_improvement`
    times the spread of the scores.
    """

    space: Space
    seed: int = 0
    surrogate: Surrogate = field(default_factory=Surrogate)
    min_improvement: float = 1e-3
    proxy_is_counter: bool = False
    text_weights: Mapping[str, float] = field(default_factory=dict)
    """The weight of each text that the estimate scored, which is 1 unless given."""

    @cached_property
    def start(self) -> Array:
        """The best mix before any run: the estimate's, as earlier runs of its tasks correct it."""
        estimate, earlier, rng = self.surrogate.estimate, self.surrogate.prior, generator(self.seed, "start")
        mix = self.space.uniform()
        if estimate:
            discounted = replace(estimate, discount=self.surrogate.discount)
            mix = starting_mix(discounted, self.space, self.text_weights, rng)
        if not earlier:
            return mix
        tasks = self.surrogate.weights or dict.fromkeys(estimate.tasks if estimate else (), 1.0)
        weights = np.array([tasks.get(task, 0.0) for task in earlier.runs.tasks])
        is_known = bool(self.surrogate.weights) or self.proxy_is_counter or weights.any()
        if estimate and is_known and not tasks.keys() <= set(earlier.runs.tasks):
            return mix  # the earlier runs would pull it toward their tasks, and away from the others
        if weights.any():
            earlier = replace(earlier, weights=weights / weights.sum())
        return choose_mix(earlier, self.space, mix, rng)

    @cached_property
    def explored(self) -> Space:
        """The mixes that it may propose after the baseline."""
        return without_filler(self.space, self.start) if self.proxy_is_counter else self.space

    def ask(
        self, runs: Runs, budget: int, pending: Sequence[Array] = (), failed: Sequence[Array] = ()
    ) -> Proposal | None:
        tried = [*runs.mixes, *pending, *failed]
        is_last = len(tried) + 1 >= budget
        if pending and is_last:
            return None
        initial = SpaceFillingSampler(self.space, self.seed).ask(runs, budget, pending, failed)
        if not tried or not self.space.dimensions:
            return initial
        if (self.surrogate.estimate or self.surrogate.prior) and is_new(self.start, tried):
            return Proposal(self.start, "estimate")
        for mix in () if is_last else self._probes():
            if is_new(mix, tried):
                return Proposal(mix, "initial")
        if len(np.unique(runs.mixes, axis=0)) < _INITIAL_RUNS:
            return initial
        rng, posterior = generator(self.seed, "proposal", len(tried)), self.surrogate.fit(runs)
        if is_last:
            return self._confirm(posterior, rng, "the budget is spent")
        proposal = propose(posterior, self.explored, rng, [*pending, *failed])
        gain, spread = proposal.expected_improvement or 0.0, float(posterior.scores.std())
        is_informed = not pending and len(runs) >= 2 * (self.space.dimensions + 4)
        if is_informed and gain < self.min_improvement * spread:
            least = f"{100 * self.min_improvement:g}% of the spread of the scores"
            return self._confirm(posterior, rng, f"the expected improvement, {gain:.2g}, is under {least}")
        return proposal if spread else initial

    def _probes(self) -> Iterable[Array]:
        """Probe around the start: in every domain or, given earlier runs, in those that have changed."""
        if earlier := self.surrogate.earlier:
            return probes(self.start, self.explored, earlier.changed)
        return probes(self.start, self.explored) if self.surrogate.estimate else ()

    def _confirm(self, posterior: Posterior, rng: np.random.Generator, stop: str) -> Proposal:
        mix = choose_mix(posterior, self.explored, self.start, rng)
        return replace(_with_prediction(posterior, mix), source="confirm", stop=stop)


def choose_mix(posterior: Posterior, space: Space, start: Array, rng: np.random.Generator) -> Array:
    """Go from `start` toward the predicted best mix, or the best run's, as far as a gain is likely.

    The predicted best itself follows the noise of the runs, and so would differ from seed to seed.
    """
    may_be_noise = posterior.noise_sd >= _NOISY * posterior.scores.std()
    aversion = _RISK_AVERSION * (1 if may_be_noise else min(len(posterior.runs) / _RISK_AVERSE_RUNS, 1))
    best = best_mix(posterior, space.trust_region(posterior.incumbent, _SHRINK), rng)
    goals, fractions = (
        (best, space.project(posterior.incumbent), space.uniform()),
        np.linspace(0, 1, _PATH_STEPS + 1),
    )
    paths = np.vstack([toward(start, goal, fractions[:, None], space) for goal in goals])
    gap = posterior.predict(paths, start)
    return space.drop_tiny_shares(paths[(gap.mean + aversion * gap.sd).argmin()])


def propose(posterior: Posterior, space: Space, rng: np.random.Generator, avoid: Sequence[Array]) -> Proposal:
    """Choose the mix most worth a run, apart from those to `avoid` because they are running or failed."""
    incumbent = posterior.incumbent
    mix = most_promising(posterior, space.trust_region(incumbent, _SHRINK), rng, [incumbent, *avoid])
    return _with_prediction(posterior, mix if is_new(mix, avoid) else far_from(avoid, space, rng))


def _with_prediction(posterior: Posterior, mix: Array) -> Proposal:
    prediction, gain = posterior.predict(mix), expected_improvement(posterior, mix, posterior.incumbent)
    return Proposal(mix, "propose", float(prediction.mean[0]), float(gain[0]), float(prediction.run_sd[0]))
