"""Decide between the mix that a search chose and the baseline, and say how far apart they are."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Self

from mixkit.search.confirmation import confirmations
from mixkit.search.lift import Contrast, measured_lift
from mixkit.search.outliers import usable
from mixkit.search.recommendation import PredictedLift
from mixkit.search.report import RunRecord
from mixkit.search.surrogates import Posterior, Runs, Surrogate
from mixkit.space import Array, Space

_SAME = 1e-6


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a search's runs come to."""

    scored: list[RunRecord]
    posterior: Posterior
    """Fitted on those runs."""
    best: RunRecord
    """The last run of the mix to recommend."""
    is_baseline: bool
    lift: PredictedLift
    contrast: Contrast | None
    """None for the baseline itself, and where it has no run to compare with."""

    @classmethod
    def of(
        cls, space: Space, surrogate: Surrogate, records: Sequence[RunRecord], is_given: bool = False
    ) -> Self:
        """Keep the confirmed mix unless it measured worse than the baseline, beyond the noise.

        Where the noise is not known, the better score decides, and the lift is the surrogate's.
        A mix that `is_given` by a method that the user chose is kept however it measured.
        """
        scored, baseline = sorted(usable(records), key=lambda record: record.run), space.uniform()
        posterior = surrogate.fit(Runs.from_records(space.domains, scored))
        confirmed = [record for record in confirmations(records) if record in scored]
        chosen, uniform = confirmed or [scored[posterior.best_run]], runs_of(baseline, space, scored)
        mix = space.mix(chosen[-1].ratio)
        # A report that an earlier version began has runs that held no item back.
        alike = [each for each in scored if bool(each.items) == bool(chosen[-1].items)]
        earlier = [each for each in runs_of(mix, space, alike) if each not in chosen]
        contrast = Contrast(runs_of(baseline, space, alike), chosen, earlier)
        lift = measured_lift(contrast) if confirmed and contrast.baseline and contrast.freedom else None
        is_worse = (
            lift.overall.high < 0 if lift else bool(uniform) and mean_score(uniform) <= mean_score(chosen)
        )
        if (is_worse and not is_given) or chosen[0] in uniform:
            return cls(scored, posterior, uniform[-1], True, _modelled(posterior, baseline, baseline), None)
        lift = lift or _modelled(posterior, mix, baseline)
        return cls(scored, posterior, chosen[-1], False, lift, contrast if contrast.baseline else None)


def runs_of(mix: Array, space: Space, scored: Sequence[RunRecord]) -> list[RunRecord]:
    """Pick the runs that were made with this mix."""
    return [record for record in scored if abs(space.mix(record.ratio) - mix).max() <= _SAME]


def mean_score(records: Sequence[RunRecord]) -> float:
    """Average the scores of runs that succeeded."""
    return fmean(record.score or 0.0 for record in records)


def _modelled(posterior: Posterior, mix: Array, baseline: Array) -> PredictedLift:
    lift = posterior.lift(mix, baseline)
    return PredictedLift(lift.overall, lift.tasks, within_noise=True)
