"""Define the laws: shapes that a task's loss may have as a function of the mix.

A law takes a batch of parameter rows and some mixes. It returns its values (batch, mix), and a function
that works out their derivatives (batch, mix, parameter). The first parameter is always an offset.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mixkit.space import Array

Evaluated = tuple[Array, Callable[[], Array]]
Law = Callable[[Array, Array], Evaluated]

_TINY_SHARE = 1e-5
_POWER_RANGE = 1.3
_MAX_EXPONENT = 30.0


def _exp(exponent: Array) -> Array:
    return np.exp(np.clip(exponent, -_MAX_EXPONENT, _MAX_EXPONENT))


def _derivatives(leading: list[Array], by_domain: Array, groups: Array) -> Array:
    """Stack the derivatives of the offset, the `leading` parameters, each domain's and each group's."""
    first = np.stack([np.ones_like(leading[0]), *leading], -1)
    return np.concatenate([first, by_domain, by_domain @ groups.T], -1)


def _by_domain(parameters: Array, groups: Array) -> Array:
    """Add to each domain's own parameter those of the groups that it is in."""
    domains = groups.shape[1]
    return parameters[:, :domains] + parameters[:, domains:] @ groups


@dataclass(frozen=True, eq=False)
class Transfer:
    """A power law in effective data: `c + b * (S^-a - 1) / a`, with `S = sum_j p_j * w_j^g`.

    `p`, the transfer from each domain, sums to 1. `w^g` is a blend of one power below `power` and one above,
    so `S` is a matrix product. Parameters: `c`, `log b`, `a`, the blend's logit, then unnormalised `log p`.
    """

    groups: Array
    power: float

    def __call__(self, parameters: Array, mixes: Array) -> Evaluated:
        offset, slope, bend, blend = (parameters[:, [index]] for index in range(4))
        slope, blend = _exp(slope), 1 / (1 + _exp(-blend))
        bend = np.where(abs(bend) < 1e-4, 1e-4, bend)
        transfer = _exp(_by_domain(parameters[:, 4:], self.groups))
        transfer /= transfer.sum(1, keepdims=True)
        shares = (mixes + _TINY_SHARE) * mixes.shape[1]  # near 1, which keeps `a` apart from `b` and `c`
        low = shares ** (self.power / _POWER_RANGE)
        rise = shares ** (self.power * _POWER_RANGE) - low
        data = transfer @ low.T + blend * (transfer @ rise.T)
        log_data = np.log(data)
        decay = slope * _exp(-bend * log_data)
        curve = (decay - slope) / bend

        def derivatives() -> Array:
            by_bend = -(log_data * decay + curve) / bend
            by_data = -decay / data
            by_blend = by_data * blend * (1 - blend) * (transfer @ rise.T)
            by_domain = blend[:, :, None] * rise
            by_domain += low
            by_domain -= data[:, :, None]
            by_domain *= by_data[:, :, None]
            by_domain *= transfer[:, None, :]
            return _derivatives([curve, by_bend, by_blend], by_domain, self.groups)

        return offset + curve, derivatives


@dataclass(frozen=True, eq=False)
class LogLinear:
    """The mixing law `c + b * exp(A . w)`, with `w` taken from `centre`. Parameters: `c`, `log b`, `A`."""

    groups: Array
    centre: Array

    def __call__(self, parameters: Array, mixes: Array) -> Evaluated:
        slope = _exp(parameters[:, [1]])
        moved = mixes - self.centre
        growth = slope * _exp(_by_domain(parameters[:, 2:], self.groups) @ moved.T)
        curve = growth - slope
        return parameters[:, [0]] + curve, lambda: _derivatives(
            [curve], growth[:, :, None] * moved, self.groups
        )


@dataclass(frozen=True, eq=False)
class Linear:
    """The law `c + b . features(w)`. Its derivatives are the same for the whole batch, and given once."""

    features: Callable[[Array], Array]

    def __call__(self, parameters: Array, mixes: Array) -> Evaluated:
        design = np.column_stack([np.ones(len(mixes)), self.features(mixes)])
        return parameters @ design.T, lambda: design[None]
