"""Fit the surrogate to runs that a user already has."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mixkit.api.estimate import estimate_for, sized_sources
from mixkit.arms.paths import PathLike
from mixkit.arms.select.pool import list_sources
from mixkit.benchmarks.remote_sets import refresh_sets
from mixkit.compare.bounds import allowed_mixes, epochs_of
from mixkit.config import Project
from mixkit.corpus import Unreadable, split_domains
from mixkit.corpus.remote.view import RemoteView
from mixkit.errors import Message, MixkitError, Setting
from mixkit.experts import Estimate
from mixkit.leaks import eval_sets
from mixkit.runtime import Runtime, using
from mixkit.search.cross_validation import FEWEST_RUNS, Accuracy, cross_validate
from mixkit.search.earlier_runs import CurrentRuns, read_earlier
from mixkit.search.extrapolation import FullScaleLift, SizedLift, extrapolate
from mixkit.search.samplers.acquisition import best_mix
from mixkit.search.samplers.bayesian import propose
from mixkit.search.samplers.interface import Proposal
from mixkit.search.surrogates import Interval, Lift, Posterior, Runs, Surrogate, intervals
from mixkit.search.tables.reader import ReadRuns, read_mixes, read_runs
from mixkit.search.tasks import estimated_texts
from mixkit.seeds import generator
from mixkit.sheets import match_names
from mixkit.space import Array, Space
from mixkit.units import listed

MOST_NEXT = 64
_MOST_SIZES = 8
_AT_THE_LIMIT = 0.995  # of `max_epochs`: an optimiser stops just short of a cap
_POOLED = "The earlier runs are at the scale of these, and all were fitted together."
_APART = "The earlier runs are at another scale, so they give the shape of each loss and not its level."


@dataclass(frozen=True)
class Predicted:
    """The score of a new run, and its standard deviation."""

    mean: float
    sd: float


@dataclass(frozen=True)
class NextMix:
    """A mix that is worth running next."""

    ratio: dict[str, float]
    predicted: float | None
    expected_improvement: float | None


@dataclass(frozen=True)
class Fit:
    """What a surrogate learned from the runs. The score is the weighted mean loss, so lower is better."""

    ratio: dict[str, float]
    """The best predicted mix whose shares each lie within the range that the runs tried."""
    predicted: Predicted
    predicted_lift: Lift
    """Over the uniform mix."""
    best_run_score: float
    runs: int
    weights: dict[str, float]
    tried: dict[str, tuple[float, float]]
    """Each domain's least and largest share."""
    effects: dict[str, Interval]
    """How the score changes when a tenth of the runs' mean mix is handed to the domain."""
    task_effects: dict[str, dict[str, Interval]]
    accuracy: Accuracy | None
    predictions: tuple[Predicted, ...]
    next_mixes: tuple[NextMix, ...]
    notes: tuple[str, ...]
    full_scale: FullScaleLift | None = None
    """With runs of several sizes: the lift at each, and at the target. All else is at the largest."""


class PreparedFit(NamedTuple):
    """Runs, with the surrogate to fit to them."""

    runs: Runs
    seen: Array
    """Their mixes, and those of any earlier runs."""
    surrogate: Surrogate
    space: Space
    tried: Space
    """The part of `space` within the range of those mixes."""
    notes: list[str]
    smaller: dict[float, Posterior]
    """A fit for each size below that of `runs`."""
    size: float
    project: Project
    """With its domains split and its run's size in bytes, where it gives that size."""
    sizes: dict[str, int]
    """There, the text bytes of each of the runs' domains that the project has."""


def fit_runs(
    project: Project,
    ratios: PathLike,
    metrics: PathLike | None = None,
    *,
    choose: Sequence[str] = (),
    maximize: Sequence[str] = (),
    minimize: Sequence[str] = (),
    predict: PathLike | None = None,
    next_mixes: int = 0,
    validate: bool = True,
    from_text: bool = False,
    size_column: str | None = None,
    target_size: float | None = None,
    runtime: Runtime | None = None,
) -> Fit:
    """Fit two CSV tables, or a search's report given as `ratios`.

    `choose`, `maximize` and `minimize` name metrics, with `*` and `?` as in a shell. Without `choose`, the
    known losses and the metrics that have a direction are fitted. `predict` is a table of mixes. From the
    project come the tasks' weights, directions and domains, and the search's surrogate, bounds and
    earlier runs. Where it gives the real run's size, no share needs more than `max_epochs` of its domain.
    With `from_text`, the fit starts from the estimate on the project's domains and tasks, whose names are
    those of the tables' columns. Runs of several sizes are told apart by `size_column`, and the lift is
    carried to `target_size`, in that column's unit.
    """
    if not 0 <= next_mixes <= MOST_NEXT:
        raise MixkitError(f"expected 0 to {MOST_NEXT}, not {next_mixes}.", setting="next_mixes")
    rng = generator(project.seed, "fit")
    with using(runtime) as runtime, ExitStack() as stack:
        prepared = prepare_fit(
            project,
            ratios,
            metrics,
            choose,
            maximize,
            minimize,
            from_text=from_text,
            size_column=size_column,
            runtime=runtime,
        )
        runs, seen, surrogate, space, tried, notes, smaller, size, *_ = prepared
        if target_size is not None and not (smaller and target_size > 0):
            remedy = Message(
                "Give the runs a column of sizes, and name it with ", Setting("size_column"), "."
            )
            raise MixkitError(
                "it needs runs of two sizes or more, and must be above 0.", remedy, setting="target_size"
            )
        asked = None if predict is None else read_mixes(predict, runs.domains, notes)
        validate = validate and len(runs) >= FEWEST_RUNS
        advance = stack.enter_context(runtime.reporter.progress("Fitting", 1 + 2 * validate + next_mixes))
        posterior = surrogate.fit(runs)
        best = best_mix(posterior, tried, rng)
        advance(1)
        proposals: list[Proposal] = []
        for _ in range(next_mixes):
            proposals.append(propose(posterior, space, rng, [each.mix for each in proposals]))
            advance(1)
        accuracy, folds = None, generator(project.seed, "folds")
        if validate:
            accuracy = cross_validate(surrogate, runs, folds, lambda part: advance(2 * part))
    sizes = [
        SizedLift(at, float(fit.mean(space.uniform())[0]), fit.lift(best, space.uniform()).overall)
        for at, fit in (smaller | {size: posterior}).items()
        if smaller
    ]
    change = posterior.effects(runs.mixes.mean(0))
    by_domain = zip(runs.domains, seen.T, strict=True)
    by_task = zip(runs.tasks, change.task_mean.T, change.task_sd.T, strict=True)
    return Fit(
        ratio=space.ratio(best),
        predicted=_predicted(posterior, best)[0],
        predicted_lift=posterior.lift(best, space.uniform()),
        best_run_score=float(posterior.scores.min()),
        runs=len(runs),
        weights=dict(zip(runs.tasks, posterior.weights.tolist(), strict=True)),
        tried={name: (float(min(row)), float(max(row))) for name, row in by_domain},
        effects=intervals(runs.domains, change.mean, change.sd),
        task_effects={task: intervals(runs.domains, means, sds) for task, means, sds in by_task},
        accuracy=accuracy,
        predictions=() if asked is None else _predicted(posterior, asked),
        next_mixes=tuple(NextMix(space.ratio(p.mix), p.predicted, p.expected_improvement) for p in proposals),
        notes=(*notes, *_epoch_notes(prepared, space.ratio(best))),
        full_scale=extrapolate(sizes, target_size or size, rng) if sizes else None,
    )


def prepare_fit(
    project: Project,
    ratios: PathLike,
    metrics: PathLike | None,
    choose: Sequence[str] = (),
    maximize: Sequence[str] = (),
    minimize: Sequence[str] = (),
    *,
    from_text: bool,
    size_column: str | None = None,
    runtime: Runtime,
) -> PreparedFit:
    """Read the runs, and make their surrogate. The arguments are those of `fit_runs`."""
    read = read_runs(
        ratios, metrics, choose, maximize, minimize, tasks=project.tasks, size_column=size_column
    )
    notes = list(read.notes)
    runs, sizes = _without_one_mix_sizes(read, ratios, notes)
    today = replace(_current_runs(read), files=[path for path in (ratios, metrics) if path])
    earlier = read_earlier(project, today, notes, choose, maximize, minimize, size_column)
    seen = np.vstack([runs.mixes, earlier.as_today().mixes]) if earlier else runs.mixes
    runtime, text_bytes = RemoteView(runtime), dict[str, int]()
    if project.search.target_bytes or project.search.target_tokens:
        with suppress(Unreadable):  # runs can be fitted away from their corpus, with a note
            project, text_bytes = _sized(project, runs.domains, runtime)
    space = _space(project, runs.domains, text_bytes, notes)
    weights = {name: task.weight for name, task in project.tasks.items()} | read.weights
    own = {name: str(task.domain) for name, task in project.tasks.items() if task.domain in runs.domains}
    estimate = _estimate(project, runs, notes, runtime) if from_text else None
    runs_repeat = any("repeats" in record.setup for record in read.records)
    surrogate = Surrogate(project.search.surrogate, weights, own, estimate=estimate, runs_repeat=runs_repeat)
    surrogate = surrogate.with_earlier(earlier)
    if runs.is_one_mix and len(surrogate.pooled_tasks(runs)) < len(runs.tasks):
        cause = "a fit needs runs of at least two different mixes"
        raise MixkitError(
            cause + (", since the earlier runs are at another scale." if earlier else "."),
            "Add some.",
            path=ratios,
        )
    smaller, (*below, size) = {}, np.unique(sizes).tolist()
    if earlier:
        notes.append(_POOLED if surrogate.pooled_tasks(runs.take(sizes == sizes.min())) else _APART)
    if len(below) >= _MOST_SIZES:
        cause = f"the runs have {len(below) + 1} sizes, and the limit is {_MOST_SIZES}."
        raise MixkitError(cause, "Round them, or remove that column.", path=ratios)
    for each in below:  # each size is the prior of the next
        smaller[each] = surrogate.fit(runs.take(sizes == each))
        surrogate = replace(surrogate, prior=smaller[each], earlier=None)
    tried = _narrowed(space, seen, notes)
    return PreparedFit(
        runs.take(sizes == size), seen, surrogate, space, tried, notes, smaller, size, project, text_bytes
    )


def _without_one_mix_sizes(read: ReadRuns, path: PathLike, notes: list[str]) -> tuple[Runs, Array]:
    """Give the runs and their sizes, without any size at which only one mix was run."""
    if read.sizes is None or not np.ptp(read.sizes):
        return read.runs, np.ones(len(read.runs)) if read.sizes is None else read.sizes
    lone = [size for size in np.unique(read.sizes).tolist() if read.runs.take(read.sizes == size).is_one_mix]
    if not (kept := ~np.isin(read.sizes, lone)).any():
        raise MixkitError(
            "no size has runs of two different mixes.", "Add some, or remove the column of sizes.", path=path
        )
    if lone:
        notes.append(
            f"Left out the runs of size {listed([f'{size:.3g}' for size in lone])}: one mix shows no "
            f"gain. The largest size that is fitted is {read.sizes[kept].max():.3g}."
        )
    return read.runs.take(kept), read.sizes[kept]


def _current_runs(read: ReadRuns) -> CurrentRuns:
    """Describe the new runs. Their mean mix, evened while they are few, stands in for the domains' sizes."""
    sizes = dict(zip(read.runs.domains, (read.runs.mixes.sum(0) + 1).tolist(), strict=True))
    return (
        CurrentRuns(sizes, read.records[0].digests, read.records[0].setup)
        if read.records
        else CurrentRuns(sizes)
    )


def _estimate(project: Project, runs: Runs, notes: list[str], runtime: Runtime) -> Estimate:
    """Estimate the metrics that have text, or else each domain's held-out text, under the tables' names."""
    refresh_sets(eval_sets(project, (), runtime.state), runtime)
    project = split_domains(project, runtime)
    columns = _columns(project, runs.domains)
    if len(columns) < 2:
        cause = f"fewer than two domains are named as the runs' are: {listed(runs.domains)}."
        raise MixkitError(cause, "Give each the name of its column.", setting="domains")
    if unused := [name for name in project.domains if name not in columns]:
        notes.append(f"The runs have no column for {listed(unused)}, whose text was not used.")
    if without := [name for name in runs.domains if name not in columns.values()]:
        notes.append(f"There is no text for {listed(without)}: only the runs say what they are worth.")
    used = replace(project, domains={name: project.domains[name] for name in columns})
    listings = list_sources(used, True, runtime)
    texts = estimated_texts(project.tasks, listings, runtime)
    metrics = {task: column for column, task in match_names(runs.tasks, list(texts)).items()}
    if unmatched := [name for name in texts if name not in metrics]:
        notes.append(f"No metric is named {listed(unmatched)}: the runs decide which follow that text.")
    texts = {metrics.get(name, name): text for name, text in texts.items()} or {
        name: name for name in listings
    }
    return replace(estimate_for(used, listings, texts, (), runtime), domains=tuple(columns.values()))


def _predicted(posterior: Posterior, mixes: Array) -> tuple[Predicted, ...]:
    prediction = posterior.predict(mixes)
    return tuple(map(Predicted, prediction.mean.tolist(), prediction.run_sd.tolist()))


def _space(project: Project, domains: Sequence[str], sizes: Mapping[str, int], notes: list[str]) -> Space:
    """Apply the project's bounds to the runs' `domains`, and cap those with `sizes` at what they can supply.

    Bounds on the project's domains that the runs, from other corpora, lack are passed over.
    """
    columns, settings = _columns(project, domains), project.search
    bounds = [
        {columns.get(name, name): share for name, share in each.items()}
        for each in (settings.floor, settings.cap, settings.pin)
    ]
    foreign = {name for each in bounds for name in each if name in project.domains and name not in domains}
    if foreign:
        notes.append(f"The runs have no domain {', '.join(sorted(foreign))}, so its bounds were passed over.")
    floor, cap, pin = (
        {name: share for name, share in each.items() if name not in foreign} for each in bounds
    )
    enough = math.ceil((settings.target_bytes or 0) / settings.max_epochs)
    available = {name: sizes.get(name, enough) for name in domains}
    return allowed_mixes(replace(settings, floor=floor, cap=cap, pin=pin), available)


def _columns(project: Project, domains: Sequence[str]) -> dict[str, str]:
    """Find the runs' name for each of the project's domains that they have."""
    return {name: column for column, name in match_names(domains, list(project.domains)).items()}


def _sized(project: Project, domains: Sequence[str], runtime: Runtime) -> tuple[Project, dict[str, int]]:
    """Measure the text of the runs' `domains` that the project has, and put the real run's size in bytes."""
    project = split_domains(project, runtime)
    if not (columns := _columns(project, domains)):
        return project, {}
    used = replace(project, domains={name: project.domains[name] for name in columns})
    used, _, sizes = sized_sources(used, runtime)
    return replace(project, search=used.search), {columns[name]: size for name, size in sizes.items()}


def _epoch_notes(prepared: PreparedFit, ratio: Mapping[str, float]) -> Iterator[str]:
    """Say which shares the real run's size has capped, and which it could not for want of their text."""
    settings, sizes = prepared.project.search, prepared.sizes
    if not (settings.target_bytes or settings.target_tokens):
        return
    epochs = epochs_of({name: ratio[name] for name in sizes}, settings, sizes)
    if capped := [name for name in epochs if epochs[name] >= _AT_THE_LIMIT * settings.max_epochs]:
        yield f"Capped at {settings.max_epochs:g} epochs of your run: {listed(capped)}."
    if unknown := [name for name in ratio if name not in sizes]:
        cause = f"The epochs of {listed(unknown)} are not limited, since their size is not known. Give "
        yield Message(cause, Setting("domains", {"NAME": "PATH"}), " for each.")


def _narrowed(space: Space, mixes: Array, notes: list[str]) -> Space:
    """Narrow the space to the shares that the runs tried. Only the user's bounds can force one outside."""
    lower, upper = np.clip([mixes.min(0), mixes.max(0)], space.lower, space.upper)
    if lower.sum() <= 1 <= upper.sum():
        return Space(space.domains, lower, upper)
    notes.append("The bounds leave no mix within the range that the runs tried, so this one lies outside it.")
    return space
