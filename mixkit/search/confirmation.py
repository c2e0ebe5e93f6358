"""Spend part of the budget on replicates, so that the lift is measured by runs that did not choose the mix.

The best of several noisy scores is too good. So once the sampler has settled on a mix, that mix is run
afresh, more than once. The baseline gets replicates too, early on. They show the noise between runs.
"""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from mixkit.search.outliers import usable
from mixkit.search.report import RunRecord
from mixkit.search.samplers.interface import Proposal, Sampler
from mixkit.search.surrogates import Runs
from mixkit.space import Space

_BASELINE_REPLICATES = (10, 18, 26)
_CONFIRMING_REPLICATES = (6, 12, 20)
"""The budgets from which there is one more run of the uniform mix, and one more of the chosen mix."""
FULL_BUDGET, MOST_CONFIRMING_RUNS = _CONFIRMING_REPLICATES[-1], 1 + len(_CONFIRMING_REPLICATES)
_OPENING_RUNS = 2


def confirmations(records: Sequence[RunRecord]) -> list[RunRecord]:
    """Find the last runs to start, as far back as they confirm one mix."""
    latest = sorted(records, key=lambda record: -record.run)
    same = takewhile(lambda each: each.source == "confirm" and each.ratio == latest[0].ratio, latest)
    return list(same)[::-1]


def next_run(
    sampler: Sampler, space: Space, records: Sequence[RunRecord], pending: Sequence[RunRecord], budget: int
) -> Proposal | str | None:
    """Choose the next run. Returns why the search is over if it is, and None if it must wait for a run."""
    started, wanted = [*records, *pending], 1 + bisect(_CONFIRMING_REPLICATES, budget)

    def ask(finished: Sequence[RunRecord], running: Sequence[RunRecord] = ()) -> Proposal | None:
        scored = usable(finished)
        kept = {record.run for record in scored}
        failed = [space.mix(record.ratio) for record in finished if record.run not in kept]
        mixes = [space.mix(record.ratio) for record in running]
        return sampler.ask(runs_for_choosing(space.domains, scored), budget - wanted + 1, mixes, failed)

    if not space.dimensions:
        only = ask(records, pending)
        return only.stop if only and any(record.ok for record in records) else only
    last = confirmations(started)
    if any(record.ok or record in pending for record in last):
        again = Proposal(space.mix(last[0].ratio), "confirm")
        if (len(last) < wanted and pending) or budget - len(started) <= wanted:
            return again
        if pending:
            return None
        if (chosen := ask([each for each in records if each.run < last[0].run])) and chosen.stop:
            return again if len(last) < wanted else chosen.stop
    baselines = sum(record.source == "uniform" for record in started)
    if baselines <= bisect(_BASELINE_REPLICATES, budget) and _OPENING_RUNS <= len(started) < budget - wanted:
        return Proposal(space.uniform(), "uniform")
    return ask(records, pending)


def runs_for_choosing(domains: Sequence[str], scored: Sequence[RunRecord]) -> Runs:
    """Take the losses on the items that may choose the mix.

    Each task's are shifted by a constant, so that predictions compare with scores on all items.
    """
    shift: dict[str, float] = {}
    shown = []
    for record in scored:
        metrics = dict(record.metrics)
        for name, items in record.items.items():
            if items.chosen_on is not None:
                metrics[name] = items.chosen_on + shift.setdefault(name, metrics[name] - items.chosen_on)
        shown.append(replace(record, metrics=metrics))
    return Runs.from_records(domains, shown)
