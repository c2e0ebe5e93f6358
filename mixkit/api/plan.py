"""Plan the training runs of a set of arms."""

import math
import os
from collections.abc import Sequence
from pathlib import Path

from mixkit.api.built import find_arms
from mixkit.arms import load_manifest
from mixkit.compare.schedule import Pace, Schedule, assign_roles, schedule
from mixkit.config import Project
from mixkit.errors import MixkitError
from mixkit.runtime import Runtime, using

MEASURED_STEPS = 30
_FEW_STEPS = 5
_MOST_STEPS = 10**9


def plan_runs(
    project: Project,
    arms: Sequence[str | os.PathLike[str]] = (),
    *,
    steps: int,
    step_ms: float | None = None,
    control: str | None = None,
    runtime: Runtime | None = None,
) -> Schedule:
    """The hours, the text read and the order of one run on each arm: by default, on every built arm.

    A step reads `project.trainer.step_bytes`. Without `step_ms`, the time a step is measured by running
    `project.search.trainer` on the first arm.
    """
    if not 0 < steps <= _MOST_STEPS:
        raise MixkitError(f"--steps: expected a whole number from 1 to {_MOST_STEPS:,}, not {steps}.")
    if step_ms is not None and not 0 < step_ms < math.inf:
        raise MixkitError(f"--step-ms: expected a number above zero, not {step_ms}.")
    trees = find_arms(project, arms)
    manifests = {name: load_manifest(tree) for name, tree in trees.items()}
    assign_roles(manifests, control)  # a wrong name is refused before any trainer runs
    if step_ms is not None:
        pace = Pace(step_ms / 1000)
    else:
        with using(runtime) as runtime:
            pace = _measure_pace(project, next(iter(trees.values())), runtime)
    return schedule(manifests, steps, project.trainer.step_bytes, pace, control)


def _measure_pace(project: Project, tree: Path, runtime: Runtime) -> Pace:
    """A second, shorter run tells start-up from steps. The long one goes first, so cold caches err high."""
    from mixkit.gate import verify_mixture
    from mixkit.search import proxies
    from mixkit.search.proxies.command import Command
    from mixkit.search.proxies.external import time_trainer

    if project.search.trainer is None:
        raise MixkitError("The time a step is not known. Give --step-ms, or --trainer to measure it.")
    trainer = Command.parse(project.search.trainer, "--trainer")
    if not trainer.uses("steps"):
        raise MixkitError("--trainer: the command lacks {steps}, so it would not stop after a few. Add it.")
    arm = verify_mixture(tree, project=project, runtime=runtime).verified()
    folder, seconds = runtime.state / "plan", []
    try:
        for steps in (MEASURED_STEPS, _FEW_STEPS):
            runtime.reporter.note(f"Timing the trainer over {steps} steps of {tree.name}.")
            job = (trainer, arm, steps, project.seed, folder, project.search.time_limit_s)
            seconds.append(runtime.workers.executor(project.search.gpus).submit(time_trainer, *job).result())
    except proxies.RunFailed as error:
        raise MixkitError(f"{error} Its log is {proxies.log_path(folder)}.") from error
    finally:
        proxies.stop(folder)
    step_s = (seconds[0] - seconds[1]) / (MEASURED_STEPS - _FEW_STEPS)
    if step_s <= 0:
        raise MixkitError(
            f"The trainer took {seconds[0]:.2f} s for {MEASURED_STEPS} steps and {seconds[1]:.2f} s for "
            f"{_FEW_STEPS}, so its start-up hides the time a step. Give --step-ms."
        )
    return Pace(step_s, max(0.0, seconds[1] - _FEW_STEPS * step_s))
