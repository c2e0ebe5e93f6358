"""Build the hypotheses that start from the experts' estimate, and that the runs then correct."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mixkit.experts import Estimate
from mixkit.search.surrogates import names
from mixkit.search.surrogates.laws import Evaluated
from mixkit.search.surrogates.runs import Runs
from mixkit.space import Array

_NAME_NATS = 4.0


@dataclass(frozen=True, eq=False)
class Experts:
    """An estimate, laid out for the domains and tasks of some runs.

    It has a *curve* for each of its tasks, and a last one for their mean. A domain without text is taken to
    teach nothing, until the runs show otherwise.
    """

    estimate: Estimate
    columns: NDArray[np.intp]
    """The place of each of its domains among the runs'."""
    usefulness: Array  # (curve, domain of the runs)
    follows: Array  # (task of the runs, curve): the log probability that the task follows the curve
    has_text: NDArray[np.bool_]  # for each task of the runs
    _last: dict[bytes, Array] = field(default_factory=dict)

    @classmethod
    def of(cls, estimate: Estimate, runs: Runs, own_domains: Mapping[str, str]) -> Self:
        """Match tasks by name. One without text follows the mean curve, or any that its name hints at."""
        place = {name: index for index, name in enumerate(runs.domains)}
        columns = np.array([place[name] for name in estimate.domains])
        usefulness = np.full((len(estimate.tasks) + 1, len(place)), 1 / len(place))
        usefulness[:, columns] = np.vstack([estimate.usefulness, estimate.usefulness.mean(0)])
        curves = {task: index for index, task in enumerate(estimate.tasks)}
        own = np.array([curves.get(task, curves.get(own_domains.get(task, ""), -1)) for task in runs.tasks])
        follows = np.where(np.arange(len(usefulness)) == own[:, None], 0.0, -np.inf)
        if others := [task for task, curve in zip(runs.tasks, own, strict=True) if curve < 0]:
            hints = _NAME_NATS * names.mentions(others, estimate.tasks)
            follows[own < 0, :-1] = hints - np.log(len(curves))
        return cls(
            estimate, columns, usefulness, follows - np.logaddexp.reduce(follows, 1)[:, None], own >= 0
        )

    def curves(self, mixes: Array) -> Array:
        """Estimate the losses by (mix, curve). Each family asks for the same mixes, so the last are kept."""
        if (losses := self._last.get(key := mixes.tobytes())) is None:
            tasks = self.estimate.task_losses(mixes[:, self.columns])
            self._last.clear()
            losses = self._last[key] = np.column_stack([tasks, tasks.mean(1)])
        return losses


@dataclass(frozen=True, eq=False)
class Calibrated:
    """The law `c + b * curve + m * mean curve`, with both standardised.

    Parameters: `c`, `b`, `m`, and which curve it is, which each candidate fixes.
    """

    experts: Experts
    centre: Array
    scale: Array

    @classmethod
    def at(cls, experts: Experts, mixes: Array) -> Self:
        seen = experts.curves(mixes)
        return cls(experts, seen.mean(0), np.hypot(seen.std(0), 1e-3))

    def __call__(self, parameters: Array, mixes: Array) -> Evaluated:
        curves = ((self.experts.curves(mixes) - self.centre) / self.scale).T
        own = curves[parameters[:, 3].astype(int)]
        design = np.stack(np.broadcast_arrays(1.0, own, curves[-1], 0.0), -1)
        return (design @ parameters[:, :, None])[:, :, 0], lambda: design
