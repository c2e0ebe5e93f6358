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
            metrics = dict(sorted(future.result().items()))
        except RunFailed as error:
            if isinstance(error, UnclearResults) and not first:  # not recorded, so the mix is run again
                raise MixkitError(error.message, f"The run's log is {record.log}.") from error
            return replace(record, status=error.status, error=error.message)
        total = sum(self._weights.get(name, 1.0) for name in metrics)
        weights = {name: each.sign * self._weights.get(name, 1.0) / total for name, each in metrics.items()}
        if first and first.weights != weights:
            cause = (
                f"It reported {', '.join(weights)}, but run {first.run} reported {', '.join(first.weights)}."
            )
            remedy = " Report the same metrics, with the same directions, in every run, or choose some with "
            return replace(record, error=Message(cause, remedy, Setting("tasks"), "."))
        values = {name: metric.value for name, metric in metrics.items()}
        score = sum(weights[name] * value for name, value in values.items())
        return replace(record, status="ok", metrics=values, score=score, weights=weights)
