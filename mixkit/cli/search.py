"""Parse the flags of `mixkit search`, and show its runs and its recommendation."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from mixkit.cli import options
from mixkit.cli.tasks import (
    earlier_options,
    run_bounds_options,
    take_earlier,
    task_options,
    with_search,
    with_tasks,
)

if TYPE_CHECKING:
    from mixkit.api.search import SearchResult
    from mixkit.config import Project
    from mixkit.runtime import Runtime

_ENOUGH_RUNS = 12


@click.command("search")
@options.corpus_option
@task_options(
    "A task to optimise: gsm8k, humaneval, bfcl, a benchmark's files, a domain or your trainer's metric.  "
    "[default: as configured, or every domain]"
)
@click.option("--method", metavar="bayesian|doremi", help="The search method.  [default: bayesian]")
@click.option("--doremi-step", metavar="NUMBER", help="DoReMi's step size.  [default: 1]")
@click.option("--proxy-runs", metavar="N", help="The most runs in all.  [default: 12]")
@click.option("--proxy-steps", metavar="N", help="Steps in each run.  [default: 2000]")
@click.option(
    "--confirm-at",
    multiple=True,
    metavar="STEPS[:PRESET]",
    help="Also run the result and the baseline at this larger size.",
)
@click.option("--step-bytes", metavar="SIZE", help="Text that one step reads.  [default: 5120]")
@click.option(
    "--proxy",
    metavar="counter|transformer",
    help="The proxy; counter is an n-gram model.  [default: counter]",
)
@click.option("--preset", metavar="tiny|small|medium|large", help="The transformer's size.  [default: tiny]")
@click.option("--device", metavar="auto|cpu|cuda|mps", help="The transformer's device.  [default: auto]")
@click.option(
    "--trainer",
    metavar="COMMAND",
    help="Your training command as the proxy, with {arm}, {steps}, {seed} and {out}.",
)
@options.trainer_options
@options.pairs_option(
    "--evaluator", metavar="TASK=COMMAND", help="A command that scores a task after training."
)
@options.pairs_option("--metric", metavar="TASK=NAME", help="A task's metric in the results.")
@click.option("--maximize", multiple=True, metavar="TASK", help="A task where higher is better.")
@click.option("--minimize", multiple=True, metavar="TASK", help="A task where lower is better.")
@click.option("--time-limit", "time_limit_s", metavar="SECONDS", help="End a run that takes longer.")
@click.option("--parallel", metavar="N", help="Runs at a time.  [default: 1]")
@click.option("--gpus", metavar="N", help="GPUs reserved for each run.  [default: 0]")
@run_bounds_options
@click.option(
    "--simulate-repeats/--no-simulate-repeats",
    default=None,
    help="Give neural proxies your run's epochs of each domain.  [default: on]",
)
@options.surrogate_option
@click.option(
    "--min-improvement",
    metavar="FRACTION",
    help="Stop when expected improvement is below this part of the scores' spread.  [default: 0.001]",
)
@click.option(
    "--counter-prior/--no-counter-prior", default=None, help="Start from the estimate.  [default: on]"
)
@earlier_options
@options.eval_option
@options.seed_option
@options.out_option("automix-report.jsonl", "The log of runs.")
@options.json_option
@options.with_project
@options.with_runtime
def command(
    project: Project,
    runtime: Runtime,
    tasks: dict[str, str | None],
    evals: tuple[str, ...],
    out: str,
    as_json: bool,
    **flags: Any,
) -> None:
    """Refine the mix with a few small proxy training runs.

    The same command resumes a search. Its recommendation is written beside its log.

    \b
    Example:
      mixkit search --task humaneval --target-bytes 20GB --proxy-runs 12
    """
    from mixkit.api.search import search_mixture
    from mixkit.cli import terminal
    from mixkit.cli.search_tables import show

    project = _with_flags(project, tasks, flags)
    result = search_mixture(project, out, tasks=list(tasks), evals=evals, runtime=runtime)
    if as_json:
        terminal.print_json(result.recommendation)
    else:
        show(result)
    _next_steps(project, result)


def _next_steps(project: Project, result: SearchResult) -> None:
    """Suggest building the mix only where it was shown to be better."""
    from mixkit.cli import hints, terminal
    from mixkit.search.confirmation import FULL_BUDGET, MOST_CONFIRMING_RUNS

    settings, best = project.search, result.recommendation
    is_shown = (
        best.full_scale.sizes[-1].lift.low > 0 if best.full_scale else not best.predicted_lift.within_noise
    )
    is_only_mix = best.runs == 1 and (settings.proxy_runs > 1 or len(best.at_bounds) == len(best.ratio))
    if is_shown or is_only_mix:
        hints.suggest_build(project, "build this mix", f"--recommendation={result.recommendation_path}")
        return
    flags = [str(option.name) for option in click.get_current_context().command.params]
    same = terminal.repeated(*(name for name in flags if name not in ("proxy_runs", "as_json")))
    if settings.method == "bayesian":
        more = max(2 * best.runs, _ENOUGH_RUNS)
    else:  # a given mix is only repeated, and no budget repeats it further than this
        more = FULL_BUDGET if len(best.mixes["recommended"].runs) < MOST_CONFIRMING_RUNS else 0
    if can_go_on := more > best.runs:
        terminal.next_step("measure with more runs", "mixkit", "search", *same, f"--proxy-runs={more}")
    if settings.floor or settings.cap or settings.pin:
        shares = [f"--share={name}={share:.9g}" for name, share in best.baseline.items()]
    else:
        shares = [f"--price={'unimax' if best.scale.target_bytes else 'uniform'}"]
    if best.scale.target_bytes:
        shares += [f"--run-bytes={best.scale.target_bytes}", f"--max-epochs={settings.max_epochs:g}"]
    hints.suggest_build(
        project, "or " * can_go_on + "build the baseline", *shares, *terminal.repeated("evals")
    )


def _with_flags(project: Project, paths: dict[str, str | None], flags: dict[str, Any]) -> Project:
    from dataclasses import replace

    from mixkit.config import override
    from mixkit.errors import MixkitError

    if both := set(flags["maximize"]) & set(flags["minimize"]):
        raise MixkitError(f"{min(both)!r} is also to be maximised.", "Keep one.", setting="minimize")
    flags["maximize"] = dict.fromkeys(flags["maximize"], True)
    flags["minimize"] = dict.fromkeys(flags["minimize"], False)
    directions = dict.fromkeys(("maximize", "minimize"), "higher_is_better")
    project = with_tasks(project, paths, flags, evaluator="command", metric="metric", **directions)
    trainer = override(project.trainer, step_bytes=flags.pop("step_bytes"))
    search = project.search
    if flags["proxy"] or flags["trainer"]:
        search = replace(search, proxy="counter", trainer=None)
    earlier = take_earlier(flags)
    flags["confirm_at"] = [size for typed in flags["confirm_at"] for size in typed.split(",")]
    return with_search(replace(project, trainer=trainer, search=search), flags | earlier)
