"""Run the user's own trainer and evaluators as a proxy."""

import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mixkit.benchmarks.metrics import (
    higher_is_better,
    is_bookkeeping,
    is_known_loss,
    is_training_loss,
    sounds_like_a_reward,
)
from mixkit.config import Project, Task
from mixkit.errors import Message, MixkitError, Setting
from mixkit.gate import VerifiedArm
from mixkit.runtime.gpus import own_gpus
from mixkit.search.proxies.attempt import Attempt, new_attempt
from mixkit.search.proxies.command import Command
from mixkit.search.proxies.interface import Metric, Metrics, RunFailed, UnclearResults
from mixkit.search.proxies.results import Result, is_harness_metric, names_a_harness, read_results
from mixkit.search.report import ItemScores
from mixkit.units import listed

_Read = tuple[Result, Metric]


@dataclass(frozen=True)
class ExternalProxy:
    """Runs the trainer and then each evaluator, and reads the tasks' metrics from what they wrote."""

    trainer: Command
    evaluators: dict[str, Command]
    """By task. A task without one is looked up in the trainer's results."""
    tasks: dict[str, Task]
    domains: tuple[str, ...]
    """A metric that is named after one of these is a loss."""
    time_limit_s: float | None
    gpus: int
    tasks_optional: bool
    """Whether results that name none of the tasks are scored as they are."""

    @classmethod
    def parse(cls, trainer: str, project: Project, tasks_optional: bool) -> "ExternalProxy":
        tasks, domains, settings = project.tasks, tuple(project.domains), project.search
        evaluators = {
            name: _command(task.command, f"tasks.{name}.command", True)
            for name, task in tasks.items()
            if task.command is not None
        }
        reports = not tasks or len(evaluators) < len(tasks)
        expects_tasks = evaluators or any(t.metric or t.higher_is_better is not None for t in tasks.values())
        optional = not tasks or (tasks_optional and not expects_tasks)
        command = _command(trainer, "trainer", reports)
        for name, task in tasks.items():
            _check_direction(name, task, evaluators.get(name, command), domains)
        return cls(command, evaluators, tasks, domains, settings.time_limit_s, settings.gpus, optional)

    def run(self, arm: VerifiedArm, steps: int, seed: int, folder: Path) -> Metrics:
        with new_attempt(folder, self.time_limit_s) as attempt, own_gpus(self.gpus) as env:
            outs: dict[Command, Path] = {}  # tasks with the same command share one call of it
            for command in dict.fromkeys((self.trainer, *self.evaluators.values())):
                role = f"evaluator-{len(outs)}" if outs else "trainer"
                outs[command] = command.run(arm, steps, seed, attempt, role, env)
            scored = self._scored(outs, attempt)
            return attempt.finish(
                self._unscored(outs.values(), scored.values())
                | {name: metric for name, (_, metric) in scored.items()}
            )

    def _scored(self, outs: Mapping[Command, Path], attempt: Attempt) -> dict[str, _Read]:
        if self.tasks_optional:
            results = read_results(outs[self.trainer])
            if not any(_is_named(result, name) for result in results for name in self.tasks):
                return _all_metrics(results, self.domains, attempt)
        scored = {}
        for name, task in self.tasks.items():
            result = _choose(read_results(outs[self.evaluators.get(name, self.trainer)]), name, task)
            attempt.log(f"{name} is read from {result.full_name}")
            scored[name] = result, _metric(result, name, task, self.domains)
        return scored

    def _unscored(self, outs: Iterable[Path], scored: Iterable[_Read]) -> Metrics:
        """Gather every other number that the commands reported, bookkeeping apart."""
        taken, metrics = {result for result, _ in scored}, {}
        for out in outs:
            with suppress(RunFailed):  # a trainer whose tasks all have evaluators need report nothing
                for result in read_results(out):
                    direction = higher_is_better(
                        result.full_name, result.higher_is_better, domains=self.domains
                    )
                    if result not in taken and not (direction is None and is_bookkeeping(result.full_name)):
                        metrics[result.full_name] = Metric(result.value, direction, False, _items(result))
        return metrics


@dataclass(frozen=True)
class TrainerTimer:
    """A proxy whose one metric, `seconds`, is the time that the user's trainer takes, with its start-up."""

    trainer: Command
    time_limit_s: float | None
    gpus: int = 0

    def run(self, arm: VerifiedArm, steps: int, seed: int, folder: Path) -> Metrics:
        with new_attempt(folder, self.time_limit_s) as attempt, own_gpus(self.gpus) as env:
            self.trainer.run(arm, steps, seed, attempt, "trainer", env)
            return {"seconds": Metric(time.monotonic() - attempt.started)}


def _command(line: str, setting: str, reports: bool) -> Command:
    command = Command.parse(line, setting)
    if reports and not command.uses("out"):
        raise MixkitError("the command lacks {out}, the file for its results.", "Add it.", setting=setting)
    return command


def _check_direction(name: str, task: Task, command: Command, domains: Sequence[str]) -> None:
    """Refuse, before any run, a reward whose direction neither the user nor a harness's file will give."""
    metric = task.metric or name
    if task.higher_is_better is None and sounds_like_a_reward(metric) and not is_known_loss(metric, domains):
        from_harness = (task.metric and is_harness_metric(metric)) or any(map(names_a_harness, command.words))
        if not from_harness:
            raise MixkitError(f"{metric} is not a known loss.", _say_direction(name), setting=f"tasks.{name}")


def _either_direction(name: str) -> Message:
    return Message(Setting("maximize", name), " or ", Setting("minimize", name))


def _say_direction(name: str) -> Message:
    return Message("Give ", _either_direction(name), f", or set tasks.{name}.higher_is_better.")


def _all_metrics(results: list[Result], domains: Sequence[str], attempt: Attempt) -> dict[str, _Read]:
    """Score every main result but bookkeeping and training loss. Each must have a known direction."""
    metrics, unknown = {}, []
    for result in (each for each in results if each.is_main and not each.is_subtask):
        direction = higher_is_better(result.full_name, result.higher_is_better, domains=domains)
        if is_training_loss(result.full_name) or (direction is None and is_bookkeeping(result.full_name)):
            attempt.log(f"{result.full_name} is left out of the score")
        elif direction is None:
            unknown.append(result.full_name)
        else:
            metrics[result.full_name] = result, Metric(result.value, direction, items=_items(result))
    if unknown or not metrics:
        cause = f"Nothing says whether higher or lower is better for {listed(unknown)}."
        first = unknown[0] if unknown else results[0].full_name
        example = Message(Setting("tasks", first), " with ", _either_direction(first))
        raise UnclearResults(
            cause
            if unknown
            else f"No held-out loss is among {listed([each.full_name for each in results])}.",
            Message("Name each metric to score, as in ", example, ". Or call a loss val_loss or the like."),
        )
    return metrics


def _choose(results: list[Result], name: str, task: Task) -> Result:
    if task.metric:
        fitting = [result for result in results if task.metric in _spellings(result)]
    else:
        fitting = [result for result in results if result.is_main]
    named = [result for result in fitting if _is_named(result, name)]
    named = [result for result in named if not is_bookkeeping(result.name)] or named
    if not named and task.metric:
        named = fitting
    elif not named and task.command:
        named = [each for each in fitting if not (each.is_subtask or is_bookkeeping(each.full_name))]
    if len(named) != 1:
        cause = f"{'several results fit' if named else 'no result fits'} {task.metric or name!r}."
        full_names = "; ".join(result.full_name for result in named or results)
        remedy = f"Report one under that name, or set tasks.{name}.metric to one of: {full_names}."
        raise (UnclearResults if named else RunFailed)(cause, remedy, setting=f"tasks.{name}")
    return named[0]


def _is_named(result: Result, name: str) -> bool:
    return name.lower() in (result.task.lower(), result.full_name.lower())


def _spellings(result: Result) -> set[str]:
    """List the names that choose this result. The harness's `,filter` may be left off."""
    return {
        spelling for whole in (result.full_name, result.name) for spelling in (whole, whole.split(",")[0])
    }


def _metric(result: Result, name: str, task: Task, domains: Sequence[str]) -> Metric:
    direction = higher_is_better(
        result.full_name, task.higher_is_better, result.higher_is_better, domains=domains
    )
    if direction is None:
        cause = f"{result.full_name} is not a known loss, and the results give no direction."
        raise UnclearResults(cause, _say_direction(name), setting=f"tasks.{name}")
    return Metric(result.value, direction, items=_items(result))


def _items(result: Result) -> ItemScores | None:
    return None if result.stderr is None else ItemScores(stderr=result.stderr)
