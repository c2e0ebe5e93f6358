"""Which mix a search runs next. The answer depends only on the runs so far, so a search can resume."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from mixkit.search.journal import Source
from mixkit.search.samplers.acquisition import best_mix, expected_improvement, most_promising
from mixkit.search.space import Array, Space
from mixkit.search.surrogates import Posterior, Runs, Surrogate
from mixkit.seeds import generator

_SHRINK = 8.0  # a loss may have a cliff near a share of 0, which no law foresees from far away
_INITIAL_RUNS = 2  # even on two runs, a proposal teaches more than another blind draw
_SAME = 1e-3  # mixes whose shares all lie this close are one mix
_DRAWS, _SPREAD = 16, 2.0


@dataclass(frozen=True, eq=False)
class Proposal:
    """`predicted_sd` is that of a new run. `stop` says why the search ends once this mix is measured."""

    mix: Array
    source: Source
    predicted: float | None = None
    expected_improvement: float | None = None
    predicted_sd: float | None = None
    stop: str | None = None


@dataclass(frozen=True, eq=False)
class BayesianSampler:
    """The uniform mix and one far from it, then proposals, and last the predicted best.

    A search ends early once the expected improvement is below `negligible` times the spread of the scores.
    """

    space: Space
    budget: int
    seed: int = 0
    surrogate: Surrogate = field(default_factory=Surrogate)
    negligible: float = 1e-3

    def ask(self, runs: Runs, pending: Sequence[Array] = (), failed: Sequence[Array] = ()) -> Proposal | None:
        """The next run, or None if a pending one must finish first. Failed runs count against the budget."""
        tried = [*runs.mixes, *pending, *failed]
        is_last = len(tried) + 1 >= self.budget
        if pending and (is_last or not self.space.free):
            return None
        if not self.space.free:
            return Proposal(
                self.space.uniform(), "uniform", stop="the domains and their bounds allow only one mix"
            )
        if len(runs) < _INITIAL_RUNS:
            return self._initial(tried)
        rng = generator(self.seed, "proposal", len(tried))
        posterior = self.surrogate.fit(runs)
        if is_last:
            return self._confirming(posterior, rng, f"the budget of {self.budget} runs is spent")
        proposal = promising(posterior, self.space, rng, [*pending, *failed])
        gain, spread = proposal.expected_improvement or 0.0, float((runs.losses @ posterior.weights).std())
        is_informed = not pending and len(runs) >= 2 * (self.space.free + 4)
        if is_informed and gain < self.negligible * spread:
            share = f"{100 * self.negligible:g}% of the spread of the scores"
            return self._confirming(posterior, rng, f"the expected improvement, {gain:.2g}, is under {share}")
        return proposal if spread else self._initial(tried)

    def recommend(self, runs: Runs) -> tuple[int, Posterior]:
        """The run whose mix the surrogate rates best. The lowest score would favour lucky runs."""
        posterior = self.surrogate.fit(runs)
        return _incumbent(posterior), posterior

    def prior_design(self) -> Array:
        """Mixes to score with a cheap proxy, enough to fit a `Surrogate.prior` on."""
        rng = generator(self.seed, "prior")
        each = min(self.space.free + 4, 32)
        draws = [self.space.sample(each, concentration, rng) for concentration in (0.7, 3.0)]
        return np.vstack([self.space.uniform(), *map(self.space.tidy, np.vstack(draws))])

    def _initial(self, tried: Sequence[Array]) -> Proposal:
        if _is_new(mix := self.space.uniform(), tried):
            return Proposal(mix, "uniform")
        rng = generator(self.seed, "initial", len(tried))
        return Proposal(_far_from(tried, self.space, rng), "initial")

    def _confirming(self, posterior: Posterior, rng: np.random.Generator, stop: str) -> Proposal:
        near = self.space.above(posterior.runs.mixes[_incumbent(posterior)], _SHRINK)
        return replace(_assessed(posterior, best_mix(posterior, near, rng)), source="confirm", stop=stop)


def promising(
    posterior: Posterior, space: Space, rng: np.random.Generator, others: Sequence[Array]
) -> Proposal:
    """The mix most worth a run, given `others` that are running or that failed."""
    incumbent = posterior.runs.mixes[_incumbent(posterior)]
    mix = most_promising(posterior, space.above(incumbent, _SHRINK), rng, [incumbent, *others])
    return _assessed(posterior, mix if _is_new(mix, others) else _far_from(others, space, rng))


def _incumbent(posterior: Posterior) -> int:
    return int(posterior.mean(posterior.runs.mixes).argmin())


def _assessed(posterior: Posterior, mix: Array) -> Proposal:
    prediction = posterior.predict(mix)
    gain = expected_improvement(posterior, mix, posterior.runs.mixes[_incumbent(posterior)])
    return Proposal(mix, "propose", float(prediction.mean[0]), float(gain[0]), float(prediction.run_sd[0]))


def _is_new(mix: Array, tried: Sequence[Array]) -> bool:
    return all(abs(mix - other).max() > _SAME for other in tried)


def _far_from(tried: Sequence[Array], space: Space, rng: np.random.Generator) -> Array:
    draws = space.sample(_DRAWS, _SPREAD, rng)
    nearest = np.linalg.norm(np.sqrt(draws)[:, None] - np.sqrt(tried), axis=2).min(1)
    return space.tidy(draws[nearest.argmax()])
