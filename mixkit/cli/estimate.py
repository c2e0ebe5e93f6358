"""Parse the flags of `mixkit estimate`, and show the mix with the evidence for it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from mixkit.cli import options
from mixkit.cli.tasks import PROBLEM_FLAGS, run_bounds_options, task_options, with_search, with_tasks

if TYPE_CHECKING:
    from mixkit.api.estimate import EstimatedMix
    from mixkit.config import Project
    from mixkit.runtime import Runtime
    from mixkit.search.surrogates import Interval

_ROWS_SHOWN = 30
_USEFUL_SHOWN, _LEAST_USEFUL = 4, 0.02


@click.command("estimate")
@options.corpus_option
@task_options()
@run_bounds_options
@options.trainer_options
@click.option("--predict", metavar="MIXES.csv", type=click.Path(), help="Also predict these mixes' losses.")
@options.eval_option
@options.seed_option
@options.out_option("mixkit-estimate.json")
@options.json_option
@options.with_project
@options.with_runtime
def command(
    project: Project,
    runtime: Runtime,
    tasks: dict[str, str | None],
    evals: tuple[str, ...],
    predict: str | None,
    out: str,
    as_json: bool,
    **flags: Any,
) -> None:
    """Estimate the best mix for your tasks, with no training.

    An n-gram model of a sample of each domain scores the tasks' answers.

    \b
    Example:
      mixkit estimate --task humaneval --target-bytes 20GB
    """
    from mixkit.api.estimate import estimate_mixture
    from mixkit.cli import terminal

    project = with_search(with_tasks(project, tasks, flags), flags)
    result = estimate_mixture(project, out, tasks=list(tasks), evals=evals, predict=predict, runtime=runtime)
    if as_json:
        terminal.print_json(result)
    else:
        show(result)
        terminal.say(f"Wrote {out}.")
    _next_step(result, out)


def show(result: EstimatedMix) -> None:
    from mixkit.cli.terminal import say, table

    _show_shares(result)
    _show_tasks(result)
    table(
        ["gain over", "bits per byte", "90% interval"],
        ([name, *_interval(each.gain.overall)] for name, each in result.baselines.items()),
        title="The mean loss saved, on task items that did not choose the mix",
    )
    if result.predictions:
        rows = ([number, f"{each.mean:.4f}"] for number, each in enumerate(result.predictions, 1))
        table(["mix", "mean loss"], rows, title="The mixes asked for (--json has each task)", align="r")
    for name in (name for name, each in result.baselines.items() if not each.is_allowed):
        say(f"The {name} mix would read some domain more than {result.scale.max_epochs:g} times.")
    if result.within_noise:
        say(f"Any gain over the {_closest(result)} mix is within the noise.", color="yellow")
    say("These figures are modelled, not measured: they rank mixes well, but real gains differ in size.")


def _show_shares(result: EstimatedMix) -> None:
    from mixkit.cli.terminal import table

    names, epochs = sorted(result.ratio, key=lambda name: -result.ratio[name]), result.scale.epochs
    rows = (
        [
            name,
            _percent(share.mean),
            f"{_percent(share.low)} to {_percent(share.high)}",
            result.at_bounds.get(name, ""),
            *([f"{epochs[name]:.2f}"] if epochs else []),
            *(_percent(each.ratio[name]) for each in result.baselines.values()),
        ]
        for name, share in ((name, result.intervals[name]) for name in names[:_ROWS_SHOWN])
    )
    title = "The best mix" + _first_of(len(names), "largest shares")
    headers = ["domain", "share", "90% interval", "held by", *["epochs"] * bool(epochs), *result.baselines]
    table(headers, rows, title=title, align="lrrl")


def _show_tasks(result: EstimatedMix) -> None:
    from mixkit.cli.terminal import table

    def most_useful(task: str) -> str:
        ranked = sorted(result.usefulness[task].items(), key=lambda item: -item[1])[:_USEFUL_SHOWN]
        least = min(_LEAST_USEFUL, ranked[0][1])
        return ", ".join(f"{name} {_percent(part, 0)}" for name, part in ranked if part >= least)

    gains = result.baselines["uniform"].gain.tasks
    tasks = sorted(gains, key=lambda task: -abs(gains[task].mean))[:_ROWS_SHOWN]
    table(
        ["task", "loss", "gain over uniform", "most useful domains"],
        (
            [task, f"{result.losses.tasks[task]:.3f}", f"{gains[task].mean:+.4f}", most_useful(task)]
            for task in sorted(tasks, key=lambda task: -gains[task].mean)
        ),
        title="The tasks, in bits per byte" + _first_of(len(gains), "that change most"),
        align="lrrl",
    )


def _next_step(result: EstimatedMix, out: str) -> None:
    from mixkit.cli import terminal
    from mixkit.errors import Message, Setting

    if not result.scale.target_bytes:
        terminal.note(
            Message(
                "No run size was given, so this mix may need more of a small domain than it has. Give ",
                Setting("target_bytes"),
                " for a mix that fills your run.",
            )
        )
    same = terminal.repeated("corpus", "config", "seed", "trainer_name", "tokenizer_name")
    if result.within_noise:
        scored = (*PROBLEM_FLAGS, "target_bytes", "target_tokens", "max_epochs", "evals")
        why = f"train on the {_closest(result)} mix, or test this one with proxy runs"
        terminal.next_step(
            why, "mixkit", "search", *same, *terminal.repeated(*scored), *terminal.new_report()
        )
    else:
        build = (f"--recommendation={out}", *same, *terminal.new_place())
        terminal.next_step("build this mix", "mixkit", "build-arm", *build)


def _closest(result: EstimatedMix) -> str:
    """Name the allowed baseline that the mix is least sure to beat."""
    allowed = {name: each.gain.overall.low for name, each in result.baselines.items() if each.is_allowed}
    return min(allowed, key=allowed.__getitem__)


def _first_of(total: int, which: str) -> str:
    return f": the {_ROWS_SHOWN} {which} of {total:,} (--json has all)" if total > _ROWS_SHOWN else ""


def _percent(share: float, digits: int = 1) -> str:
    return f"{share:.{digits + (2 if 0 < share < 0.005 else 0)}%}"


def _interval(interval: Interval) -> tuple[str, str]:
    return f"{interval.mean:+.4f}", f"{interval.low:+.4f} to {interval.high:+.4f}"
