"""Search for the mix that scores best, in few proxy runs."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mixkit.api.remote_labels import with_named_labels
from mixkit.api.run_size import with_target_bytes
from mixkit.arms import check_output, converts, load_pool
from mixkit.benchmarks.sets import remember_tasks, unconfigured_paths
from mixkit.compare.bounds import allowed_mixes, repeat_discount
from mixkit.config import Arm, Project, Task
from mixkit.corpus.remote.view import FOR_A_BUILD, RemoteView
from mixkit.errors import Message, MixkitError, Setting
from mixkit.runtime import Runtime, using
from mixkit.search import priors
from mixkit.search.arm_builder import ArmBuilder
from mixkit.search.conclusion import conclude
from mixkit.search.doremi import doremi_mix
from mixkit.search.earlier_runs import CurrentRuns, changes_since, read_earlier
from mixkit.search.held_out import held_out_samples
from mixkit.search.larger_runs import full_scale_lift
from mixkit.search.loop import Search, run_search
from mixkit.search.outliers import outliers
from mixkit.search.proxies import Proxy, make_proxy
from mixkit.search.proxies.scoring import for_choosing
from mixkit.search.recommendation import (
    RECOMMENDATION_NAME,
    Recommendation,
    load_recommendation,
    save_recommendation,
)
from mixkit.search.report import REPORT_NAME, Report, RunRecord, open_report
from mixkit.search.samplers.bayesian import BayesianSampler
from mixkit.search.samplers.given import GivenMixSampler
from mixkit.search.samplers.interface import Sampler
from mixkit.search.setup import describe
from mixkit.search.surrogates import Surrogate
from mixkit.search.tasks import check_tasks, own_domains, scored_texts
from mixkit.seeds import fingerprint
from mixkit.units import count


@dataclass(frozen=True)
class SearchResult:
    """A finished search: a row for each run, the recommendation, and where both are stored."""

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
    report_path = Path(out)
    recommendation_path = report_path.parent / RECOMMENDATION_NAME
    if convert := converts(project.trainer, Arm()):  # then the proxies' folders may hold any format too
        project = replace(project, trainer=replace(project.trainer, extensions=(), raw=(), nested=True))
    with using(runtime) as runtime:
        view, bounds = RemoteView(runtime, FOR_A_BUILD), project.search
        project = with_named_labels(project, [*bounds.floor, *bounds.cap, *bounds.pin], view)
        chosen = check_tasks(project, tasks)
        kept_out = unconfigured_paths(project, evals, runtime.state)
        for output in (report_path, recommendation_path):
            check_output(output, project, runtime.state, evals=evals)
        _check_outputs(report_path, recommendation_path)
        with open_report(report_path) as report:
            most_steps = max([bounds.proxy_steps, *dict(bounds.larger_sizes)])
            needs = dict.fromkeys(project.domains, most_steps * project.trainer.step_bytes)
            pool = load_pool(project, view, evals, convert, needs=lambda _: needs)
            sizes = {name: domain.domain_bytes for name, domain in pool.domains.items()}
            pool = replace(pool, project=with_target_bytes(pool.project, pool.listings, sizes, runtime))
            builder = ArmBuilder(pool, runtime)
            search, proxy_for = _set_up(builder, chosen, bool(tasks), report)
            remember_tasks(project, runtime.state)
            stopped_because = run_search(search, report)
            records = search.own(report.records)
            full_scale = full_scale_lift(search, records, report_path, proxy_for)
            recommendation = conclude(
                search, records, stopped_because, report_path.name, kept_out, full_scale
            )
            save_recommendation(recommendation_path, recommendation)
        for run in sorted(outliers(records)):
            runtime.reporter.note(f"Run {run} scored far worse than the rest, and is left out as diverged.")
    return SearchResult(tuple(records), recommendation, report_path, recommendation_path)


def _check_outputs(report: Path, recommendation: Path) -> None:
    """Refuse to write the recommendation over the report, or over a file of another kind."""
    if report.name == RECOMMENDATION_NAME:
        raise MixkitError("the recommendation has that name.", "Give the log another.", path=report)
    if os.path.lexists(recommendation):
        try:
            load_recommendation(recommendation)
        except MixkitError:
            cause = "is no readable recommendation, and a search would replace it."
            remedy = Message("Move it, or give an ", Setting("out"), " in another folder.")
            raise MixkitError(cause, remedy, path=recommendation) from None


def _set_up(
    builder: ArmBuilder, tasks: dict[str, Task], named: bool, report: Report
) -> tuple[Search, Callable[[Project], Proxy]]:
    """Make the search's parts, and a function that makes its proxy at another size.

    Everything that can be refused is refused here, before the first run.
    """
    project, pool, runtime = builder.project, builder.pool, builder.runtime
    settings, seed = project.search, project.seed
    tiny_labels = (name for name, listing in pool.listings.items() if listing.is_tiny)
    space = allowed_mixes(settings, builder.available_bytes, tiny_labels)
    texts = scored_texts(tasks, pool, runtime) if settings.trainer is None else {}
    own = own_domains(project)
    scored_domains = frozenset(
        name for name in texts if not tasks or (own.get(name) == name and not tasks[name].path)
    )
    unscored = held_out_samples(pool, runtime, scored_domains) if settings.trainer is None else {}

    def proxy_for(sized: Project) -> Proxy:
        return make_proxy(replace(sized, tasks=tasks), texts, unscored, tasks_optional=not named)

    proxy, setup = proxy_for(project), describe(builder, tasks, texts)
    today, notes = CurrentRuns(builder.available_bytes, builder.digests, setup, [report.path]), list[str]()
    report.require(setup, lambda record: changes_since(record, today))
    earlier = read_earlier(project, today, notes)
    for note in notes:
        runtime.reporter.note(note)
    if report.repair():
        runtime.reporter.note(f"{report.path}: cut off a torn last line. That run will be made again.")
    if report.records:
        runtime.reporter.note(f"Resuming after {count(len(report.records), 'run')} in {report.path}.")
    builder.note_repeats(space)
    if not settings.target_bytes and not report.records:
        ask = Message("How much text will your real run read? Give ", Setting("target_bytes"), " or ")
        risk = ", or the mix may want more of a small domain than it has."
        runtime.reporter.note(Message(ask, Setting("target_tokens"), risk))

    weights = {name: task.weight for name, task in tasks.items()}
    estimate, text_weights = None, weights
    if settings.counter_prior and settings.proxy_runs > 1 and space.dimensions:
        estimated = texts
        if settings.trainer is not None:
            estimated, text_weights = priors.stand_in_texts(tasks, pool, runtime)
        choosing = {name: for_choosing(text) for name, text in estimated.items()}
        estimate = priors.estimate_of(choosing, pool, runtime) if choosing else None
    surrogate = Surrogate(
        settings.surrogate,
        weights,
        own,
        estimate=estimate,
        discount=repeat_discount(settings, builder.available_bytes),
        runs_repeat=builder.simulates_repeats,
    ).with_earlier(earlier)
    sampler: Sampler = BayesianSampler(
        space, seed, surrogate, settings.min_improvement, not settings.is_neural, text_weights
    )
    place = os.path.relpath(report.path, runtime.state.parent)
    folder = runtime.state / "search" / fingerprint(place, setup)[:8]
    if settings.method == "doremi" and space.dimensions:
        own_records = [record for record in report.records if record.setup == setup]
        sampler = GivenMixSampler(
            space, doremi_mix(builder, proxy, space, own_records, folder / "doremi"), "DoReMi"
        )
    search = Search(
        settings, seed, space, sampler, surrogate, builder, proxy, setup, folder, runtime, scored_domains
    )
    return search, proxy_for
