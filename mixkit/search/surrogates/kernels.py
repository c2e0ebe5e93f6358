"""Define Gaussian processes over mixes, for the part of a loss that a law leaves unexplained."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from mixkit.space import Array

Features = Callable[[Array], Array]

_LENGTH = 2.0  # of the Matern-3/2 kernel, on features of unit total variance


def scaled(features: Features, mixes: Array) -> Features:
    """Centre `features` and scale them to unit total variance over `mixes`, whatever their number."""
    values = features(mixes)
    centre, spread = values.mean(0), float(np.sqrt(values.var(0).sum()))
    scale = spread if spread > 1e-6 else 1.0
    return lambda others: (features(others) - centre) / scale


@dataclass(frozen=True, eq=False)
class Kernel:
    """The kernel `linear * x . y + square * (x . y)^2 + smooth * matern(|x - y|)` on features of mixes."""

    features: Features
    linear: float = 0.0
    square: float = 0.0
    smooth: float = 0.0

    def between(self, left: Array, right: Array) -> Array:
        x, y = self.features(left), self.features(right)
        return self._evaluate(x @ y.T, (x * x).sum(1)[:, None] + (y * y).sum(1))

    def variance(self, mixes: Array) -> Array:
        norms = np.square(self.features(mixes)).sum(1)
        return self._evaluate(norms, 2 * norms)

    def _evaluate(self, dot: Array, norms: Array) -> Array:
        distance = np.sqrt(3 * np.maximum(norms - 2 * dot, 0)) / _LENGTH
        matern: Array = (1 + distance) * np.exp(-distance)
        return self.linear * dot + self.square * dot**2 + self.smooth * matern


@dataclass(frozen=True, eq=False)
class GaussianProcess:
    """A kernel at the fitted mixes. In its `basis` of eigenvectors, the runs are independent."""

    kernel: Kernel
    mixes: Array
    eigenvalues: Array
    basis: Array

    @classmethod
    def at(cls, mixes: Array, kernel: Kernel) -> Self:
        eigenvalues, basis = np.linalg.eigh(kernel.between(mixes, mixes))
        return cls(kernel, mixes, np.maximum(eigenvalues, 0), basis)

    def rotated(self, columns: Array) -> Array:
        """Rotate an array of (batch, run, column) into the basis, as one matrix product."""
        rows = columns.mT
        return (rows.reshape(-1, len(self.basis)) @ self.basis).reshape(rows.shape).mT

    def covariances(self, mixes: Array) -> Array:
        """Compute the covariance of each mix with the runs, in the basis."""
        return self.kernel.between(mixes, self.mixes) @ self.basis
