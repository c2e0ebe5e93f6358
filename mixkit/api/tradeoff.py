"""Find the mixes that trade one group of tasks against another: the Pareto front."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mixkit import experts, stored
from mixkit.api.estimate import RunSize, prepare_problem
from mixkit.api.fit import prepare_fit
from mixkit.arms import check_output
from mixkit.arms.paths import PathLike
from mixkit.benchmarks.remote_sets import refresh_sets
from mixkit.benchmarks.sets import remember_tasks, unconfigured_paths
from mixkit.compare.bounds import repeat_discount
from mixkit.config import Project, SearchSettings, Task
from mixkit.corpus import split_domains
from mixkit.corpus.remote.view import RemoteView
from mixkit.errors import MixkitError, suggest
from mixkit.leaks import eval_sets
from mixkit.runtime import Runtime, using
from mixkit.search.samplers import acquisition
from mixkit.search.surrogates.posterior import one_thread
from mixkit.seeds import generator
from mixkit.sheets import match_names
from mixkit.space import Array, Space
from mixkit.units import listed

TRADEOFF_NAME = "mixkit-tradeoff.json"
_KIND, _VERSION = "tradeoff", 1
_WEIGHTS = np.linspace(0, 1, 11).round(1)
_LEAST_WEIGHT = 1e-3  # so that at an end of the front, the other group still breaks ties


@dataclass(frozen=True)
class FrontPoint:
    """The best mix when the first group has this `weight`, and the second the rest."""

    weight: float
    ratio: dict[str, float]
    losses: dict[str, float]
    """Each group's mean, as modelled."""


@dataclass(frozen=True)
class Tradeoff:
    """A Pareto front, and the point on it that `build_arm` takes."""

    ratio: dict[str, float]
    at: float
    """That point's weight."""
    points: tuple[FrontPoint, ...]
    uniform: dict[str, float]
    """Each group's loss under the uniform mix, or the nearest to it within the bounds."""
    groups: dict[str, tuple[str, ...]]
    runs: int
    """How many runs the losses are modelled from. With none, they are the estimate's."""
    scale: RunSize
    evals: tuple[str, ...]


class _LossModel(NamedTuple):
    """What predicts the tasks' losses, and finds the best mix for any weights on them."""

    space: Space
    tasks: Sequence[str]
    weights: Array
    losses: Callable[[Array], Array]
    best_mix: Callable[[Array], Array]
    settings: SearchSettings
    sizes: Mapping[str, int]
    evals: tuple[str, ...]
    runs: int = 0


def trade_off(
    project: Project,
    groups: Mapping[str, Sequence[str]],
    out: PathLike | None = TRADEOFF_NAME,
    *,
    at: float = 0.5,
    runs: Sequence[PathLike] = (),
    evals: Sequence[PathLike] = (),
    runtime: Runtime | None = None,
) -> Tradeoff:
    """Find the front for two `groups` of tasks, and write it to `out` with the mix at the weight `at`.

    The losses come from the estimate or, given `runs`, from a fit to a search's report or to two tables.
    """
    _check(groups, at, runs)
    names = [name for group in groups.values() for name in group]
    with using(runtime) as runtime:
        if out is not None:
            check_output(out, project, runtime.state, evals=evals)
            stored.refuse_to_replace(Path(out), _KIND, _VERSION)
        model = _fitted(project, runs, evals, runtime) if runs else _estimated(project, names, evals, runtime)
        for name in (name for name in names if name not in model.tasks):
            raise MixkitError(
                f"the runs have no task {name!r}.", suggest(name, model.tasks), setting="groups"
            )
        means = (
            np.array([[task in group for task in model.tasks] for group in groups.values()]) * model.weights
        )
        means /= means.sum(1, keepdims=True)
        weights = np.union1d(_WEIGHTS, [at])
        with runtime.reporter.progress("Optimising the mixes", 0), one_thread():
            mixes = _front(model, means, weights)
            *losses, uniform = model.losses(np.vstack([mixes, model.space.uniform()])) @ means.T
        points = tuple(
            FrontPoint(weight, model.space.ratio(mix), dict(zip(groups, own.tolist(), strict=True)))
            for weight, mix, own in zip(weights.tolist(), mixes, losses, strict=True)
        )
        chosen = mixes[weights.searchsorted(at)]
        result = Tradeoff(
            model.space.ratio(chosen),
            at,
            points,
            dict(zip(groups, uniform.tolist(), strict=True)),
            {name: tuple(group) for name, group in groups.items()},
            model.runs,
            RunSize.of(model.space.ratio(chosen), model.settings, model.sizes),
            model.evals,
        )
        if out is not None:
            stored.save(Path(out), result, _KIND, _VERSION)
            remember_tasks(project, runtime.state)
    return result


def load_tradeoff(path: PathLike) -> Tradeoff:
    """Load the file that `trade_off` wrote."""
    return stored.load(Path(path), Tradeoff, _KIND, _VERSION)


def _check(groups: Mapping[str, Sequence[str]], at: float, runs: Sequence[PathLike]) -> None:
    if len(groups) != 2 or not all(groups.values()):
        raise MixkitError("expected two groups, each with a task or more.", setting="groups")
    if both := set.intersection(*map(set, groups.values())):
        raise MixkitError(f"{min(both)!r} is in both groups.", "Keep it in one.", setting="groups")
    if not 0 <= at <= 1:
        raise MixkitError(f"expected a weight from 0 to 1, not {at}.", setting="at")
    if len(runs) > 2:
        raise MixkitError("expected a search's log, or a table of ratios and one of metrics.", setting="runs")


def _front(model: _LossModel, means: Array, weights: Array) -> Array:
    """Find the best mix at each weight. Each takes the best of all that were found, so none is dominated."""
    first = weights.clip(_LEAST_WEIGHT, 1 - _LEAST_WEIGHT)
    by_task = np.column_stack([first, 1 - first]) @ means
    mixes = np.array(list(map(model.best_mix, by_task)))
    return np.asarray(mixes[(by_task @ model.losses(mixes).T).argmin(1)])


def _estimated(
    project: Project, tasks: Sequence[str], evals: Sequence[PathLike], runtime: Runtime
) -> _LossModel:
    project = replace(project, tasks=dict.fromkeys(tasks, Task()) | project.tasks)
    problem = prepare_problem(project, tasks, evals, runtime)
    estimate, space = problem.estimate, problem.space
    return _LossModel(
        space,
        estimate.tasks,
        problem.weights,
        estimate.task_losses,
        lambda weights: experts.best_mix(estimate, space, weights),
        problem.project.search,
        problem.sizes,
        problem.evals,
    )


def _fitted(
    project: Project, paths: Sequence[PathLike], evals: Sequence[PathLike], runtime: Runtime
) -> _LossModel:
    ratios, metrics, runtime = paths[0], paths[1] if paths[1:] else None, RemoteView(runtime)
    refresh_sets(eval_sets(project, evals, runtime.state), runtime)
    project = split_domains(project, runtime)
    prepared = prepare_fit(project, ratios, metrics, from_text=bool(project.domains), runtime=runtime)
    runs, settings = prepared.runs, prepared.project.search
    named = match_names(runs.domains, list(project.domains))
    space = replace(prepared.tried, domains=tuple(named.get(name, name) for name in runs.domains))
    sizes = {named[name]: prepared.sizes[name] for name in runs.domains if name in prepared.sizes}
    unknown = [name for name in space.domains if name not in sizes]
    if unknown and (settings.target_bytes or settings.target_tokens):
        cause = f"the run's size needs each domain's text, and there is none for {listed(unknown)}."
        raise MixkitError(cause, "Give it, or leave out the run's size.", setting="domains")
    for note in prepared.notes:
        runtime.reporter.note(note)
    surrogate = replace(prepared.surrogate, discount=repeat_discount(settings, sizes))
    posterior = surrogate.fit(runs)

    def best_mix(weights: Array) -> Array:
        return acquisition.best_mix(
            replace(posterior, weights=weights), space, generator(project.seed, "front")
        )

    kept_out = unconfigured_paths(project, evals, runtime.state)
    return _LossModel(
        space,
        runs.tasks,
        posterior.weights,
        posterior.task_means,
        best_mix,
        settings,
        sizes,
        kept_out,
        len(runs),
    )
