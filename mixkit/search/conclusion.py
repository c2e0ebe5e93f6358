"""From a search's rows to its recommendation, with what the runs do and do not show."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from mixkit.search.journal import RunRecord
from mixkit.search.loop import Search
from mixkit.search.outliers import trusted
from mixkit.search.recommendation import PredictedLift, Recommendation, Scale
from mixkit.search.space import Array
from mixkit.search.surrogates import Interval, Posterior
from mixkit.search.surrogates.posterior import Z90
from mixkit.search.tables.reader import runs_of
from mixkit.units import format_size

_FITTED = 3  # runs that any fit uses up: a level, a slope and a direction
_LUCK = 0.05


def conclude(
    search: Search, rows: Sequence[RunRecord], stopped_because: str, report: str, evals: Sequence[str]
) -> Recommendation:
    """The recommended mix is one that a run measured: the uniform one, unless the runs favour another."""
    space, scored = search.strategy.space, trusted(rows)
    runs = runs_of(scored, space.domains)
    index, posterior = search.strategy.recommend(runs)
    scores, baseline = [row.score or 0.0 for row in scored], space.uniform()
    control = next((place for place, row in enumerate(scored) if row.source == "uniform"), None)
    lift = posterior.lift(runs.mixes[index], baseline)
    if control is not None and scores[control] <= scores[index]:
        index, lift = control, posterior.lift(baseline, baseline)
    best, doubt = scored[index], _doubt(lift.overall, len(scored))
    return Recommendation(
        ratio=best.ratio,
        run=best.run,
        score=scores[index],
        metrics=best.metrics,
        baseline=space.ratio(baseline),
        baseline_score=None if control is None else scores[control],
        predicted_lift=PredictedLift(lift.overall, lift.tasks, within_noise=doubt is not None),
        effects=_effects(posterior, baseline),
        verdict=_verdict(lift.overall, doubt, is_baseline=index == control, runs=len(scored)),
        scale=_scale(search, best),
        stopped_because=stopped_because,
        improvement_correlation=improvement_correlation(scored),
        runs=len(rows),
        failed_runs=sum(not row.ok for row in rows),
        report=report,
        evals=tuple(evals),
    )


def improvement_correlation(rows: Sequence[RunRecord]) -> float | None:
    """Pearson's, between expected improvement and how far each such run then beat the best before it."""
    pairs, best = [], math.inf
    for row in rows:
        if row.score is not None:
            if row.expected_improvement is not None and best < math.inf:
                pairs.append((row.expected_improvement, max(best - row.score, 0.0)))
            best = min(best, row.score)
    if len(pairs) < 3 or not np.std(pairs, axis=0).all():
        return None
    return float(np.corrcoef(np.transpose(pairs))[0, 1])


def _doubt(lift: Interval, runs: int) -> str | None:
    """Why the lift cannot be told from noise, or None if it can.

    The interval alone is too lenient: the mix is the best of several, and the noise is estimated from the
    same few runs. So the lift must also pass Student's test, with Bonferroni's correction for the choice.
    """
    if lift.low <= 0:
        return "the interval reaches zero"
    sd = (lift.high - lift.mean) / Z90
    if runs <= _FITTED or lift.mean <= sd * stdtrit(runs - _FITTED, 1 - _LUCK / (runs - 1)):
        return f"{runs} runs are too few to rule out luck"
    return None


def _verdict(lift: Interval, doubt: str | None, is_baseline: bool, runs: int) -> str:
    if runs == 1:
        return "Only one mix was scored, so any lift is within the noise: nothing was compared."
    if is_baseline:
        return "No mix was shown to beat the uniform one: any lift is within the noise."
    figure = f"{lift.mean:.3g} (90% interval {lift.low:.3g} to {lift.high:.3g})"
    if doubt:
        return f"The lift over the uniform mix, {figure}, is within the noise: {doubt}."
    return f"At the proxy's scale, this mix beats the uniform mix by {figure}."


def _effects(posterior: Posterior, baseline: Array) -> dict[str, Interval]:
    change = posterior.effects(baseline)
    return {
        name: Interval.around(mean, sd)
        for name, mean, sd in zip(posterior.runs.domains, change.mean, change.sd, strict=True)
    }


def _scale(search: Search, best: RunRecord) -> Scale:
    builder, settings = search.builder, search.builder.project.search
    proxy = search.setup["proxy"].partition(" #")[0]
    target = f"a run of {format_size(settings.target_bytes)}" if settings.target_bytes else "full scale"
    return Scale(
        proxy,
        settings.proxy_steps,
        builder.run_bytes,
        settings.target_bytes,
        builder.repeats(best.ratio),
        f"Measured with the {proxy} on {format_size(builder.run_bytes)} a run. "
        f"Carrying it to {target} assumes "
        "that small proxies rank mixes as large models do. The size of the lift does not carry over.",
    )
