"""Parse the flags of `mixkit estimate`, and show the mix with the evidence for it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from mixkit.cli import options
from mixkit.cli.tasks import PROBLEM_FLAGS, run_bounds_options, task_options, with_search, with_tasks

if TYPE_CHECKING:
    from mixkit.api.estimate import Baseline, EstimatedMix
    from mixkit.config import Project
    from mixkit.runtime import Runtime

_USEFUL_SHOWN, _LEAST_USEFUL = 3, 0.02


@click.command("estimate")
@options.corpus_option
@task_options()
@run_bounds_options
@click.option("--after", metavar="ARM", type=click.Path(), help="For a stage after ARM, whose epochs count.")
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
    after: str | None,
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
    result = estimate_mixture(
        project, out, tasks=list(tasks), evals=evals, after=after, predict=predict, runtime=runtime
    )
    if as_json:
        terminal.print_json(result)
    else:
        show(result)
        terminal.say(f"Wrote {out}.")
    _next_step(project, result, out)


def show(result: EstimatedMix) -> None:
    from mixkit.cli.terminal import say, table

    _show_shares(result)
    _show_tasks(result)
    if result.predictions:
        rows = ([number, f"{each.mean:.4f}"] for number, each in enumerate(result.predictions, 1))
        table(["mix", "mean BPB"], rows, title="The mixes asked for (--json has each task)", align="r")
    if len(result.ratio) == 1:
        return
    for name, each in _distinct_baselines(result).items():
        gain = each.gain.overall
        say(
            f"Mean gain over {name}: {gain.mean:+.4f} BPB (90% interval {gain.low:+.4f} to {gain.high:+.4f})."
        )
    for name in (name for name, each in result.baselines.items() if not each.is_allowed):
        say(f"The {name} mix would read some domain more than {result.scale.max_epochs:g} times.")
    if result.within_noise:
        say(f"Any gain over the {_closest(result)} mix is within the noise.", color="yellow")
    say("These figures are modelled, not measured: they rank mixes well, but real gains differ in size.")


def _distinct_baselines(result: EstimatedMix) -> dict[str, Baseline]:
    """Leave out a baseline that is the same mix as one before it, as UniMax often is."""
    distinct: dict[tuple[float, ...], str] = {}
    for name, each in result.baselines.items():
        distinct.setdefault(tuple(round(share, 6) for share in each.ratio.values()), name)
    return {name: result.baselines[name] for name in distinct.values()}


def _show_shares(result: EstimatedMix) -> None:
    from mixkit.cli.terminal import ROWS_SHOWN, first_of, percent, table
    from mixkit.units import format_size

    names, epochs = sorted(result.ratio, key=lambda name: -result.ratio[name]), result.scale.epochs
    baselines = _distinct_baselines(result)
    rows = (
        [
            name,
            percent(share.mean),
            result.at_bounds.get(name, ""),
            f"{percent(share.low)} to {percent(share.high)}",
            *([f"{epochs[name]:.2f}"] if epochs else []),
            *(percent(each.ratio[name]) for each in baselines.values()),
        ]
        for name, share in ((name, result.intervals[name]) for name in names[:ROWS_SHOWN])
    )
    run = f" for a run of {format_size(size)}" if (size := result.scale.target_bytes) else ""
    title = f"The best mix{run}, beside the baselines" + first_of(len(names), "largest shares")
    headers = [
        "domain",
        "share",
        "bound" * bool(result.at_bounds),
        "90% interval",
        *["epochs"] * bool(epochs),
    ]
    table([*headers, *baselines], rows, title=title, align="lrl")


def _show_tasks(result: EstimatedMix) -> None:
    from mixkit.cli.terminal import ROWS_SHOWN, first_of, percent, table

    def most_useful(task: str) -> str:
        ranked = sorted(result.usefulness[task].items(), key=lambda item: -item[1])[:_USEFUL_SHOWN]
        least = min(_LEAST_USEFUL, ranked[0][1])
        return ", ".join(f"{name} {percent(part, 0)}" for name, part in ranked if part >= least)

    gains = result.baselines["uniform"].gain.tasks
    tasks = sorted(gains, key=lambda task: -abs(gains[task].mean))[:ROWS_SHOWN]
    table(
        ["task", "BPB", "gain over uniform", "most useful domains"],
        (
            [task, f"{result.losses.tasks[task]:.3f}", f"{gains[task].mean:+.4f}", most_useful(task)]
            for task in sorted(tasks, key=lambda task: -gains[task].mean)
        ),
        title="The tasks under that mix, in bits per byte (BPB)" + first_of(len(gains), "that change most"),
        align="lrrl",
    )


def _next_step(project: Project, result: EstimatedMix, out: str) -> None:
    from mixkit.cli import hints, terminal
    from mixkit.errors import Message

    if len(result.ratio) == 1:
        terminal.note(hints.HOW_TO_SPLIT)
    elif not result.scale.target_bytes:
        terminal.note(Message("This mix may need more of a domain than there is. ", hints.ASK_FOR_SIZE))
    after = terminal.repeated("after")
    if result.within_noise and len(result.ratio) > 1 and not after:
        same = terminal.repeated("corpus", "config", "seed", "trainer_name", "tokenizer_name")
        same += terminal.repeated(*PROBLEM_FLAGS, "target_bytes", "target_tokens", "max_epochs", "evals")
        why = f"train on the {_closest(result)} mix, or test this one with proxy runs"
        terminal.next_step(why, "mixkit", "search", *same, *terminal.new_report())
    else:
        hints.suggest_build(project, "build this mix", f"--recommendation={out}", *after)


def _closest(result: EstimatedMix) -> str:
    """Name the allowed baseline that the mix is least sure to beat."""
    allowed = {name: each.gain.overall.low for name, each in result.baselines.items() if each.is_allowed}
    return min(allowed, key=allowed.__getitem__)
