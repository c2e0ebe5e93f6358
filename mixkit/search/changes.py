"""Say what the recommended mix gains or loses besides the score: on each domain, and on unscored metrics."""

import numpy as np

from mixkit.errors import Message, MixkitError
from mixkit.search.held_out import PREFIX, held_out_samples
from mixkit.search.lift import Contrast
from mixkit.search.loop import Search
from mixkit.search.priors import estimate_of
from mixkit.search.recommendation import Change
from mixkit.space import Array


def held_out_changes(search: Search, contrast: Contrast | None, mix: Array) -> dict[str, Change]:
    """Compare each domain's held-out loss: as a built-in proxy measured it, or as the experts predict."""
    if contrast and search.settings.trainer is None:
        runs = (*contrast.baseline, *contrast.mix, *contrast.earlier)
        known = set.intersection(*({*run.unscored, *run.metrics} for run in runs))
        names = {
            name: name if name in search.scored_domains else PREFIX + name for name in search.space.domains
        }
        if found := {
            domain: _measured(contrast, name, False) for domain, name in names.items() if name in known
        }:
            return found
    pool, runtime = search.builder.pool, search.runtime
    if not (texts := held_out_samples(pool, runtime)):
        return {}
    try:
        losses = estimate_of(texts, pool, runtime).task_losses(np.array([search.space.uniform(), mix]))
    except MixkitError as error:
        runtime.reporter.note(Message("The domains' held-out losses are not known. ", error.cause))
        return {}
    return {
        name.removeprefix(PREFIX): Change(before, after, None, False, "modelled")
        for name, (before, after) in zip(texts, losses.T.tolist(), strict=True)
    }


def unscored_changes(contrast: Contrast) -> dict[str, Change]:
    """Compare each unscored metric that the last run and some run of the baseline reported."""
    changes, last = {}, contrast.mix[-1]
    for name in last.unscored:
        sides = (
            [run for run in runs if name in run.unscored]
            for runs in (contrast.baseline, contrast.mix, contrast.earlier)
        )
        if (reported := Contrast(*sides)).baseline:
            changes[name] = _measured(reported, name, last.higher_is_better.get(name))
    return changes


def _measured(contrast: Contrast, name: str, higher_is_better: bool | None) -> Change:
    rise = contrast.fall({name: -1}) if contrast.freedom else None
    return Change(
        *contrast.means(name), (rise.low, rise.high) if rise else None, higher_is_better, "measured"
    )
