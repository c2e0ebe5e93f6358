"""Runs whose training blew up and still gave a number. One such score would swamp the surrogate's fit."""

from collections.abc import Sequence

from mixkit.search.journal import RunRecord

_RANGES = 10


def outliers(rows: Sequence[RunRecord]) -> set[int]:
    """The minority of runs above a gap wider than the score below it, and than ten times the range below it.

    The gap must lie above the first run's score, since losses that near zero differ many times over.
    """
    scores = {row.run: row.score for row in rows if row.score is not None}
    ranked = sorted(scores.values())
    for place in range(len(ranked) // 2, len(ranked) - 1):
        below, gap = ranked[place], ranked[place + 1] - ranked[place]
        if below >= scores[min(scores)] and gap > max(abs(below), _RANGES * (below - ranked[0])):
            return {run for run, score in scores.items() if score > below}
    return set()


def trusted(rows: Sequence[RunRecord]) -> list[RunRecord]:
    """The runs that a surrogate may learn from."""
    wild = outliers(rows)
    return [row for row in rows if row.ok and row.run not in wild]
