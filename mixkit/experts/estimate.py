"""Predict a task's loss under a mix from what each domain's expert makes of the task's text.

A domain's *affinity* for a chunk is 1 if its expert scores the chunk best, and halves for every 1/14 bit per
byte that it lies behind. A mix is predicted to lose

    the best expert's bits per byte  -  log2( sum over domains of share x affinity ) / 14

on that chunk. This is the loss of a mixture of the experts, as in MixMin (Thudi et al.) and the mixture of
data experts (Belenki et al.), with their probabilities tempered. It is convex in the shares.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mixkit.experts.chunks import TaskChunks
from mixkit.space import Array

SHARPNESS = 14.0
"""The bytes of evidence that a chunk counts for. More suits larger models, which transfer less."""
_LEAST_AFFINITY = 1e-5
"""No text is worthless to a model, whatever a counter finds."""
_BLOCK = 4_000_000  # numbers in one array of chunks by mixes


@dataclass(frozen=True, eq=False)
class TaskEstimate:
    """What the experts made of one task."""

    affinities: NDArray[np.float32]
    """By chunk and domain."""
    weights: NDArray[np.float32]
    """Each chunk's part of the task's bytes."""
    items: NDArray[np.intp]
    """Each chunk's item, numbered from 0."""
    least_loss: float
    """The loss if each chunk had its best expert."""
    expert_losses: Array
    """Each domain's expert's own loss."""
    draw_noise: Array
    """Half the gap between the halves of each expert: a typical change in its loss from another sample."""

    def chunk_losses(self, mixes: Array) -> NDArray[np.float32]:
        """Predict by how much each chunk's loss is above its best expert's: (chunk, mix)."""
        useful = self.affinities @ mixes.T.astype(np.float32)
        return np.asarray(np.log2(np.maximum(useful, _LEAST_AFFINITY, out=useful), out=useful) / -SHARPNESS)

    def losses(self, mixes: Array) -> Array:
        blocks = np.array_split(mixes, 1 + len(mixes) * len(self.weights) // _BLOCK)
        excess = [self.weights.astype(float) @ self.chunk_losses(block) for block in blocks]
        return np.asarray(self.least_loss + np.concatenate(excess))


@dataclass(frozen=True, eq=False)
class Estimate:
    """The predicted loss of each task, in bits per byte, as a function of the mix."""

    domains: tuple[str, ...]
    by_task: dict[str, TaskEstimate]

    @classmethod
    def of(
        cls,
        domains: tuple[str, ...],
        tasks: tuple[str, ...],
        chunks: TaskChunks,
        bits: NDArray[np.floating],
        draw_noise: Array,
    ) -> Self:
        """Make it from the bits per byte by (domain, chunk), and the noise by (domain, task)."""
        by_task = {}
        for task, noise, (first, stop) in zip(tasks, draw_noise.T, pairwise(chunks.bounds), strict=True):
            own, sizes = bits[:, first:stop].T.astype(np.float32, order="C"), chunks.sizes[first:stop]
            weights, least = sizes / sizes.sum(), own.min(1, keepdims=True)
            by_task[task] = TaskEstimate(
                np.exp2(np.maximum(SHARPNESS * (least - own), -60)) + np.float32(_LEAST_AFFINITY),
                weights.astype(np.float32),
                np.unique(chunks.items[first:stop], return_inverse=True)[1],
                float(weights @ least[:, 0]),
                weights @ own,
                noise,
            )
        return cls(domains, by_task)

    @property
    def tasks(self) -> tuple[str, ...]:
        return tuple(self.by_task)

    def task_losses(self, mixes: Array) -> Array:
        """Predict the losses by (mix, task)."""
        return np.column_stack([task.losses(np.atleast_2d(mixes)) for task in self.by_task.values()])

    @cached_property
    def usefulness(self) -> Array:
        """By (task, domain), the part of what a task learns from the uniform mix that the domain teaches."""
        tasks = self.by_task.values()
        return np.array([task.weights / task.affinities.sum(1) @ task.affinities for task in tasks], float)
