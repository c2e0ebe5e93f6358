"""`mixkit plan`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from mixkit.cli.options import json_option, with_project, with_runtime

if TYPE_CHECKING:
    from mixkit.compare.schedule import RunPlan
    from mixkit.config import Project
    from mixkit.runtime import Runtime

control_option = click.option(
    "--control", metavar="ARM", help="The arm to compare against.  [default: by role, then price]"
)


@click.command("plan")
@click.argument("arms", metavar="[ARM]...", nargs=-1, type=click.Path())
@click.option("--steps", type=int, metavar="N", required=True, help="Steps in each run.")
@click.option("--step-bytes", metavar="SIZE", help="Text that one step reads.  [default: 5120]")
@click.option("--step-ms", type=float, metavar="MS", help="Milliseconds that one step takes.")
@click.option("--measure", is_flag=True, help="Time 30 steps of the configured training command.")
@click.option("--trainer", metavar="COMMAND", help="Time this command, with {arm} and {steps} in it.")
@control_option
@json_option
@with_project
@with_runtime
def command(
    project: Project,
    runtime: Runtime,
    arms: tuple[str, ...],
    steps: int,
    step_bytes: str | None,
    step_ms: float | None,
    measure: bool,
    trainer: str | None,
    control: str | None,
    as_json: bool,
) -> None:
    """Work out the hours, epochs and order of training runs.

    It plans one run on each ARM (default: every built arm).

    \b
    Example:
      mixkit plan --steps 5000 --step-bytes 5120 --step-ms 4081
    """
    from mixkit.api.plan import plan_runs
    from mixkit.cli import terminal
    from mixkit.cli.hints import ADD_MEASURED
    from mixkit.config import override

    if (step_ms is not None) == (measure or trainer is not None):
        raise click.UsageError("Give either --step-ms, or --measure or --trainer to measure the time a step.")
    project = override(project, trainer=override(project.trainer, step_bytes=step_bytes))
    if trainer is not None:
        project = override(project, search=override(project.search, proxy="counter", trainer=trainer))
    schedule = plan_runs(project, arms, steps=steps, step_ms=step_ms, control=control, runtime=runtime)
    if as_json:
        terminal.print_json(schedule)
        return
    _show(schedule)
    compare = ("mixkit", "compare", *arms, *terminal.repeated("config"))
    terminal.next_step("train in that order, and compare", *compare, also=[ADD_MEASURED])


def _show(schedule: RunPlan) -> None:
    from mixkit.cli import terminal
    from mixkit.units import count, format_size

    runs, uses = [], []
    for order, run in enumerate(schedule.runs, 1):
        reads = (format_size(run.arm_bytes), terminal.percent(run.consumed), f"{run.drift:.1%}")
        runs.append([order, run.arm, run.role, f"{run.hours:.2f}", *reads])
        for name, use in run.domains.items():
            repeats = f"x{use.epochs:.2f}" if use.epochs > 1 else "none"
            uses.append([run.arm, name, format_size(use.read_bytes), terminal.percent(use.consumed), repeats])
    terminal.table(
        ["order", "arm", "role", "hours", "arm size", "run reads", "shares off by"], runs, align="rll"
    )
    terminal.table(["arm", "domain", "run reads", "of the domain", "repeats"], uses, align="ll")
    pace = schedule.pace
    start_up = f", after {pace.start_up_s:,.1f} s of start-up," if pace.start_up_s else ""
    terminal.say(
        f"{count(schedule.steps, 'step')} at {round(pace.step_s * 1000, 2):,g} ms{start_up} are "
        f"{format_size(schedule.run_bytes)} and {schedule.runs[0].hours:.2f} h an arm, "
        f"{schedule.hours:,.1f} h for {count(len(schedule.runs), 'arm')}."
    )
    for note in schedule.notes:
        terminal.note(note)
