"""Define what every sampler takes and gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from mixkit.search.report import RunSource
from mixkit.search.surrogates import Runs
from mixkit.space import Array


@dataclass(frozen=True, eq=False)
class Proposal:
    """A mix to run, with any prediction of its score. `stop` says why the search ends once it has run."""

    mix: Array
    source: RunSource
    predicted: float | None = None
    expected_improvement: float | None = None
    predicted_sd: float | None = None
    stop: str | None = None


class Sampler(Protocol):
    """A search method. It keeps no state between calls, so that a search can resume from its report."""

    def ask(
        self, runs: Runs, budget: int, pending: Sequence[Array] = (), failed: Sequence[Array] = ()
    ) -> Proposal | None:
        """Propose the next mix, or None if a pending run must finish first. The first is the uniform mix.

        The scored `runs`, and the mixes of `pending` and `failed` ones, all count against the `budget`.
        """
