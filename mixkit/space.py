"""Define the mixes that a search or an estimate may choose: shares that sum to 1, each within its bounds."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from mixkit.errors import MixkitError, suggest

Array = NDArray[np.float64]
Bound = Literal["floor", "cap", "fixed"]

_SLACK = 1e-9
_NEGLIGIBLE = 1e-4
_SMALL = 0.02  # of the uniform share
_NEAR_FLOOR, _NEAR_CAP = 1.05, 0.995  # an optimiser stops just short of a bound
_BISECTIONS = 50
_LOG_RANGE = 40.0


@dataclass(frozen=True, eq=False)
class Space:
    """The bounds on each domain's share, which are equal where it is pinned.

    A `mix` is an array of shares in the order of `domains`. A `ratio` is the same by name, as files store it.
    """

    domains: tuple[str, ...]
    lower: Array
    upper: Array

    @classmethod
    def within(
        cls,
        domains: Sequence[str],
        lower: Mapping[str, float] | None = None,
        upper: Mapping[str, float] | None = None,
        pins: Mapping[str, float] | None = None,
    ) -> Self:
        """Make the space from the user's bounds and pins. Refuses those that no mix can meet."""
        lower, upper, pins = lower or {}, upper or {}, pins or {}
        for name, share in (*lower.items(), *upper.items(), *pins.items()):
            if name not in domains:
                raise MixkitError(f"{name!r} has a bound or pin but is no domain.", suggest(name, domains))
            if not share >= 0:
                raise MixkitError(f"{name}: {share} is no share.", "Give a number from 0 to 1.")
        low = np.array([max(lower.get(name, 0.0), pins.get(name, 0.0)) for name in domains])
        high = np.array([min(upper.get(name, 1.0), pins.get(name, 1.0), 1.0) for name in domains])
        for name, least, most in zip(domains, low, high, strict=True):
            if least > most + _SLACK:
                cause = f"{name}: its share must be at least {least:.4g} and at most {most:.4g}."
                raise MixkitError(cause, "Loosen its bounds or its pin.")
        if low.sum() > 1 + _SLACK:
            raise MixkitError(f"The floors and pins add up to {low.sum():.4g}, above 1.", "Lower some.")
        if high.sum() < 1 - _SLACK:
            raise MixkitError(f"The caps and pins add up to {high.sum():.4g}, below 1.", "Raise some.")
        return cls(tuple(domains), low, np.maximum(low, high))

    def with_default_floor(self, fraction: float, exempt: Collection[str] = ()) -> Self:
        """Give each domain but those `exempt` a floor: this fraction of an equal share, or its cap if less.

        Where pins and floors leave little, the new floors shrink, so that half of it stays free.
        """
        wanted = np.minimum(fraction / len(self.domains), self.upper)
        added = np.where([name in exempt for name in self.domains], 0.0, np.maximum(wanted - self.lower, 0))
        room = max(fraction, 0.5) * max(1 - self.lower.sum(), 0)
        return replace(self, lower=self.lower + added * (room / added.sum() if added.sum() > room else 1))

    def at_bounds(self, mix: Array) -> dict[str, Bound]:
        """Name the domains that a bound holds in this mix. A `fixed` one's floor and cap are equal."""
        held: dict[str, Bound] = {}
        for name, share, least, most in zip(self.domains, mix, self.lower, self.upper, strict=True):
            if most - least <= _SLACK:
                held[name] = "fixed"
            elif most < 1 and share >= _NEAR_CAP * most:
                held[name] = "cap"
            elif share <= (_NEAR_FLOOR * least or _NEGLIGIBLE):
                held[name] = "floor"
        return held

    @property
    def dimensions(self) -> int:
        """How many directions a mix can move in. At 0, the space holds one mix."""
        if min(1 - self.lower.sum(), self.upper.sum() - 1) <= _SLACK:
            return 0
        return int((self.upper > self.lower).sum()) - 1

    def project(self, weights: Array) -> Array:
        """Find the nearest mix to each row by relative entropy: scale it, and clip it to the bounds."""
        weights = np.maximum(weights / weights.sum(-1, keepdims=True), 1e-12)
        mixes: Array = weights / weights.sum(-1, keepdims=True)
        if ((mixes >= self.lower) & (mixes <= self.upper)).all():
            return mixes
        log_scale, step = np.zeros((*weights.shape[:-1], 1)), _LOG_RANGE
        for _ in range(_BISECTIONS):
            mixes = np.minimum(np.maximum(weights * np.exp(log_scale), self.lower), self.upper)
            step /= 2
            log_scale += np.where(mixes.sum(-1, keepdims=True) < 1, step, -step)
        return mixes

    def trust_region(self, mix: Array, factor: float) -> Self:
        """Keep the mixes with no share over `factor` times smaller than in `mix`. A tiny one may be 0."""
        small = _SMALL / len(self.domains)
        return replace(self, lower=np.maximum(self.lower, (self.project(mix) + small) / factor - small))

    def drop_tiny_shares(self, mix: Array) -> Array:
        """Set shares that are too small for an arm to hold to 0, where the bounds allow."""
        upper = np.where((mix < _NEGLIGIBLE) & (self.lower == 0), 0.0, self.upper)
        return replace(self, upper=upper).project(mix) if upper.sum() >= 1 else mix

    def uniform(self) -> Array:
        """The mix that is as near to equal shares as the bounds allow."""
        return self.project(np.ones(len(self.domains)))

    def sample(self, count: int, concentration: float, rng: np.random.Generator) -> Array:
        """Draw Dirichlet mixes, moved inside the bounds. A concentration below 1 favours few domains."""
        return self.project(rng.dirichlet(np.full(len(self.domains), concentration), count))

    def mix(self, ratio: Mapping[str, float]) -> Array:
        return np.array([ratio[name] for name in self.domains])

    def ratio(self, mix: Array) -> dict[str, float]:
        return dict(zip(self.domains, mix.tolist(), strict=True))
