"""Run the search: ask the sampler for a mix, build and verify its arm, run the proxy, record the run.

Each decision is a function of the report and the pending runs, and the loop keeps no other state. So a
search that is killed and started again goes on as if nothing had happened.
"""

import os
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from mixkit.arms.select.selection import TooCoarse
from mixkit.config import SearchSettings
from mixkit.errors import Message, MixkitError, Setting
from mixkit.runtime import Runtime
from mixkit.search.arm_builder import ArmBuilder
from mixkit.search.confirmation import next_run
from mixkit.search.proxies import Metrics, Proxy, RunFailed, log_path
from mixkit.search.proxies.launcher import Start, launcher
from mixkit.search.recorder import Recorder
from mixkit.search.report import Report, RunRecord, Setup
from mixkit.search.samplers.interface import Proposal, Sampler
from mixkit.search.surrogates import Surrogate
from mixkit.space import Space
from mixkit.units import count, format_size, listed

PATIENCE = 3
"""A search stops when this many runs have failed and none has succeeded."""
_LOG_TAIL_BYTES = 3000


class AllRunsFailed(MixkitError):
    """No run of a search has succeeded."""


@dataclass(frozen=True)
class Search:
    """The parts of one search. Each run's arm, log and checkpoints go in a folder of its own in `folder`."""

    settings: SearchSettings
    seed: int
    space: Space
    sampler: Sampler
    surrogate: Surrogate
    builder: ArmBuilder
    proxy: Proxy
    setup: Setup
    folder: Path
    runtime: Runtime
    scored_domains: frozenset[str]
    """The domains whose held-out text is a task of a built-in proxy."""

    def own(self, records: Sequence[RunRecord]) -> list[RunRecord]:
        """Keep this search's runs. A report may also hold runs that failed under earlier settings."""
        return [record for record in records if record.setup == self.setup]

    def run_folder(self, run: int) -> Path:
        return self.folder / f"run-{run:03d}"


def run_search(search: Search, report: Report) -> str:
    """Run proxies until the search is over, and say why it is."""
    settings, reporter = search.settings, search.runtime.reporter
    left = max(settings.proxy_runs - len(search.own(report.records)), 0)

    def announce(record: RunRecord) -> None:
        if record.error or settings.is_neural:  # an n-gram model's runs are too quick to follow
            reporter.note(_progress_note(record))
        if settings.trainer and [each for each in report.records if each.ok] == [record]:
            reporter.note(_score_note(record))
        advance(1)

    with (
        reporter.progress("Proxy runs", left) as advance,
        launcher(search.proxy, search.runtime, settings.parallel) as start,
        Recorder(report, search.surrogate.weights, announce) as recorder,
    ):
        try:
            stopped_because = _loop(search, start, recorder)
        except (MixkitError, OSError) as error:
            if recorder.pending:
                cause = error.message if isinstance(error, MixkitError) else str(error)
                reporter.note(Message(cause, " The search will stop once the pending runs have ended."))
            recorder.wait(fewer_than=1)
            raise
    if not any(record.ok for record in report.records):
        raise _all_failed(search, search.own(report.records))
    return stopped_because


def _loop(search: Search, start: Start, recorder: Recorder) -> str:
    finished_before = len(recorder.snapshot()[0])
    while True:
        finished, pending = recorder.snapshot()
        records = search.own(finished)
        gave_up = len(finished) - finished_before >= PATIENCE and not any(record.ok for record in records)
        proposal = None if gave_up else _ask(search, records, pending)
        if isinstance(proposal, str):
            return proposal
        if proposal:
            record = _new_record(search, proposal, [*finished, *pending])
            recorder.add(_build_and_start(search, start, record), record)
        elif pending:
            recorder.wait(fewer_than=len(pending))
        else:
            return f"the budget of {count(search.settings.proxy_runs, 'run')} is spent"


def _ask(search: Search, records: Sequence[RunRecord], pending: Sequence[RunRecord]) -> Proposal | str | None:
    """Choose the next run, or say why the search is over. Returns None if no run may start now."""
    budget = search.settings.proxy_runs
    if len(pending) >= search.settings.parallel or len(records) + len(pending) >= budget:
        return None
    lost = false_starts(records)
    return next_run(search.sampler, search.space, records[lost:], pending, budget - lost)


def false_starts(records: Sequence[RunRecord]) -> int:
    """Count the first runs, if so many failed that the trainer was at fault. Their mixes are tried again."""
    failures = len(list(takewhile(lambda record: not record.ok, records)))
    return failures if failures >= PATIENCE else 0


def _new_record(search: Search, proposal: Proposal, others: Sequence[RunRecord]) -> RunRecord:
    """Number a run and give it a seed of its own, for its text and its proxy, so that repeats show noise."""
    taken = {record.run for record in others}
    run = min(set(range(1, len(taken) + 2)) - taken)
    return RunRecord(
        run,
        "failed",  # until it has a score
        proposal.source,
        search.space.ratio(proposal.mix),
        predicted=proposal.predicted,
        expected_improvement=proposal.expected_improvement,
        predicted_sd=proposal.predicted_sd,
        seed=(search.seed + run - 1) % 2**31,
        log=os.path.relpath(log_path(search.run_folder(run)), search.runtime.state.parent),
        setup=search.setup,
        digests=search.builder.digests,
    )


def _build_and_start(search: Search, start: Start, record: RunRecord) -> Future[Metrics]:
    """Build and verify the run's arm, and start the proxy on it."""
    builder, folder = search.builder, search.run_folder(record.run)
    try:
        arm = builder.redrawn(record.seed).arm(
            record.ratio, builder.run_bytes, folder / "arm", search.settings.trainer is not None
        )
    except TooCoarse:  # recorded as a failed run, or a resumed search would only propose it again
        failed: Future[Metrics] = Future()
        cause = f"A run of {format_size(builder.run_bytes)} is too short to hold these shares."
        failed.set_exception(RunFailed(cause, Message("Give more ", Setting("proxy_steps"), ".")))
        return failed
    return start(arm, search.settings.proxy_steps, record.seed, folder)


def _progress_note(record: RunRecord) -> str:
    name = f"Run {record.run} ({record.source}): "
    if record.error:
        return Message(name, f"{record.status}. ", record.error, f" Log: {record.log}")
    predicted = "" if record.predicted is None else f", predicted {record.predicted:.5g}"
    return f"{name}score {record.score:.5g}{predicted}"


def _score_note(record: RunRecord) -> str:
    """Say what a trainer's first score is made of, while a wrong metric or direction has cost one run."""
    each = [f"{name} ({'higher' if w < 0 else 'lower'} is better)" for name, w in record.weights.items()]
    remedy = Message("To change that, give ", Setting("tasks"), " and ", Setting("maximize"), ".")
    return Message(f"The score is made of {listed(each)}. ", remedy)


def _all_failed(search: Search, records: Sequence[RunRecord]) -> AllRunsFailed:
    last, tail = records[-1], ""
    if (log := log_path(search.run_folder(last.run))).is_file():
        with log.open("rb") as file:
            file.seek(max(log.stat().st_size - _LOG_TAIL_BYTES, 0))
            tail = f"\nThe end of its log, {last.log}:\n\n{file.read().decode(errors='replace').strip()}\n\n"
    cause = f"No run has succeeded, and {len(records)} failed. Run {last.run}: "
    more = Message(" with more ", Setting("proxy_runs")) if len(records) >= search.settings.proxy_runs else ""
    remedy = Message("Fix the cause, then run the search again", more, ".")
    return AllRunsFailed(Message(cause, last.error or "", tail), remedy)
