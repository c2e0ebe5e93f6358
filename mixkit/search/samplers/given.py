"""Measure a mix that another method has chosen."""

from collections.abc import Sequence
from dataclasses import dataclass

from mixkit.search.samplers.interface import Proposal
from mixkit.search.surrogates import Runs
from mixkit.space import Array, Space

_BASELINE_RUNS = 2


@dataclass(frozen=True, eq=False)
class GivenMixSampler:
    """Proposes the uniform mix, twice where the budget allows, and then the given one."""

    space: Space
    mix: Array
    method: str

    def ask(
        self, runs: Runs, budget: int, pending: Sequence[Array] = (), failed: Sequence[Array] = ()
    ) -> Proposal | None:
        if len(runs) + len(pending) + len(failed) < min(_BASELINE_RUNS, budget - 1):
            return Proposal(self.space.uniform(), "uniform")
        return Proposal(self.mix, "confirm", stop=f"{self.method}'s mix is measured")
