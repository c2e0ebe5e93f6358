"""Order tasks and domains so that what matters most comes first, where a table has room for few."""

import heapq
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mixkit.overlap import DomainOverlap
from mixkit.report.drawing import largest_first, percent
from mixkit.search.recommendation import Change
from mixkit.search.report import RunRecord
from mixkit.search.surrogates import Interval

LEAST_OVERLAP = 0.01
"""A smaller share is within the error of the sample."""


class Pair(NamedTuple):
    """`share` of the text of `domain` is also in `other`."""

    share: float
    domain: str
    other: str


def largest_parts(shares: Mapping[str, float]) -> str:
    """Name the three largest shares."""
    names = heapq.nlargest(3, shares, shares.__getitem__)
    return ", ".join(f"{name} ({percent(shares[name])})" for name in names if shares[name])


def worse(gains: Mapping[str, Interval]) -> list[str]:
    """List the tasks that lose beyond the noise, from the one that loses most."""
    return largest_first({name: -gain.mean for name, gain in gains.items() if gain.high < 0})


def by_concern(gains: Mapping[str, Interval], weights: Mapping[str, float]) -> list[str]:
    """Order tasks: those that lose, then the rest by weight and by gain."""
    rest = sorted(gains, key=lambda name: (-weights[name], -gains[name].mean))
    return list(dict.fromkeys([*worse(gains), *rest]))


def by_cost(changes: Mapping[str, Change]) -> list[str]:
    """Order losses from the one that rises most."""
    return largest_first({name: each.change for name, each in changes.items()})


def by_usefulness(usefulness: Mapping[str, Mapping[str, float]], tasks: Sequence[str]) -> list[str]:
    """Order domains by the most that each gives to one of these tasks."""
    return largest_first(
        {name: max(usefulness[task][name] for task in tasks) for name in usefulness[tasks[0]]}
    )


def task_weights(runs: Sequence[RunRecord]) -> dict[str, float]:
    """Give each task's part in a search's score."""
    return next(({name: abs(weight) for name, weight in run.weights.items()} for run in runs if run.ok), {})


def overlapping(domains: Mapping[str, DomainOverlap]) -> list[Pair]:
    """List the pairs of domains that share text, from the largest share."""
    pairs = (
        Pair(share, name, other)
        for name, domain in domains.items()
        for other, share in domain.overlap.items()
        if share >= LEAST_OVERLAP
    )
    return sorted(pairs, key=lambda pair: -pair.share)
