"""Run the user's own trainer and evaluators as a proxy."""

import time
from dataclasses import dataclass
from pathlib import Path

from mixkit.benchmarks.metrics import higher_is_better
from mixkit.config import Task
from mixkit.errors import Message, MixkitError, Setting
from mixkit.gate import VerifiedArm
from mixkit.search.proxies.attempt import new_attempt
from mixkit.search.proxies.command import Command
from mixkit.search.proxies.interface import Metric, Metrics, RunFailed
from mixkit.search.proxies.results import Result, read_results


@dataclass(frozen=True)
class ExternalProxy:
    """Runs the trainer and then each evaluator, and reads the tasks' metrics from what they wrote."""

    trainer: Command
    evaluators: dict[str, Command]
    """By task. A task without one is looked up in the trainer's results."""
    tasks: dict[str, Task]
    time_limit_s: float | None
    tasks_optional: bool
    """Whether results that name none of the tasks are scored as they are."""

    @classmethod
    def parse(
        cls, trainer: str, tasks: dict[str, Task], time_limit_s: float | None, tasks_optional: bool
    ) -> "ExternalProxy":
        evaluators = {
            name: _command(task.command, f"tasks.{name}.command", True)
            for name, task in tasks.items()
            if task.command is not None
        }
        reports = not tasks or len(evaluators) < len(tasks)
        expects_tasks = evaluators or any(t.metric or t.higher_is_better is not None for t in tasks.values())
        optional = not tasks or (tasks_optional and not expects_tasks)
        return cls(_command(trainer, "trainer", reports), evaluators, tasks, time_limit_s, optional)

    def run(self, arm: VerifiedArm, steps: int, seed: int, folder: Path) -> Metrics:
        with new_attempt(folder, self.time_limit_s) as attempt:
            outs: dict[Command, Path] = {}  # tasks with the same command share one call of it
            for command in dict.fromkeys((self.trainer, *self.evaluators.values())):
                role = f"evaluator-{len(outs)}" if outs else "trainer"
                outs[command] = command.run(arm, steps, seed, attempt, role)
            if self.tasks_optional:
                results = read_results(outs[self.trainer])
                if not any(_is_named(result, name) for result in results for name in self.tasks):
                    return attempt.finish(_all_metrics(results))
            metrics = {}
            for name, task in self.tasks.items():
                result = _choose(read_results(outs[self.evaluators.get(name, self.trainer)]), name, task)
                attempt.log(f"{name} is read from {result.label}")
                metrics[name] = _metric(result, name, task)
            return attempt.finish(metrics)


@dataclass(frozen=True)
class TrainerTimer:
    """A proxy whose one metric, `seconds`, is the time that the user's trainer takes, with its start-up."""

    trainer: Command
    time_limit_s: float | None

    def run(self, arm: VerifiedArm, steps: int, seed: int, folder: Path) -> Metrics:
        with new_attempt(folder, self.time_limit_s) as attempt:
            self.trainer.run(arm, steps, seed, attempt, "trainer")
            return {"seconds": Metric(time.monotonic() - attempt.started)}


def _command(line: str, setting: str, reports: bool) -> Command:
    command = Command.parse(line, setting)
    if reports and not command.uses("out"):
        raise MixkitError("the command lacks {out}, the file for its results.", "Add it.", setting=setting)
    return command


def _all_metrics(results: list[Result]) -> Metrics:
    """Score every main result. One whose direction is not known counts as a loss."""
    return {
        result.label: Metric(result.value, bool(higher_is_better(result.label, result.higher_is_better)))
        for result in results
        if result.is_main and not result.is_subtask
    }


def _choose(results: list[Result], name: str, task: Task) -> Result:
    if task.metric:
        fitting = [result for result in results if task.metric in _spellings(result)]
    else:
        fitting = [result for result in results if result.is_main]
    named = [result for result in fitting if _is_named(result, name)]
    if not named and task.metric:
        named = fitting
    elif not named and task.command:
        named = [result for result in fitting if not result.is_subtask]
    if len(named) != 1:
        cause = f"{'several results fit' if named else 'no result fits'} {task.metric or name!r}."
        labels = "; ".join(result.label for result in named or results)
        remedy = f"Report one under that name, or set tasks.{name}.metric to one of: {labels}."
        raise RunFailed(cause, remedy, setting=f"tasks.{name}")
    return named[0]


def _is_named(result: Result, name: str) -> bool:
    return name.lower() in (result.task.lower(), result.label.lower())


def _spellings(result: Result) -> set[str]:
    """List the names that choose this result. The harness's `,filter` may be left off."""
    return {spelling for whole in (result.label, result.name) for spelling in (whole, whole.split(",")[0])}


def _metric(result: Result, name: str, task: Task) -> Metric:
    direction = higher_is_better(result.label, task.higher_is_better, result.higher_is_better)
    if direction is None:
        cause = f"{result.label} does not sound like a loss, and the results give no direction."
        remedy = Message(f"Set tasks.{name}.higher_is_better, or give ", Setting("maximize", name), ".")
        raise RunFailed(cause, remedy, setting=f"tasks.{name}")
    return Metric(result.value, direction)
