"""Search for the mix that scores best, in few proxy runs."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mixkit.arms import check_apart, load_pool
from mixkit.config import Domain, EvalSet, Project, Task
from mixkit.errors import MixkitError
from mixkit.leaks import eval_sets
from mixkit.runtime import Runtime, using
from mixkit.search import priors
from mixkit.search.arm_builder import ArmBuilder
from mixkit.search.conclusion import conclude
from mixkit.search.journal import REPORT_NAME, Journal, RunRecord, open_journal
from mixkit.search.loop import Search, run_search
from mixkit.search.outliers import outliers
from mixkit.search.proxies import make_proxy
from mixkit.search.recommendation import (
    RECOMMENDATION_NAME,
    Recommendation,
    load_recommendation,
    save_recommendation,
)
from mixkit.search.samplers.bayesian import BayesianSampler
from mixkit.search.setup import describe
from mixkit.search.surrogates import Surrogate
from mixkit.search.tasks import check_tasks, own_domains, scored_texts
from mixkit.seeds import fingerprint
from mixkit.units import count


@dataclass(frozen=True)
class SearchResult:
    rows: tuple[RunRecord, ...]
    recommendation: Recommendation
    report_path: Path
    recommendation_path: Path


def search_mixture(
    project: Project,
    out: str | os.PathLike[str] = REPORT_NAME,
    *,
    tasks: Sequence[str] = (),
    evals: Sequence[str | os.PathLike[str]] = (),
    runtime: Runtime | None = None,
) -> SearchResult:
    """Run or resume the search whose report is `out`, and write its recommendation beside that.

    `tasks` names which of the project's tasks to score, by default all. Each of the project's tasks and eval
    sets, and each path of `evals`, is kept out of the arms.
    """
    report, chosen = Path(out), check_tasks(project, tasks)
    recommendation_path = report.parent / RECOMMENDATION_NAME
    with using(runtime) as runtime:
        sets = eval_sets(project, evals, runtime.state)
        _check_outputs(report, recommendation_path, {**sets, **project.domains}, runtime.state)
        with open_journal(report) as journal:
            search = _set_up(
                ArmBuilder(load_pool(project, runtime, evals), runtime), chosen, bool(tasks), journal
            )
            stopped_because = run_search(search, journal)
            rows = search.own(journal.rows)
            kept_out = [
                path for name, each in sets.items() if name not in project.evals for path in each.path
            ]
            recommendation = conclude(search, rows, stopped_because, report.name, kept_out)
            save_recommendation(recommendation_path, recommendation)
        for run in sorted(outliers(rows)):
            runtime.reporter.note(f"Run {run} scored far worse than the rest, and is left out as diverged.")
    return SearchResult(tuple(rows), recommendation, report, recommendation_path)


def _check_outputs(
    report: Path, recommendation: Path, sources: Mapping[str, Domain | EvalSet], state: Path
) -> None:
    for path in (report, recommendation):
        check_apart(path, sources, state)
    if report.name == RECOMMENDATION_NAME:
        raise MixkitError(f"{report}: the recommendation has that name. Give the report another.")
    if os.path.lexists(recommendation):
        try:
            load_recommendation(recommendation)
        except MixkitError:
            raise MixkitError(
                f"{recommendation} is no readable recommendation, and a search would replace it. "
                "Move it, or give an --out in another folder."
            ) from None


def _set_up(builder: ArmBuilder, tasks: dict[str, Task], named: bool, journal: Journal) -> Search:
    """Everything that can be refused is refused here, before the first run."""
    project, settings, runtime = builder.project, builder.project.search, builder.runtime
    space = builder.space()
    texts = scored_texts(tasks, builder.pool, runtime) if settings.trainer is None else {}
    proxy = make_proxy(replace(project, tasks=tasks), texts, tasks_optional=not named)
    setup = describe(builder, space, tasks, texts)
    journal.require(setup)
    earlier = priors.earlier_runs(settings.earlier_runs, space.domains, runtime)
    if journal.repair():
        runtime.reporter.note(f"{journal.path}: cut off a torn last line. That run will be made again.")
    if journal.rows:
        runtime.reporter.note(f"Resuming after {count(len(journal.rows), 'run')} in {journal.path}.")
    builder.note_repeats(space)

    place = os.path.relpath(journal.path, runtime.state.parent)
    folder = runtime.state / "search" / fingerprint(place, setup)[:8]
    weights = {name: task.weight for name, task in tasks.items()}
    surrogate = Surrogate(settings.surrogate, weights, own_domains(project))
    strategy = BayesianSampler(
        space, settings.proxy_runs, project.seed, surrogate, negligible=settings.min_improvement
    )
    is_costly = settings.trainer is not None or settings.proxy != "counter"
    if is_costly and settings.counter_prior and settings.proxy_runs > 1 and space.free:
        runtime.reporter.note("The counter scores some mixes first, to guide the proxy's runs.")
        texts = texts or priors.stand_in_texts(tasks, builder)
        strategy = priors.with_prior(
            strategy, priors.counter_runs(builder, strategy, texts, setup, folder / "prior")
        )
    return Search(builder, priors.with_prior(strategy, earlier), proxy, setup, folder)
