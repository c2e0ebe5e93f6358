"""Choose the mix to recommend from a search's runs, and say what the runs do and do not show."""

import math
from collections.abc import Sequence

import numpy as np

from mixkit.arms.select.sizing import largest_size
from mixkit.compare.baselines import anchored_mix, simple_baselines
from mixkit.compare.bounds import epochs_of
from mixkit.search.changes import held_out_changes, unscored_changes
from mixkit.search.extrapolation import FullScaleLift
from mixkit.search.loop import Search
from mixkit.search.outcome import Outcome, mean_score, runs_of
from mixkit.search.recommendation import ANCHORED_KEY, Alternative, Recommendation, Scale
from mixkit.search.report import RunRecord
from mixkit.search.setup import proxy_name
from mixkit.search.surrogates import intervals
from mixkit.units import count, format_size

_NOT_CARRIED = "The size of the gain may differ."
_EXTRAPOLATED = "The gain there is extrapolated from larger runs of this proxy."


def conclude(
    search: Search,
    records: Sequence[RunRecord],
    stopped_because: str,
    report: str,
    evals: Sequence[str],
    full_scale: FullScaleLift | None,
) -> Recommendation:
    """Gather the mix to recommend with the evidence for it."""
    space = search.space
    outcome = Outcome.of(space, search.surrogate, records, is_given=search.settings.method == "doremi")
    best, contrast, baseline = outcome.best, outcome.contrast, space.uniform()
    mix, effects = space.mix(best.ratio), outcome.posterior.effects(baseline)
    mixes = _alternatives(search, outcome)
    name = "uniform" if np.allclose(space.mix(mixes["uniform"].ratio), baseline) else "UniMax"
    return Recommendation(
        ratio=best.ratio,
        run=best.run,
        score=best.score or 0.0,
        metrics=best.metrics,
        baseline=space.ratio(baseline),
        baseline_score=next((each.score for each in runs_of(baseline, space, outcome.scored)), None),
        predicted_lift=outcome.lift,
        effects=intervals(space.domains, effects.mean, effects.sd),
        verdict=_verdict(outcome, name),
        scale=_scale(search, best, full_scale is not None),
        full_scale=full_scale,
        stopped_because=stopped_because,
        improvement_correlation=_improvement_correlation(outcome.scored),
        runs=len(records),
        failed_runs=sum(not record.ok for record in records),
        report=report,
        evals=tuple(evals),
        at_bounds=space.at_bounds(mix),
        mixes=mixes,
        baseline_name=name,
        held_out={} if outcome.is_baseline else held_out_changes(search, contrast, mix),
        unscored=unscored_changes(contrast) if contrast and search.settings.trainer else {},
    )


def _alternatives(search: Search, outcome: Outcome) -> dict[str, Alternative]:
    """Set the simple baselines beside the recommended mix."""
    space, settings, pool = search.space, search.settings, search.builder.pool
    available = search.builder.available_bytes
    mixes = {"recommended": space.mix(outcome.best.ratio), **simple_baselines(settings, available)}
    if (anchored := anchored_mix(pool.project, pool.listings, search.runtime)) is not None:
        mixes[ANCHORED_KEY] = anchored
    predicted = outcome.posterior.predict(np.array(list(mixes.values())))
    modelled = intervals(list(mixes), predicted.mean, predicted.sd)
    room = {name: settings.max_epochs * size for name, size in available.items()}
    alternatives = {}
    for name, mix in mixes.items():
        ratio, runs = space.ratio(mix), runs_of(mix, space, outcome.scored)
        largest = largest_size(room, {domain: share for domain, share in ratio.items() if share})
        alternatives[name] = Alternative(
            ratio,
            mean_score(runs) if runs else None,
            tuple(each.run for each in runs),
            modelled[name],
            *largest,
        )
    return alternatives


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


def _verdict(outcome: Outcome, baseline: str) -> str:
    lift, contrast = outcome.lift, outcome.contrast
    if len(outcome.scored) == 1:
        return "Only one mix was scored, so any gain is within the noise: nothing was compared."
    if outcome.is_baseline:
        return f"No mix was shown to beat the {baseline} one: any gain is within the noise."
    figure = f"{lift.overall.mean:.3g} (90% interval {lift.overall.low:.3g} to {lift.overall.high:.3g})"
    if lift.basis == "modelled" or not contrast:
        return (
            f"The modelled gain over the {baseline} mix, {figure}, is within the noise: "
            "too few runs of the two mixes succeeded to measure it."
        )
    evidence = (
        f"{count(len(contrast.mix), 'run')} of this mix and {len(contrast.baseline)} of the {baseline} mix"
    )
    if lift.overall.high < 0:
        return f"This mix is worse than the {baseline} mix: its gain is {figure}, as measured by {evidence}."
    if lift.within_noise:
        return f"The gain over the {baseline} mix, {figure}, is within the noise of {evidence}."
    return f"At the proxy's scale, this mix beats the {baseline} mix by {figure}, as measured by {evidence}."


def _scale(search: Search, best: RunRecord, is_carried: bool) -> Scale:
    builder, settings = search.builder, search.settings
    proxy = proxy_name(builder.project)
    target = f"a run of {format_size(settings.target_bytes)}" if settings.target_bytes else "full scale"
    return Scale(
        proxy,
        settings.proxy_steps,
        builder.run_bytes,
        settings.target_bytes,
        builder.repeats(best.ratio),
        f"The proxy was the {proxy.replace('counter', 'model')}, on {format_size(builder.run_bytes)} a run. "
        f"Using its mix for {target} assumes that large models rank mixes alike. "
        + (_EXTRAPOLATED if is_carried else _NOT_CARRIED),
        settings.max_epochs,
        sum(builder.available_bytes.values()),
        settings.target_tokens,
        epochs_of(best.ratio, settings, builder.available_bytes),
    )
