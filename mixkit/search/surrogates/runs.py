"""Hold measured runs as arrays, which a surrogate is fitted on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mixkit.search.report import RunRecord
from mixkit.space import Array


@dataclass(frozen=True, eq=False)
class Runs:
    """One row of `mixes` (by domain) and of `losses` (by task, lower is better) for each run."""

    domains: tuple[str, ...]
    tasks: tuple[str, ...]
    mixes: Array
    losses: Array

    @classmethod
    def from_records(cls, domains: Sequence[str], scored: Sequence[RunRecord]) -> Self:
        """Take runs that succeeded from a report. A metric where higher is better is negated."""
        weights = scored[0].weights if scored else {}
        mixes = np.reshape([[run.ratio[name] for name in domains] for run in scored], (-1, len(domains)))
        losses = [[np.sign(weight) * run.metrics[name] for name, weight in weights.items()] for run in scored]
        return cls(tuple(domains), tuple(weights), mixes, np.reshape(losses, (len(scored), len(weights))))

    def __len__(self) -> int:
        return len(self.mixes)

    @property
    def is_one_mix(self) -> bool:
        """Whether every run has the same mix, so that they say nothing of another."""
        return not np.ptp(self.mixes, axis=0).any()

    def take(self, rows: NDArray[Any]) -> Self:
        return replace(self, mixes=self.mixes[rows], losses=self.losses[rows])

    def of_tasks(self, tasks: Sequence[str]) -> Self:
        return replace(self, tasks=tuple(tasks), losses=self.losses[:, list(map(self.tasks.index, tasks))])
