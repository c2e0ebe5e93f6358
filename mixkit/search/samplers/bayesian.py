"""Bayesian optimisation: fit a surrogate to the runs, and run the mix of highest expected improvement."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from mixkit.search.samplers.acquisition import best_mix, expected_improvement, most_promising
from mixkit.search.samplers.interface import Proposal
from mixkit.search.samplers.space_filling import SpaceFillingSampler, far_from, is_new
from mixkit.search.surrogates import Posterior, Runs, Surrogate
from mixkit.seeds import generator
from mixkit.space import Array, Space

_SHRINK = 8.0  # the most that a share may fall in one step: a loss can have a cliff near a share of 0
_INITIAL_RUNS = 2  # even on two runs, a proposal teaches more than another random draw


@dataclass(frozen=True, eq=False)
class BayesianSampler:
    """Proposes two space-filling mixes, then mixes by expected improvement, and last the predicted best.

    It stops early once the expected improvement is below `min_improvement` times the spread of the scores.
    """

    space: Space
    seed: int = 0
    surrogate: Surrogate = field(default_factory=Surrogate)
    min_improvement: float = 1e-3

    def ask(
        self, runs: Runs, budget: int, pending: Sequence[Array] = (), failed: Sequence[Array] = ()
    ) -> Proposal | None:
        tried = len(runs) + len(pending) + len(failed)
        is_last = tried + 1 >= budget
        if pending and is_last:
            return None
        initial = SpaceFillingSampler(self.space, self.seed).ask(runs, budget, pending, failed)
        if len(runs) < _INITIAL_RUNS or not self.space.dimensions:
            return initial
        rng, posterior = generator(self.seed, "proposal", tried), self.surrogate.fit(runs)
        if is_last:
            return self._confirm(posterior, rng, f"the budget of {budget} runs is spent")
        proposal = propose(posterior, self.space, rng, [*pending, *failed])
        gain, spread = proposal.expected_improvement or 0.0, float(posterior.scores.std())
        is_informed = not pending and len(runs) >= 2 * (self.space.dimensions + 4)
        if is_informed and gain < self.min_improvement * spread:
            least = f"{100 * self.min_improvement:g}% of the spread of the scores"
            return self._confirm(posterior, rng, f"the expected improvement, {gain:.2g}, is under {least}")
        return proposal if spread else initial

    def _confirm(self, posterior: Posterior, rng: np.random.Generator, stop: str) -> Proposal:
        mix = best_mix(posterior, self.space.trust_region(posterior.incumbent, _SHRINK), rng)
        return replace(_with_prediction(posterior, mix), stage="confirm", stop=stop)


def propose(posterior: Posterior, space: Space, rng: np.random.Generator, avoid: Sequence[Array]) -> Proposal:
    """Choose the mix most worth a run, apart from those to `avoid` because they are running or failed."""
    incumbent = posterior.incumbent
    mix = most_promising(posterior, space.trust_region(incumbent, _SHRINK), rng, [incumbent, *avoid])
    return _with_prediction(posterior, mix if is_new(mix, avoid) else far_from(avoid, space, rng))


def _with_prediction(posterior: Posterior, mix: Array) -> Proposal:
    prediction, gain = posterior.predict(mix), expected_improvement(posterior, mix, posterior.incumbent)
    return Proposal(mix, "propose", float(prediction.mean[0]), float(gain[0]), float(prediction.run_sd[0]))
