"""Lay out earlier runs so that one surrogate can learn from them and from today's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mixkit.search.surrogates.runs import Runs
from mixkit.space import Array


@dataclass(frozen=True, eq=False)
class EarlierRuns:
    """Runs from before the domains changed, or from another scale.

    Their shares are of *components*: every domain of then and now, where a split or merged one stands as the
    smaller domains in it. An earlier run has none of a domain that was added since, and a new run none of a
    removed one. A revised domain counts as one removed and a related one added.
    """

    runs: Runs
    domains: tuple[str, ...]
    """Today's."""
    components: Array
    """By (domain, component), how much of each of today's domains is that component."""
    changed: NDArray[np.bool_]
    """For each of today's domains, whether the earlier runs leave open what more of it would do."""
    same_tasks: frozenset[str]
    """The tasks that may be measured today as they were then."""

    def to_components(self, mixes: Array) -> Array:
        return np.asarray(mixes @ self.components)

    def as_today(self) -> Runs:
        """Give each run the nearest mix of today's domains."""
        mixes = self.runs.mixes @ (self.components > 0).T + 1e-12
        return replace(self.runs, domains=self.domains, mixes=mixes / mixes.sum(1, keepdims=True))

    def joined(self, new: Runs, tasks: Sequence[str]) -> Runs:
        """Put these runs and new ones in one table of some tasks."""
        mixes = np.vstack([self.runs.mixes, self.to_components(new.mixes)])
        losses = np.vstack([each.of_tasks(tasks).losses for each in (self.runs, new)])
        return Runs(self.runs.domains, tuple(tasks), mixes, losses)
