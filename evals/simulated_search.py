"""A search's own sampler, repeats and outcome, on runs that a function makes without building an arm."""

from mixkit.search.confirmation import next_run
from mixkit.search.outcome import Outcome
from mixkit.search.recorder import with_metrics
from mixkit.search.report import RunRecord


def search(sampler, run, budget):
    """`run(mix, number)` gives a run's metrics. Returns the outcome."""
    space, records = sampler.space, []
    while len(records) < budget and not isinstance(
        asked := next_run(sampler, space, records, [], budget), str
    ):
        number, expected = len(records) + 1, asked.expected_improvement
        record = RunRecord(
            number, "failed", asked.source, space.ratio(asked.mix), expected_improvement=expected
        )
        records.append(with_metrics(record, run(asked.mix, number), {}))
    return Outcome.of(space, sampler.surrogate, records)
