"""Estimate the best mix for some tasks, with no training run."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from mixkit import stored
from mixkit.anchors.placement import size_texts
from mixkit.api.built import find_arm
from mixkit.api.run_size import with_target_bytes
from mixkit.arms import check_output
from mixkit.arms.held_out.sets import load_sets
from mixkit.arms.paths import PathLike
from mixkit.arms.select.pool import list_sources
from mixkit.arms.select.stages import bytes_read, earlier_stages
from mixkit.benchmarks.remote_sets import refresh_sets
from mixkit.benchmarks.scored_text import ScoredText
from mixkit.benchmarks.sets import remember_tasks, unconfigured_paths
from mixkit.compare.baselines import simple_baselines
from mixkit.compare.bounds import allowed_mixes, epochs_of, left_after, repeat_discount, stated_bounds
from mixkit.config import LeakSettings, Project, SearchSettings
from mixkit.corpus import DomainSummary, Listing, split_domains
from mixkit.corpus.remote.view import RemoteView
from mixkit.errors import Message, MixkitError, Setting
from mixkit.experts import Estimate, best_mix, estimate_losses
from mixkit.experts.uncertainty import held_back_gains, resampled_mixes
from mixkit.leaks import build_index, eval_sets
from mixkit.runtime import Runtime, using
from mixkit.search.surrogates import Interval, Lift, intervals
from mixkit.search.surrogates.posterior import one_thread
from mixkit.search.tasks import check_tasks, estimated_texts
from mixkit.seeds import generator
from mixkit.space import Array, Bound, Space

ESTIMATE_NAME = "mixkit-estimate.json"
_KIND, _VERSION = "estimate", 1
_SIZE_ERROR = 0.03
_MOST_FOR_REWORDINGS = 256  # domains: that search can cost as much as the experts themselves
_NO_GAIN = 1e-6  # bits per byte: what rounding leaves between two equal mixes


@dataclass(frozen=True)
class Losses:
    """A mix's estimated losses in bits per byte: each task's, and their weighted mean."""

    mean: float
    tasks: dict[str, float]


@dataclass(frozen=True)
class Baseline:
    """A simple mix that the estimate stands beside."""

    ratio: dict[str, float]
    gain: Lift
    """The loss that the best mix saves over it, on task items that did not choose the best mix."""
    is_allowed: bool
    """False if it would read some domain more often than the run may."""


@dataclass(frozen=True)
class RunSize:
    """The full-scale run that bounded the mix."""

    target_bytes: int | None
    max_epochs: float
    target_tokens: int | None
    epochs: dict[str, float]
    """How many times it will have read each domain, with any earlier stages."""

    @classmethod
    def of(
        cls,
        ratio: Mapping[str, float],
        settings: SearchSettings,
        sizes: Mapping[str, int],
        earlier: Mapping[str, int] | None = None,
    ) -> Self:
        epochs = {
            name: own + (earlier or {}).get(name, 0) / max(sizes[name], 1)
            for name, own in epochs_of(ratio, settings, sizes).items()
        }
        return cls(settings.target_bytes, settings.max_epochs, settings.target_tokens, epochs)


@dataclass(frozen=True)
class EstimatedMix:
    """The mix with the lowest estimated loss. Every figure is modelled: nothing was trained."""

    ratio: dict[str, float]
    intervals: dict[str, Interval]
    """Where each share could lie, had other task items and other text of the domains been drawn."""
    at_bounds: dict[str, Bound]
    losses: Losses
    weights: dict[str, float]
    baselines: dict[str, Baseline]
    within_noise: bool
    """True unless the gain over every allowed baseline is clearly above zero."""
    usefulness: dict[str, dict[str, float]]
    """By task and domain, the part of what the task learns from the uniform mix that the domain teaches."""
    scale: RunSize
    evals: tuple[str, ...]
    """The tasks' files, which an arm built from this estimate keeps out."""
    predictions: tuple[Losses, ...] = ()


class MixProblem(NamedTuple):
    """All that the best mix depends on."""

    project: Project
    sizes: dict[str, int]
    space: Space
    estimate: Estimate
    weights: Array
    evals: tuple[str, ...]
    earlier: dict[str, int]
    """The bytes that earlier stages hold of each domain."""


def estimate_mixture(
    project: Project,
    out: PathLike | None = ESTIMATE_NAME,
    *,
    tasks: Sequence[str] = (),
    evals: Sequence[PathLike] = (),
    after: PathLike | None = None,
    predict: PathLike | None = None,
    runtime: Runtime | None = None,
) -> EstimatedMix:
    """Estimate the best mix within the bounds of `project.search`, and write it to `out` for `build_arm`.

    `tasks` names which of the project's tasks to score: by default all or, if it has none, each domain's
    held-out text. `after` is the arm of the stage before, whose epochs then count. `predict` is a table of
    mixes, whose losses are estimated too.
    """
    with using(runtime) as runtime:
        if out is not None:
            check_output(out, project, runtime.state, evals=evals)
            stored.refuse_to_replace(Path(out), _KIND, _VERSION)
        problem = prepare_problem(project, tasks, evals, runtime, after)
        asked = None if predict is None else _read_mixes(predict, problem.space.domains, runtime)
        with runtime.reporter.progress("Optimising the mix", 0), one_thread():
            result = _conclude(problem)
            predictions = () if asked is None else _losses(problem.estimate, asked, problem.weights)
        if out is not None:
            stored.save(Path(out), result, _KIND, _VERSION)
            remember_tasks(project, runtime.state)
    return replace(result, predictions=predictions)


def load_estimate(path: PathLike) -> EstimatedMix:
    """Load the file that `estimate_mixture` wrote."""
    return stored.load(Path(path), EstimatedMix, _KIND, _VERSION)


def prepare_problem(
    project: Project,
    tasks: Sequence[str],
    evals: Sequence[PathLike],
    runtime: Runtime,
    after: PathLike | None = None,
) -> MixProblem:
    """Size the domains, bound the mix and train the experts."""
    if after and not (project.search.target_bytes or project.search.target_tokens):
        remedy = Message("Give ", Setting("target_bytes"), " or ", Setting("target_tokens"), ".")
        raise MixkitError("the epochs of a stage depend on its size.", remedy, setting="after")
    earlier = bytes_read(earlier_stages(after and find_arm(project, after)).values())
    runtime = RemoteView(runtime)
    refresh_sets(eval_sets(project, evals, runtime.state), runtime)
    project = split_domains(project, runtime)
    chosen = check_tasks(project, tasks, by_text=True)
    project, listings, sizes = sized_sources(project, runtime)
    tiny_labels = {name for name, listing in listings.items() if listing.is_tiny}
    space = allowed_mixes(project.search, left_after(project.search, sizes, earlier), tiny_labels)
    texts = estimated_texts(chosen, listings, runtime) or {
        name: name for name in listings if name not in tiny_labels
    }
    estimate = estimate_for(project, listings, texts, evals, runtime)
    weights = np.array([chosen[name].weight if chosen else 1.0 for name in texts])
    return MixProblem(
        project,
        sizes,
        space,
        replace(estimate, discount=repeat_discount(project.search, sizes, earlier)),
        weights / weights.sum(),
        unconfigured_paths(project, evals, runtime.state),
        earlier,
    )


def sized_sources(project: Project, runtime: Runtime) -> tuple[Project, dict[str, Listing], dict[str, int]]:
    """List a split project's domains with the bytes that an arm can hold of each, and size its run."""
    listings = list_sources(project, True, runtime)
    sizes = {name: _usable(each, project) for name, each in size_texts(listings, runtime)[1].items()}
    return with_target_bytes(project, listings, sizes, runtime), listings, sizes


def estimate_for(
    project: Project,
    listings: Mapping[str, Listing],
    texts: Mapping[str, ScoredText | str],
    evals: Sequence[PathLike],
    runtime: Runtime,
) -> Estimate:
    """Estimate the losses on `texts` with experts that see none of the project's eval or held-out text."""
    leaks = project.leaks if len(listings) <= _MOST_FOR_REWORDINGS else LeakSettings(reworded=False)
    index = build_index(eval_sets(project, evals, runtime.state), runtime, leaks)
    held_out = [text for kept in load_sets(runtime.state) for text in kept.texts]
    return estimate_losses(listings, texts, index, held_out, project.seed, runtime)


def _read_mixes(path: PathLike, domains: Sequence[str], runtime: Runtime) -> Array:
    from mixkit.search.tables.reader import read_mixes  # loads polars

    notes: list[str] = []
    mixes = read_mixes(path, domains, notes)
    for note in notes:
        runtime.reporter.note(note)
    return mixes


def _usable(domain: DomainSummary, project: Project) -> int:
    """Reckon how much of a domain an arm can hold, on the low side where its size is an estimate."""
    return int(domain.text_bytes * (1 - project.held_out.share) * (1 if domain.exact else 1 - _SIZE_ERROR))


def _losses(estimate: Estimate, mixes: Array, weights: Array) -> tuple[Losses, ...]:
    rows = estimate.task_losses(mixes)
    return tuple(Losses(float(row @ weights), _named(estimate.tasks, row)) for row in rows)


def _named(names: Sequence[str], values: Array) -> dict[str, float]:
    return dict(zip(names, values.tolist(), strict=True))


def _conclude(problem: MixProblem) -> EstimatedMix:
    project, sizes, space, estimate, weights, evals, earlier = problem
    left = left_after(project.search, sizes, earlier)
    simple = simple_baselines(project.search, sizes, left)
    with ThreadPoolExecutor(1) as beside:
        others, folds = np.array(list(simple.values())), generator(project.seed, "folds")
        validated = beside.submit(held_back_gains, estimate, space, weights, others, folds)
        best = best_mix(estimate, space, weights)
        resampled = resampled_mixes(estimate, space, weights, best, generator(project.seed, "estimate"))
    (low, high), (gains, resamples) = np.quantile(resampled, [0.05, 0.95], axis=0), validated.result()
    ranges = np.column_stack([best, np.minimum(low, best), np.maximum(high, best)]).tolist()
    baselines, most = {}, stated_bounds(project.search, left).upper
    for (name, mix), gain, again in zip(simple.items(), gains, resamples.swapaxes(0, 1), strict=True):
        (overall,) = intervals([name], gain[None] @ weights, (again @ weights).std(keepdims=True)).values()
        lift = Lift(overall, intervals(estimate.tasks, gain, again.std(0)))
        baselines[name] = Baseline(space.ratio(mix), lift, bool((mix <= most + 1e-9).all()))
    return EstimatedMix(
        ratio=space.ratio(best),
        intervals={name: Interval(*each) for name, each in zip(space.domains, ranges, strict=True)},
        at_bounds=space.at_bounds(best),
        losses=_losses(estimate, best, weights)[0],
        weights=_named(estimate.tasks, weights),
        baselines=baselines,
        within_noise=any(each.gain.overall.low <= _NO_GAIN for each in baselines.values() if each.is_allowed),
        usefulness=dict(zip(estimate.tasks, map(space.ratio, estimate.usefulness.round(6)), strict=True)),
        scale=RunSize.of(space.ratio(best), project.search, sizes, earlier),
        evals=evals,
    )
