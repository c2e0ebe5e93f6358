"""Choose the mix to recommend from a search's runs, and say what the runs do and do not show."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from mixkit.search.loop import Search
from mixkit.search.outliers import usable
from mixkit.search.recommendation import PredictedLift, Recommendation, Scale
from mixkit.search.report import RunRecord
from mixkit.search.setup import proxy_name
from mixkit.search.surrogates import Z90, Interval, Runs, intervals
from mixkit.units import format_size

_FITTED = 3  # degrees of freedom that any fit uses up: a level, a slope and a direction
_SIGNIFICANCE = 0.05


def conclude(
    search: Search, records: Sequence[RunRecord], stopped_because: str, report: str, evals: Sequence[str]
) -> Recommendation:
    """Recommend the measured mix that the surrogate rates best, or the uniform mix if that scored as well."""
    space, scored = search.space, usable(records)
    posterior = search.surrogate.fit(Runs.from_records(space.domains, scored))
    best, baseline = scored[posterior.best_run], space.uniform()
    lift = posterior.lift(posterior.incumbent, baseline)
    uniform = next((record for record in scored if record.source == "uniform"), None)
    if uniform and (uniform.score or 0.0) <= (best.score or 0.0):
        best, lift = uniform, posterior.lift(baseline, baseline)
    doubt, effects = _why_within_noise(lift.overall, len(scored)), posterior.effects(baseline)
    return Recommendation(
        ratio=best.ratio,
        run=best.run,
        score=best.score or 0.0,
        metrics=best.metrics,
        baseline=space.ratio(baseline),
        baseline_score=uniform.score if uniform else None,
        predicted_lift=PredictedLift(lift.overall, lift.tasks, within_noise=doubt is not None),
        effects=intervals(space.domains, effects.mean, effects.sd),
        verdict=_verdict(lift.overall, doubt, is_baseline=best is uniform, runs=len(scored)),
        scale=_scale(search, best),
        stopped_because=stopped_because,
        improvement_correlation=_improvement_correlation(scored),
        runs=len(records),
        failed_runs=sum(not record.ok for record in records),
        report=report,
        evals=tuple(evals),
    )


def _improvement_correlation(records: Sequence[RunRecord]) -> float | None:
    """Correlate each run's expected improvement with how far it then beat the best before it (Pearson)."""
    pairs, best = [], math.inf
    for record in records:
        if record.score is not None:
            if record.expected_improvement is not None and best < math.inf:
                pairs.append((record.expected_improvement, max(best - record.score, 0.0)))
            best = min(best, record.score)
    if len(pairs) < 3 or not np.std(pairs, axis=0).all():
        return None
    return float(np.corrcoef(np.transpose(pairs))[0, 1])


def _why_within_noise(lift: Interval, runs: int) -> str | None:
    """Say why the lift cannot be told from noise, or None if it can.

    The interval alone is too lenient: the mix is the best of several, and the noise is estimated from the
    same few runs. So the lift must also pass Student's test, with Bonferroni's correction for the choice.
    """
    if lift.low <= 0:
        return "the interval reaches zero"
    sd = (lift.high - lift.mean) / Z90
    if runs <= _FITTED or lift.mean <= sd * stdtrit(runs - _FITTED, 1 - _SIGNIFICANCE / (runs - 1)):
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


def _scale(search: Search, best: RunRecord) -> Scale:
    builder, settings = search.builder, search.settings
    proxy = proxy_name(builder.project)
    target = f"a run of {format_size(settings.target_bytes)}" if settings.target_bytes else "full scale"
    return Scale(
        proxy,
        settings.proxy_steps,
        builder.run_bytes,
        settings.target_bytes,
        builder.repeats(best.ratio),
        f"Measured with the {proxy} on {format_size(builder.run_bytes)} a run. Carrying it to {target} "
        "assumes that small proxies rank mixes as large models do. The size of the lift does not carry over.",
    )
