"""Plan the training runs of a set of arms."""

import math
from collections.abc import Sequence
from pathlib import Path

from mixkit.api.built import find_arms
from mixkit.arms import load_manifest
from mixkit.arms.paths import PathLike
from mixkit.compare.schedule import Pace, RunPlan, assign_roles, schedule
from mixkit.config import Project
from mixkit.errors import Message, MixkitError, Setting
from mixkit.runtime import Runtime, using

MEASURED_STEPS = 30
_FEW_STEPS = 5
_MOST_STEPS = 10**9


def plan_runs(
    project: Project,
    arms: Sequence[PathLike] = (),
    *,
    steps: int,
    step_ms: float | None = None,
    control: str | None = None,
    runtime: Runtime | None = None,
) -> RunPlan:
    """Work out the hours, the text read and the order of one run on each arm: by default, every built arm.

    A step reads `project.trainer.step_bytes`. Without `step_ms`, the time a step is measured by running
    `project.search.trainer` on the first arm.
    """
    if not 0 < steps <= _MOST_STEPS:
        raise MixkitError(f"expected a whole number from 1 to {_MOST_STEPS:,}, not {steps}.", setting="steps")
    if step_ms is not None and not 0 < step_ms < math.inf:
        raise MixkitError(f"expected a number above zero, not {step_ms}.", setting="step_ms")
    folders = find_arms(project, arms)
    manifests = {name: load_manifest(folder) for name, folder in folders.items()}
    assign_roles(manifests, control)  # a wrong name is refused before any trainer runs
    if step_ms is not None:
        pace = Pace(step_ms / 1000)
    else:
        with using(runtime) as runtime:
            pace = _measure_pace(project, next(iter(folders.values())), runtime)
    return schedule(manifests, steps, project.trainer.step_bytes, pace, control)


def _measure_pace(project: Project, arm_folder: Path, runtime: Runtime) -> Pace:
    """Time two runs, whose difference tells steps from start-up. The long one is first, on cold caches."""
    from mixkit.gate import verify_mixture
    from mixkit.search import proxies
    from mixkit.search.proxies.command import Command
    from mixkit.search.proxies.external import TrainerTimer

    if project.search.trainer is None:
        remedy = Message("Give ", Setting("step_ms"), ", or ", Setting("trainer"), " to measure it.")
        raise MixkitError("The time a step is not known.", remedy)
    trainer = Command.parse(project.search.trainer, "trainer")
    if not trainer.uses("steps"):
        raise MixkitError("the command lacks {steps}, so it would not stop.", "Add it.", setting="trainer")
    arm = verify_mixture(arm_folder, project=project, runtime=runtime).verified()
    timer, folder, seconds = (
        TrainerTimer(trainer, project.search.time_limit_s, project.search.gpus),
        runtime.state / "plan",
        [],
    )
    try:
        for steps in (MEASURED_STEPS, _FEW_STEPS):
            runtime.reporter.note(f"Timing the trainer over {steps} steps of {arm_folder.name}.")
            metrics = proxies.run_proxy(timer, arm, steps, project.seed, folder, runtime)
            seconds.append(metrics["seconds"].value)
    except proxies.RunFailed as error:
        raise MixkitError(error.message, f"Its log is {proxies.log_path(folder)}.") from error
    step_s = (seconds[0] - seconds[1]) / (MEASURED_STEPS - _FEW_STEPS)
    if step_s <= 0:
        raise MixkitError(
            f"The trainer took {seconds[0]:.2f} s for {MEASURED_STEPS} steps and {seconds[1]:.2f} s for "
            f"{_FEW_STEPS}, so its start-up hides the time a step.",
            Message("Give ", Setting("step_ms"), "."),
        )
    return Pace(step_s, max(0.0, seconds[1] - _FEW_STEPS * step_s))
