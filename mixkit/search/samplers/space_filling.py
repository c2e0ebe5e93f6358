"""Search at random, with mixes that are spread over the space whatever they score."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mixkit.search.samplers.interface import Proposal
from mixkit.search.surrogates import Runs
from mixkit.seeds import generator
from mixkit.space import Array, Space

_SAME = 1e-3  # mixes whose shares all lie this close are one mix
_DRAWS, _CONCENTRATION = 16, 2.0


@dataclass(frozen=True, eq=False)
class SpaceFillingSampler:
    """Proposes the uniform mix, and then mixes far from all that were tried."""

    space: Space
    seed: int = 0

    def ask(
        self, runs: Runs, budget: int, pending: Sequence[Array] = (), failed: Sequence[Array] = ()
    ) -> Proposal | None:
        uniform, tried = self.space.uniform(), [*runs.mixes, *pending, *failed]
        if not self.space.dimensions:
            stop = "the domains and their bounds allow only one mix"
            return None if pending else Proposal(uniform, "uniform", stop=stop)
        if is_new(uniform, tried):
            return Proposal(uniform, "uniform")
        return Proposal(far_from(tried, self.space, generator(self.seed, "initial", len(tried))), "initial")


def is_new(mix: Array, tried: Sequence[Array]) -> bool:
    """Say whether a mix differs from all that were tried."""
    return all(abs(mix - other).max() > _SAME for other in tried)


def far_from(tried: Sequence[Array], space: Space, rng: np.random.Generator) -> Array:
    """Choose, of a few Dirichlet draws, the one farthest from its nearest tried mix by Hellinger distance."""
    draws = space.sample(_DRAWS, _CONCENTRATION, rng)
    nearest = np.linalg.norm(np.sqrt(draws)[:, None] - np.sqrt(tried), axis=2).min(1)
    return space.drop_tiny_shares(draws[nearest.argmax()])
