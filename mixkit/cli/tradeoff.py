"""Parse the flags of `mixkit tradeoff`, and show the front."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from mixkit.cli import options
from mixkit.cli.tasks import run_bounds_options, task_options, with_search, with_tasks

if TYPE_CHECKING:
    from mixkit.api.tradeoff import Tradeoff
    from mixkit.config import Project
    from mixkit.runtime import Runtime

_DOMAINS_SHOWN = 8


@click.command("tradeoff")
@options.pairs_option(
    "--group", "groups", metavar="NAME=TASKS", help="One of two groups of tasks or domains, comma-separated."
)
@click.option(
    "--at", default=0.5, show_default=True, help="The first group's weight in the mix that is written."
)
@click.option(
    "--runs",
    multiple=True,
    type=click.Path(),
    help="Fit to a search's log, or RATIOS.csv then METRICS.csv.  [default: the estimate]",
)
@options.corpus_option
@task_options("The files of a task that a group names.")
@run_bounds_options
@options.trainer_options
@options.eval_option
@options.seed_option
@options.out_option("mixkit-tradeoff.json")
@options.json_option
@options.with_project
@options.with_runtime
def command(
    project: Project,
    runtime: Runtime,
    groups: dict[str, str],
    at: float,
    runs: tuple[str, ...],
    tasks: dict[str, str | None],
    evals: tuple[str, ...],
    out: str,
    as_json: bool,
    **flags: Any,
) -> None:
    """Show what one group of tasks loses as another gains.

    \b
    Example:
      mixkit tradeoff --group code=humaneval --group prose=books,web --at 0.3
    """
    from mixkit.api.tradeoff import trade_off
    from mixkit.cli import hints, terminal

    project = with_search(with_tasks(project, tasks, flags), flags)
    named = {
        name: [each.strip() for each in typed.split(",") if each.strip()] for name, typed in groups.items()
    }
    result = trade_off(project, named, out, at=at, runs=runs, evals=evals, runtime=runtime)
    if as_json:
        terminal.print_json(result)
    else:
        _show(result)
        terminal.say(f"Wrote {out}, with the marked mix. For another, give --at any weight from 0 to 1.")
    if project.domains:
        hints.suggest_build(project, "build it", f"--recommendation={out}")
    else:
        terminal.say("To build it, give that file to build-arm, with a --corpus for each domain.", err=True)


def _show(result: Tradeoff) -> None:
    from mixkit.cli.terminal import say, table
    from mixkit.units import count

    largest = {name: max(point.ratio[name] for point in result.points) for name in result.ratio}
    names = sorted(largest, key=lambda name: -largest[name])[:_DOMAINS_SHOWN]
    table(
        ["", f"weight of {next(iter(result.groups))}", *(f"{name} gains" for name in result.groups), *names],
        (
            [
                "*" * (point.weight == result.at),
                f"{point.weight:g}",
                *(f"{result.uniform[name] - loss:+.4f}" for name, loss in point.losses.items()),
                *(f"{point.ratio[name]:.1%}" for name in names),
            ]
            for point in result.points
        ),
        title="Each group's gain over the uniform mix, and the largest shares",
    )
    source = count(result.runs, "run") if result.runs else "the estimate"
    say(f"These figures are modelled from {source}, not measured.")
