"""Find runs whose training diverged and still gave a number. One such score would swamp a surrogate's fit."""

from collections.abc import Sequence

from mixkit.search.report import RunRecord

_RANGES = 10


def outliers(records: Sequence[RunRecord]) -> set[int]:
    """Find the minority of runs above a gap wider than the score below it, and than ten times their range.

    The gap must lie above the first run's score, since losses that near zero differ many times over.
    """
    scores = {record.run: record.score for record in records if record.score is not None}
    ranked = sorted(scores.values())
    for place in range(len(ranked) // 2, len(ranked) - 1):
        below, gap = ranked[place], ranked[place + 1] - ranked[place]
        if below >= scores[min(scores)] and gap > max(abs(below), _RANGES * (below - ranked[0])):
            return {run for run, score in scores.items() if score > below}
    return set()


def usable(records: Sequence[RunRecord]) -> list[RunRecord]:
    """Keep the runs that a surrogate may learn from: those that succeeded and are no outliers."""
    diverged = outliers(records)
    return [record for record in records if record.ok and record.run not in diverged]
