"""The user's own trainer and evaluators as a proxy."""

import re
from dataclasses import dataclass
from pathlib import Path

from mixkit.config import Task
from mixkit.errors import MixkitError
from mixkit.gate import VerifiedArm
from mixkit.search.proxies.attempt import Attempt, attempt
from mixkit.search.proxies.command import Command
from mixkit.search.proxies.interface import Metric, RunFailed
from mixkit.search.proxies.results import Figure, read_results

_SOUNDS_LIKE_A_SCORE = re.compile(r"(?<![a-z])(acc|accuracy|exact_match|em|f1|pass|bleu|rouge\w?)(?![a-z])")
_SOUNDS_LIKE_A_LOSS = re.compile(r"loss|bpb|bits|perplexity|ppl")


@dataclass(frozen=True)
class ExternalProxy:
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
        def reporting(line: str, setting: str, reports: bool) -> Command:
            command = Command.parse(line, setting)
            if reports and not command.uses("out"):
                raise MixkitError(f"{setting}: the command lacks {{out}}, the file for its results. Add it.")
            return command

        evaluators = {
            name: reporting(task.command, f"tasks.{name}.command", True)
            for name, task in tasks.items()
            if task.command is not None
        }
        reports = not tasks or len(evaluators) < len(tasks)
        meant_for_it = evaluators or any(t.metric or t.higher_is_better is not None for t in tasks.values())
        optional = not tasks or (tasks_optional and not meant_for_it)
        return cls(reporting(trainer, "--trainer", reports), evaluators, tasks, time_limit_s, optional)

    def run(self, arm: VerifiedArm, steps: int, seed: int, folder: Path) -> dict[str, Metric]:
        with attempt(folder, self.time_limit_s) as run:
            outs: dict[Command, Path] = {}  # tasks with the same command share one call of it
            for command in dict.fromkeys((self.trainer, *self.evaluators.values())):
                values = _placeholders(arm, steps, seed, run, f"evaluator-{len(outs)}" if outs else "trainer")
                command.run(values, run)
                outs[command] = Path(str(values["out"]))
            if self.tasks_optional:
                figures = read_results(outs[self.trainer])
                if not any(_is_named(figure, name) for figure in figures for name in self.tasks):
                    return run.finish(_all_metrics(figures))
            metrics = {}
            for name, task in self.tasks.items():
                figure = _choose(read_results(outs[self.evaluators.get(name, self.trainer)]), name, task)
                run.log(f"{name} is read from {figure.label}")
                metrics[name] = Metric(figure.value, _higher_is_better(figure, name, task))
            return run.finish(metrics)


@dataclass(frozen=True)
class TrainerTimer:
    """A proxy whose one metric, `seconds`, is the time that the user's trainer takes, with its start-up."""

    trainer: Command
    time_limit_s: float | None

    def run(self, arm: VerifiedArm, steps: int, seed: int, folder: Path) -> dict[str, Metric]:
        with attempt(folder, self.time_limit_s) as run:
            return {"seconds": Metric(self.trainer.run(_placeholders(arm, steps, seed, run, "trainer"), run))}


def time_trainer(
    trainer: Command, arm: VerifiedArm, steps: int, seed: int, folder: Path, time_limit_s: float | None
) -> float:
    """The seconds that the trainer takes for that many steps, with its start-up."""
    with attempt(folder, time_limit_s) as run:
        return trainer.run(_placeholders(arm, steps, seed, run, "trainer"), run)


def _placeholders(arm: VerifiedArm, steps: int, seed: int, run: Attempt, role: str) -> dict[str, object]:
    """Each command's `out` lies in a new folder, so whatever is found there is its own work."""
    out, checkpoint = run.scratch / role / "results.json", run.scratch / "checkpoint"
    out.parent.mkdir()
    checkpoint.mkdir(exist_ok=True)
    return {"arm": arm.path, "steps": steps, "seed": seed, "out": out, "checkpoint": checkpoint}


def _all_metrics(figures: list[Figure]) -> dict[str, Metric]:
    return {
        figure.label: Metric(figure.value, bool(figure.higher_is_better))
        for figure in figures
        if figure.main and not figure.part
    }


def _choose(figures: list[Figure], name: str, task: Task) -> Figure:
    if task.metric:
        fitting = [figure for figure in figures if task.metric in _spellings(figure)]
    else:
        fitting = [figure for figure in figures if figure.main]
    named = [figure for figure in fitting if _is_named(figure, name)]
    if not named and task.metric:
        named = fitting
    elif not named and task.command:
        named = [figure for figure in fitting if not figure.part]
    if len(named) != 1:
        raise RunFailed(
            f"tasks.{name}: {'several figures fit' if named else 'no figure fits'} {task.metric or name!r}. "
            f"Report one under that name, or set tasks.{name}.metric to one of: "
            f"{'; '.join(figure.label for figure in named or figures)}."
        )
    return named[0]


def _is_named(figure: Figure, name: str) -> bool:
    return name.lower() in (figure.task.lower(), figure.label.lower())


def _spellings(figure: Figure) -> set[str]:
    """The harness's `,filter` may be left off."""
    return {spelling for whole in (figure.label, figure.name) for spelling in (whole, whole.split(",")[0])}


def _higher_is_better(figure: Figure, name: str, task: Task) -> bool:
    for stated in (task.higher_is_better, figure.higher_is_better):
        if stated is not None:
            return stated
    label = figure.label.lower()
    if _SOUNDS_LIKE_A_SCORE.search(label) and not _SOUNDS_LIKE_A_LOSS.search(label):
        raise RunFailed(
            f"tasks.{name}: {figure.label} does not sound like a loss, and the results give no direction. "
            f"Set tasks.{name}.higher_is_better, or give --maximize {name}."
        )
    return False
