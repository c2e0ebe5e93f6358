"""Fit the surrogate to runs that a user already has."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mixkit.config import Project
from mixkit.errors import MixkitError
from mixkit.runtime import Runtime, using
from mixkit.search.samplers.acquisition import best_mix
from mixkit.search.samplers.bayesian import promising
from mixkit.search.space import Array, Space
from mixkit.search.surrogates import Interval, Lift, Posterior, Runs, Surrogate
from mixkit.search.tables.reader import Source, read_mixes, read_runs
from mixkit.search.validation import FEWEST_RUNS, Accuracy, cross_validate
from mixkit.seeds import generator

MOST_NEXT = 64


@dataclass(frozen=True)
class Predicted:
    """The score of a new run, and its standard deviation."""

    mean: float
    sd: float


@dataclass(frozen=True)
class NextMix:
    ratio: dict[str, float]
    predicted: float | None
    expected_improvement: float | None


@dataclass(frozen=True)
class Fit:
    """The score is the weighted mean of the metrics, and lower is better."""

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


def fit_runs(
    project: Project,
    ratios: Source,
    metrics: Source | None = None,
    *,
    choose: Sequence[str] = (),
    maximize: Sequence[str] = (),
    predict: Source | None = None,
    next_mixes: int = 0,
    validate: bool = True,
    runtime: Runtime | None = None,
) -> Fit:
    """Fit two CSV tables, or a search's report given as `ratios`.

    `choose` and `maximize` name metrics, with `*` and `?` as in a shell. `predict` is a table of mixes.
    From the project come the tasks' weights and domains, and the search's surrogate, bounds and pins.
    """
    if not 0 <= next_mixes <= MOST_NEXT:
        raise MixkitError(f"--next: expected a whole number up to {MOST_NEXT}, not {next_mixes}.")
    table = read_runs(ratios, metrics, choose, maximize)
    runs, notes = table.runs, list(table.notes)
    if len(runs) < 2 or not np.ptp(runs.mixes, axis=0).any():
        raise MixkitError(f"{ratios}: a fit needs runs of at least two different mixes. Add some.")
    asked = None if predict is None else read_mixes(predict, runs.domains, notes)
    space = _space(project, runs.domains, notes)
    surrogate = Surrogate(
        project.search.surrogate,
        {name: task.weight for name, task in project.tasks.items()} | table.weights,
        {
            name: task.domain
            for name, task in project.tasks.items()
            if task.domain in runs.domains and task.domain
        },
    )
    rng = generator(project.seed, "fit")
    validate = validate and len(runs) >= FEWEST_RUNS
    with (
        using(runtime) as runtime,
        runtime.reporter.progress("Fitting", 1 + 2 * validate + next_mixes) as advance,
    ):
        posterior = surrogate.fit(runs)
        best = best_mix(posterior, _tried(space, runs, notes), rng)
        advance(1)
        pending: list[Array] = []
        upcoming = []
        for _ in range(next_mixes):
            proposal = promising(posterior, space, rng, pending)
            pending.append(proposal.mix)
            upcoming.append(
                NextMix(space.ratio(proposal.mix), proposal.predicted, proposal.expected_improvement)
            )
            advance(1)
        folds = generator(project.seed, "folds")
        accuracy = (
            cross_validate(surrogate, runs, folds, lambda part: advance(2 * part)) if validate else None
        )
    change = posterior.effects(runs.mixes.mean(0))

    def by_domain(means: Array, sds: Array) -> dict[str, Interval]:
        return dict(zip(runs.domains, map(Interval.around, means, sds), strict=True))

    return Fit(
        ratio=space.ratio(best),
        predicted=_predicted(posterior, best)[0],
        predicted_lift=posterior.lift(best, space.uniform()),
        best_run_score=float((runs.losses @ posterior.weights).min()),
        runs=len(runs),
        weights=dict(zip(runs.tasks, posterior.weights.tolist(), strict=True)),
        tried={
            name: (float(min(of)), float(max(of)))
            for name, of in zip(runs.domains, runs.mixes.T, strict=True)
        },
        effects=by_domain(change.mean, change.sd),
        task_effects=dict(zip(runs.tasks, map(by_domain, change.task_mean.T, change.task_sd.T), strict=True)),
        accuracy=accuracy,
        predictions=() if asked is None else _predicted(posterior, asked),
        next_mixes=tuple(upcoming),
        notes=tuple(notes),
    )


def _predicted(posterior: Posterior, mixes: Array) -> tuple[Predicted, ...]:
    prediction = posterior.predict(mixes)
    return tuple(map(Predicted, prediction.mean.tolist(), prediction.run_sd.tolist()))


def _space(project: Project, domains: Sequence[str], notes: list[str]) -> Space:
    """A table may come from other corpora than the project's, whose bounds then do not apply."""
    bounds = (project.search.floor, project.search.cap, project.search.pin)
    foreign = {name for of in bounds for name in of if name in project.domains and name not in domains}
    if foreign:
        notes.append(f"The runs have no domain {', '.join(sorted(foreign))}, so its bounds were passed over.")
    return Space.of(domains, *({name: of[name] for name in of if name not in foreign} for of in bounds))


def _tried(space: Space, runs: Runs, notes: list[str]) -> Space:
    """The runs say little about a share outside their range, so only the user's bounds can force one."""
    lower, upper = (np.clip(of, space.lower, space.upper) for of in (runs.mixes.min(0), runs.mixes.max(0)))
    if lower.sum() <= 1 <= upper.sum():
        return Space(space.domains, lower, upper)
    notes.append("The bounds leave no mix within the range that the runs tried, so this one lies outside it.")
    return space
