"""Runs in flight, each of which becomes a row of the report at the moment that it ends."""

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import replace

from mixkit.search.journal import Journal, RunRecord, Status
from mixkit.search.proxies import Metric, RunDiverged, RunFailed, RunTimedOut

Outcome = dict[str, Metric]


class Recorder:
    """Rows are written from the executor's threads, so that none waits while the next arm is built."""

    def __init__(
        self, journal: Journal, weights: Mapping[str, float], announce: Callable[[RunRecord], None]
    ) -> None:
        self._journal, self._weights, self._announce = journal, weights, announce
        self._pending: dict[Future[Outcome], RunRecord] = {}
        self._changed = threading.Condition()
        self._fault: BaseException | None = None

    @property
    def is_busy(self) -> bool:
        return bool(self._pending)

    def follow(self, future: Future[Outcome], planned: RunRecord) -> None:
        with self._changed:
            self._pending[future] = planned
        future.add_done_callback(self._record)

    def look(self) -> tuple[list[RunRecord], list[RunRecord]]:
        """The finished rows and the pending ones. Raises what went wrong besides a run's own failure."""
        with self._changed:
            if self._fault:
                raise self._fault
            return list(self._journal.rows), list(self._pending.values())

    def wait(self, fewer_than: int) -> None:
        """Until fewer runs than this are pending."""
        with self._changed:
            self._changed.wait_for(lambda: len(self._pending) < fewer_than)

    def abandon(self) -> list[RunRecord]:
        """The pending runs, of which nothing will now be recorded."""
        with self._changed:
            pending, self._pending = self._pending, {}
        for future in pending:
            future.cancel()
        return list(pending.values())

    def _record(self, future: Future[Outcome]) -> None:
        with self._changed:
            if planned := self._pending.pop(future, None):
                try:
                    row = self._completed(planned, future)
                    self._journal.append(row)
                    self._announce(row)
                except BaseException as error:
                    self._fault = error
                self._changed.notify()

    def _completed(self, row: RunRecord, future: Future[Outcome]) -> RunRecord:
        try:
            metrics = future.result()
        except RunFailed as error:
            statuses: dict[type, Status] = {RunTimedOut: "timeout", RunDiverged: "nan"}
            return replace(row, status=statuses.get(type(error), "failed"), error=str(error))
        sizes = {name: self._weights.get(name, 1.0) for name in sorted(metrics)}
        total = sum(sizes.values())
        weights = {
            name: (-size if metrics[name].higher_is_better else size) / total for name, size in sizes.items()
        }
        first = next((other for other in self._journal.rows if other.ok), None)
        if first and first.weights != weights:
            error_text = (
                f"It reported {', '.join(weights)}, but run {first.run} reported {', '.join(first.weights)}. "
                "Report the same metrics, with the same directions, in every run, or choose some with --task."
            )
            return replace(row, status="failed", error=error_text)
        values = {name: metrics[name].value for name in weights}
        score = sum(weights[name] * value for name, value in values.items())
        return replace(row, status="ok", metrics=values, score=score, weights=weights)
