"""Predict a task's loss under a mix from what each domain's expert makes of the task's text.

A domain's *affinity* for a segment is 1 if its expert scores that best, and halves for every 1/s bit per
byte that it lies behind, where s is the segment's sharpness. A mix is predicted to lose

    the best expert's bits per byte  -  log2( sum over domains of share x affinity ) / s

on that segment. This is the loss of a mixture of the experts, as in MixMin (Thudi et al.) and the mixture of
data experts (Belenki et al.), with their probabilities tempered. It is convex in the shares.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mixkit.experts.discount import RepeatDiscount
from mixkit.experts.segments import TaskSegments
from mixkit.space import Array

_LEAST_AFFINITY = 1e-5
"""No text is worthless to a model, whatever a counter finds."""
_BLOCK = 4_000_000  # numbers in one array of segments by mixes


@dataclass(frozen=True, eq=False)
class TaskEstimate:
    """What the experts made of one task."""

    affinities: NDArray[np.float32]
    """By segment and domain."""
    weights: NDArray[np.float32]
    sharpness: NDArray[np.float32]
    items: NDArray[np.intp]
    """Each segment's item, numbered from 0."""
    least_loss: float
    """The loss if each segment had its best expert."""
    draw_noise: Array
    """Half the gap between the halves of each expert: a typical change in its loss from another sample."""

    def segment_losses(self, mixes: Array) -> NDArray[np.float32]:
        """Predict by how much each segment's loss is above its best expert's: (segment, mix)."""
        useful = self.affinities @ mixes.T.astype(np.float32)
        np.log2(np.maximum(useful, _LEAST_AFFINITY, out=useful), out=useful)
        return np.asarray(useful / -self.sharpness[:, None])

    def losses(self, mixes: Array) -> Array:
        blocks = np.array_split(mixes, 1 + len(mixes) * len(self.weights) // _BLOCK)
        excess = [self.weights.astype(float) @ self.segment_losses(block) for block in blocks]
        return np.asarray(self.least_loss + np.concatenate(excess))


@dataclass(frozen=True, eq=False)
class Estimate:
    """The predicted loss of each task, in bits per byte, as a function of the mix."""

    domains: tuple[str, ...]
    by_task: dict[str, TaskEstimate]
    discount: RepeatDiscount | None = None

    @classmethod
    def of(
        cls,
        domains: tuple[str, ...],
        tasks: tuple[str, ...],
        segments: TaskSegments,
        bits: NDArray[np.floating],
        draw_noise: Array,
    ) -> Self:
        """Make it from the bits per byte by (domain, segment), and the noise by (domain, task)."""
        by_task = {}
        for task, noise, (first, stop) in zip(tasks, draw_noise.T, pairwise(segments.bounds), strict=True):
            own, every = bits[:, first:stop].T, segments.segments
            weights = every.weights[first:stop].astype(np.float32)
            sharpness = every.sharpness[first:stop].astype(np.float32)
            least = own.min(1).astype(np.float32)
            behind = np.subtract(own, least[:, None], order="C") * sharpness[:, None]
            by_task[task] = TaskEstimate(
                np.exp2(-np.minimum(behind, 60), dtype=np.float32) + np.float32(_LEAST_AFFINITY),
                weights,
                sharpness,
                np.unique(every.items[first:stop], return_inverse=True)[1],
                float(weights @ least),
                noise,
            )
        return cls(domains, by_task)

    @property
    def tasks(self) -> tuple[str, ...]:
        return tuple(self.by_task)

    def task_losses(self, mixes: Array) -> Array:
        """Predict the losses by (mix, task)."""
        mixes = self.effective(np.atleast_2d(mixes))
        return np.column_stack([task.losses(mixes) for task in self.by_task.values()])

    def effective(self, mixes: Array) -> Array:
        """Give the shares that count, once repeats are discounted."""
        return self.discount.effective(mixes) if self.discount else mixes

    @cached_property
    def usefulness(self) -> Array:
        """By (task, domain), the part of what a task learns from the uniform mix that the domain teaches."""
        tasks = self.by_task.values()
        return np.array([task.weights / task.affinities.sum(1) @ task.affinities for task in tasks], float)
