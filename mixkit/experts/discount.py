"""Value repeated text for less, by the law of Muennighoff et al. (2023).

Text that is read 1 + R times is worth 1 + R* (1 - exp(-R / R*)) times as much as when it is read once.

Repeats never do harm by this law, so it cannot stand in for a limit on epochs.
"""

from dataclasses import dataclass

import numpy as np

from mixkit.space import Array

_HALF_LIFE = 15.4  # R*: four epochs are worth 3.7, and no number of them more than 16.4


@dataclass(frozen=True, eq=False)
class RepeatDiscount:
    """Turns shares of a run into the shares of fresh text that would teach as much."""

    one_epoch: Array
    """For each domain, the share at which the run reads it exactly once."""
    earlier: Array | float = 0.0
    """What earlier stages have read of each, as a share of this run."""

    def effective(self, mixes: Array) -> Array:
        return self._with_earlier(mixes) - self._with_earlier(np.zeros_like(self.one_epoch))

    def slopes(self, mixes: Array) -> Array:
        """What one more byte of each domain is worth, beside a fresh one."""
        repeats = (self.earlier + mixes) / self.one_epoch - 1
        return np.exp(-np.clip(repeats, 0, 30 * _HALF_LIFE) / _HALF_LIFE)

    def _with_earlier(self, mixes: Array) -> Array:
        repeated = self.one_epoch * _HALF_LIFE * (1 - self.slopes(mixes))
        return np.asarray(np.minimum(self.earlier + mixes, self.one_epoch) + repeated)
