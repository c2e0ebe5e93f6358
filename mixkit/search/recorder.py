"""Turn each run's metrics into a score, and append it to the report at the moment that the run ends."""

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import replace
from typing import Self

from mixkit.errors import Message, MixkitError, Setting
from mixkit.search.proxies import Metrics, RunFailed
from mixkit.search.proxies.interface import UnclearResults
from mixkit.search.report import Report, RunRecord


class Recorder:
    """Records runs from the executor's threads, so that none waits while the next arm is built.

    A run that is still pending when the `with` block ends is not recorded.
    """

    def __init__(
        self, report: Report, weights: Mapping[str, float], announce: Callable[[RunRecord], None]
    ) -> None:
        self._report, self._weights, self._announce = report, weights, announce
        self.pending: dict[Future[Metrics], RunRecord] = {}
        self._changed = threading.Condition()
        self._error: BaseException | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with self._changed:
            self.pending.clear()

    def add(self, future: Future[Metrics], record: RunRecord) -> None:
        with self._changed:
            self.pending[future] = record
        future.add_done_callback(self._record)

    def snapshot(self) -> tuple[list[RunRecord], list[RunRecord]]:
        """List the finished runs and the pending ones. Raises any error besides a run's own failure."""
        with self._changed:
            if self._error:
                raise self._error
            return list(self._report.records), list(self.pending.values())

    def wait(self, fewer_than: int) -> None:
        """Wait until fewer runs than this are pending."""
        with self._changed:
            self._changed.wait_for(lambda: len(self.pending) < fewer_than)

    def _record(self, future: Future[Metrics]) -> None:
        with self._changed:
            if record := self.pending.pop(future, None):
                try:
                    record = self._scored(record, future)
                    self._report.append(record)
                    self._announce(record)
                except BaseException as error:
                    self._error = error
                self._changed.notify()

    def _scored(self, record: RunRecord, future: Future[Metrics]) -> RunRecord:
        first = next((other for other in self._report.records if other.ok), None)
        try:
            measured = dict(sorted(future.result().items()))
        except RunFailed as error:
            if isinstance(error, UnclearResults) and not first:  # not recorded, so the mix is run again
                raise MixkitError(error.message, f"The run's log is {record.log}.") from error
            return replace(record, status=error.status, error=error.message)
        scored = with_metrics(record, measured, self._weights)
        if first and first.weights != scored.weights:
            these, those = (", ".join(each.weights) for each in (scored, first))
            cause = f"It reported {these}, but run {first.run} reported {those}."
            remedy = " Report the same metrics, with the same directions, in every run, or choose some with "
            return replace(record, error=Message(cause, remedy, Setting("tasks"), "."))
        return scored


def with_metrics(record: RunRecord, measured: Metrics, weights: Mapping[str, float]) -> RunRecord:
    """Give a run its metrics and its score. A task's weight is 1 unless it is given."""
    tasks = {name: each for name, each in measured.items() if each.scored}
    others = {name: each for name, each in measured.items() if not each.scored}
    total = sum(weights.get(name, 1.0) for name in tasks)
    signed = {name: each.sign * weights.get(name, 1.0) / total for name, each in tasks.items()}
    return replace(
        record,
        status="ok",
        metrics={name: each.value for name, each in tasks.items()},
        score=sum(signed[name] * each.value for name, each in tasks.items()),
        weights=signed,
        unscored={name: each.value for name, each in others.items()},
        higher_is_better={
            name: each.higher_is_better for name, each in others.items() if each.higher_is_better is not None
        },
        items={name: each.items for name, each in measured.items() if each.items},
    )
