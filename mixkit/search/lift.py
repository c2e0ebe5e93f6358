"""Measure how far two mixes differ, from runs of each, with the noise of the runs and of the tasks' items.

The *lift*, which users know as the gain, is the baseline's mean score less that of the confirming runs. It
has four sources of error:

- The best of several runs is partly lucky. So the mix is fixed before its confirming runs, and only they
  count.
- A mix suits the items that chose it. So only the held-back third of each task counts.
- Another draw of text, or seed, scores differently. The replicates of both mixes give that variance.
- Other items score differently. The held-back items form ten groups, whose paired differences give that
  variance. Of the user's own trainer no items are seen, and a harness's standard errors stand in.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from scipy.special import stdtrit

from mixkit.search.recommendation import PredictedLift
from mixkit.search.report import RunRecord
from mixkit.search.surrogates import Z90, Interval

_QUANTILE = 0.95  # of a 90% interval's upper end


@dataclass(frozen=True)
class Contrast:
    """Runs of the baseline and of a mix."""

    baseline: Sequence[RunRecord]
    mix: Sequence[RunRecord]
    earlier: Sequence[RunRecord] = ()
    """Runs of the mix that took part in choosing it. They count toward the noise, and not the lift."""

    @property
    def freedom(self) -> int:
        """The degrees of freedom for the noise of one run, which is pooled. At 0, nothing shows it."""
        return len(self.baseline) + len(self.mix) + len(self.earlier) - 2

    def means(self, name: str) -> tuple[float, float]:
        """Average a metric over the baseline's runs and over the mix's, on held-back items if it has any."""
        before, after = (fmean(_held_back(run, name) for run in runs) for runs in (self.baseline, self.mix))
        return before, after

    def fall(self, weights: Mapping[str, float]) -> Interval:
        """Estimate how far a weighted sum of metrics is lower with the mix. It needs some `freedom`.

        Each source of noise gets Student's t for its own degrees of freedom, and they add in squares
        (Banerjee's rule). That errs on the wide side, where Welch's is too narrow for a few runs.
        """

        def total(run: RunRecord, value: Callable[[RunRecord, str], float]) -> float:
            return sum(weight * value(run, name) for name, weight in weights.items())

        # What a run does to single groups of items is in their margin. All items show what it does to all.
        replicates = [
            [total(run, _value) for run in runs] for runs in (self.baseline, [*self.mix, *self.earlier])
        ]
        variance = sum(len(each) * np.var(each) for each in replicates) / self.freedom
        squared = (
            stdtrit(self.freedom, _QUANTILE) ** 2 * variance * (1 / len(self.baseline) + 1 / len(self.mix))
        )
        squared += sum((weight * self._item_margin(name)) ** 2 for name, weight in weights.items())
        before, after = (fmean(total(run, _held_back) for run in runs) for runs in (self.baseline, self.mix))
        mean, margin = float(before - after), math.sqrt(squared)
        return Interval(mean, mean - margin, mean + margin)

    def knows_items(self, name: str) -> bool:
        """Whether the runs say anything of the noise of this metric's items."""
        return all(name in run.items for run in (*self.baseline, *self.mix))

    def _item_margin(self, name: str) -> float:
        """Compute half the interval from the items alone: by paired groups, or a harness's errors."""
        if not self.knows_items(name):
            return 0.0
        sides = [[run.items[name] for run in runs] for runs in (self.baseline, self.mix)]
        if not sides[0][0].held_back:
            return Z90 * math.hypot(*(fmean(each.stderr or 0.0 for each in side) for side in sides))
        gaps = np.subtract(*(np.mean([each.held_back for each in side], 0) for side in sides))
        return float(stdtrit(len(gaps) - 1, _QUANTILE) * gaps.std(ddof=1) / np.sqrt(len(gaps)))


def measured_lift(contrast: Contrast) -> PredictedLift:
    """Measure how much lower the score and each task's loss are with the mix than with the baseline."""
    weights = contrast.mix[0].weights
    overall = contrast.fall(weights)
    tasks = {name: contrast.fall({name: np.sign(weight)}) for name, weight in weights.items()}
    noise = ("runs", "items") if all(map(contrast.knows_items, weights)) else ("runs",)
    return PredictedLift(overall, tasks, not overall.low > 0, "measured", noise)


def _held_back(run: RunRecord, name: str) -> float:
    return fmean(groups) if name in run.items and (groups := run.items[name].held_back) else _value(run, name)


def _value(run: RunRecord, name: str) -> float:
    return run.metrics[name] if name in run.metrics else run.unscored[name]
