"""The search loop: ask for a mix, build and verify its arm, run the proxy, record the row.

Each decision is a function of the report's rows and the runs in flight, and the loop keeps no other
state. So a search that is killed and started again goes on as if nothing had happened.
"""

import os
from collections.abc import Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

import numpy as np

from mixkit.arms.select.selection import TooCoarse
from mixkit.errors import MixkitError
from mixkit.gate import VerifiedArm
from mixkit.search import proxies
from mixkit.search.arm_builder import ArmBuilder
from mixkit.search.journal import Journal, RunRecord, Setup
from mixkit.search.outliers import trusted
from mixkit.search.proxies import Proxy, RunFailed
from mixkit.search.recorder import Outcome, Recorder
from mixkit.search.samplers.bayesian import BayesianSampler, Proposal
from mixkit.search.space import Array
from mixkit.search.tables.reader import runs_of
from mixkit.units import count, format_size, listed

PATIENCE = 3
"""A search stops when this many runs have failed and none has succeeded."""
_LOG_TAIL_BYTES = 3000


@dataclass(frozen=True)
class Search:
    builder: ArmBuilder
    strategy: BayesianSampler
    proxy: Proxy
    setup: Setup
    folder: Path
    """Each run's arm, log and checkpoints go in a folder of their own here."""

    def own(self, rows: Sequence[RunRecord]) -> list[RunRecord]:
        """A report may also hold runs that failed under earlier settings. They are not this search's."""
        return [row for row in rows if row.setup == self.setup]

    def run_folder(self, run: int) -> Path:
        return self.folder / f"run-{run:03d}"


def run_search(search: Search, journal: Journal) -> str:
    """Run proxies until the search is over, and say why it is."""
    reporter = search.builder.runtime.reporter
    left = max(search.strategy.budget - len(search.own(journal.rows)), 0)
    with reporter.progress("Proxy runs", left) as advance:

        def announce(row: RunRecord) -> None:
            reporter.note(_progress_line(row))
            if search.builder.project.search.trainer and [each for each in journal.rows if each.ok] == [row]:
                reporter.note(_what_is_scored(row))
            advance(1)

        recorder = Recorder(journal, search.strategy.surrogate.weights, announce)
        try:
            stopped_because = _keep_running(search, recorder)
        except (MixkitError, OSError) as error:
            if recorder.is_busy:
                reporter.note(f"{error} The search will stop once the runs in flight have ended.")
            recorder.wait(fewer_than=1)
            raise
        finally:
            for row in recorder.abandon():
                proxies.stop(search.run_folder(row.run))
    if not any(row.ok for row in journal.rows):
        raise MixkitError(_all_failed(search, search.own(journal.rows)))
    return stopped_because


def _keep_running(search: Search, recorder: Recorder) -> str:
    builder, settings = search.builder, search.builder.project.search
    executor = builder.runtime.workers.executor(settings.gpus, dedicated=settings.parallel)
    proxy = builder.runtime.workers.share(search.proxy)
    finished_before = len(recorder.look()[0])
    while True:
        finished, pending = recorder.look()
        rows = search.own(finished)
        hopeless = len(finished) - finished_before >= PATIENCE and not any(row.ok for row in rows)
        proposal = None if hopeless else _next(search, rows, pending)
        if proposal and proposal.stop and _is_confirmed(search, rows, proposal):
            return proposal.stop
        if proposal:
            row = _planned(search, proposal, [*finished, *pending])
            recorder.follow(_start(search, row, proxy, executor), row)
        elif pending:
            recorder.wait(fewer_than=len(pending))
        else:
            return f"the budget of {count(settings.proxy_runs, 'run')} is spent"


def _start(search: Search, row: RunRecord, proxy: Proxy, executor: Executor) -> Future[Outcome]:
    """A mix that so short a run cannot hold is a failed run. A resumed search would only propose it again."""
    builder, folder = search.builder, search.run_folder(row.run)
    try:
        arm = builder.arm(row.ratio, builder.run_bytes, folder / "arm")
    except TooCoarse:
        failed: Future[Outcome] = Future()
        cause = f"A run of {format_size(builder.run_bytes)} is too short to hold these shares."
        failed.set_exception(RunFailed(f"{cause} Give more --proxy-steps."))
        return failed
    return executor.submit(_run, proxy, arm, builder.project.search.proxy_steps, row.seed, folder)


def _run(proxy: Proxy, arm: VerifiedArm, steps: int, seed: int, folder: Path) -> Outcome:
    return proxy.run(arm, steps, seed, folder)


def _next(search: Search, rows: Sequence[RunRecord], pending: Sequence[RunRecord]) -> Proposal | None:
    """The next run to start, or None if none may start now."""
    strategy, domains = search.strategy, search.strategy.space.domains
    is_full = len(pending) >= search.builder.project.search.parallel
    if is_full or len(rows) + len(pending) >= strategy.budget or any(r.source == "confirm" for r in pending):
        return None
    broken = len(list(takewhile(lambda row: not row.ok, rows)))
    if broken >= PATIENCE:  # the trainer was at fault and not the mixes, so they are tried again
        rows, strategy = rows[broken:], replace(strategy, budget=strategy.budget - broken)

    def mixes(of: Sequence[RunRecord]) -> list[Array]:
        return [np.array([row.ratio[name] for name in domains]) for row in of]

    scored = trusted(rows)
    return strategy.ask(runs_of(scored, domains), mixes(pending), mixes([r for r in rows if r not in scored]))


def _is_confirmed(search: Search, rows: Sequence[RunRecord], final: Proposal) -> bool:
    """Whether the last run already was this final one. A last run that a larger budget adds is new."""
    is_added = len(rows) + 1 == search.strategy.budget and search.strategy.space.free
    return bool(rows) and rows[-1].ok and rows[-1].source == final.source and not is_added


def _planned(search: Search, proposal: Proposal, others: Sequence[RunRecord]) -> RunRecord:
    """Each run has a seed of its own, so that the scores show the noise between runs."""
    taken = {row.run for row in others}
    run = min(set(range(1, len(taken) + 2)) - taken)
    log = os.path.relpath(proxies.log_path(search.run_folder(run)), search.builder.runtime.state.parent)
    return RunRecord(
        run,
        "failed",
        proposal.source,
        search.strategy.space.ratio(proposal.mix),
        predicted=proposal.predicted,
        expected_improvement=proposal.expected_improvement,
        predicted_sd=proposal.predicted_sd,
        seed=(search.strategy.seed + run - 1) % 2**31,
        log=log,
        setup=search.setup,
    )


def _progress_line(row: RunRecord) -> str:
    if not row.ok:
        return f"Run {row.run} ({row.source}): {row.status}. {row.error} Log: {row.log}"
    predicted = "" if row.predicted is None else f", predicted {row.predicted:.5g}"
    return f"Run {row.run} ({row.source}): score {row.score:.5g}{predicted}"


def _what_is_scored(row: RunRecord) -> str:
    """Said after a trainer's first run, while a wrong metric or direction has cost only that one."""
    each = [
        f"{name} ({'higher' if weight < 0 else 'lower'} is better)" for name, weight in row.weights.items()
    ]
    return f"The score is made of {listed(each)}. To change that, give --task and --maximize."


def _all_failed(search: Search, rows: Sequence[RunRecord]) -> str:
    last, left = rows[-1], search.strategy.budget - len(rows)
    log = proxies.log_path(search.run_folder(last.run))
    tail = ""
    if log.is_file():
        with log.open("rb") as file:
            file.seek(max(log.stat().st_size - _LOG_TAIL_BYTES, 0))
            tail = f"The end of its log, {last.log}:\n\n{file.read().decode(errors='replace').strip()}\n\n"
    return (
        f"No run has succeeded, and {len(rows)} failed. Run {last.run}: {last.error}\n{tail}"
        f"Mend the cause, then run the search again{'' if left > 0 else ' with more --proxy-runs'}."
    )
