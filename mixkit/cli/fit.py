"""Parse the flags of `mixkit fit`, and show what the surrogate learned."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from mixkit.cli import options
from mixkit.cli.tasks import (
    PROBLEM_FLAGS,
    earlier_options,
    run_bounds_options,
    take_earlier,
    task_options,
    with_search,
    with_tasks,
)

if TYPE_CHECKING:
    from mixkit.api.fit import Fit
    from mixkit.config import Project
    from mixkit.runtime import Runtime
    from mixkit.search.surrogates import Interval

_TASKS_SHOWN = 20
_FEW = 3
_BOUNDS = ("floor", "cap", "pin", "default_floor", "target_bytes", "target_tokens", "max_epochs")


@click.command("fit")
@click.argument("ratios", metavar="RATIOS.csv", type=click.Path())
@click.argument("metrics", metavar="[METRICS.csv]", type=click.Path(), required=False)
@click.option(
    "--metric",
    "choose",
    multiple=True,
    metavar="NAME",
    help="A metric to optimise; * matches any text.  [default: all losses]",
)
@click.option("--maximize", multiple=True, metavar="NAME", help="A metric where higher is better.")
@click.option("--minimize", multiple=True, metavar="NAME", help="A metric where lower is better.")
@click.option("--predict", metavar="MIXES.csv", type=click.Path(), help="Also predict these mixes' scores.")
@click.option("--next", "next_mixes", metavar="N", default=0, help="Propose N mixes to run next.")
@click.option("--validate/--no-validate", default=None, help="Cross-validate.  [default: unless --predict]")
@click.option(
    "--size-column",
    metavar="NAME",
    help="The column with each run's parameters or tokens.  [default: detected]",
)
@click.option("--target-size", metavar="SIZE", help="Extrapolate the gain to this many parameters or tokens.")
@options.corpus_option
@task_options("The text that a metric was measured on: a benchmark or a domain.", "METRIC")
@click.option(
    "--from-text/--no-from-text",
    default=None,
    help="Start from the estimate.  [default: with --corpus or --task]",
)
@earlier_options
@run_bounds_options
@options.trainer_options
@options.surrogate_option
@options.seed_option
@options.json_option
@options.with_project
@options.with_runtime
def command(
    project: Project,
    runtime: Runtime,
    tasks: dict[str, str | None],
    ratios: str,
    metrics: str | None,
    surrogate: str | None,
    validate: bool | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Recommend a mix from training runs that you already have.

    Give tables of shares and metrics, as RegMix and Olmix write them, or a search's log.

    \b
    Example:
      mixkit fit ratios.csv metrics.csv --metric 'mmlu_*' --next 4
    """
    from mixkit.api.fit import fit_runs
    from mixkit.cli import terminal

    project = with_tasks(project, tasks, flags)
    search = {name: flags.pop(name) for name in _BOUNDS}
    project = with_search(project, search | take_earlier(flags) | {"surrogate": surrogate})
    validate = flags["predict"] is None if validate is None else validate
    flags["target_size"] = _size(flags["target_size"]) if flags["target_size"] else None
    if flags["from_text"] is None:
        flags["from_text"] = bool(tasks or click.get_current_context().params["corpus"])
    fit = fit_runs(project, ratios, metrics, validate=validate, runtime=runtime, **flags)
    for note in fit.notes:
        terminal.note(note)
    if as_json:
        terminal.print_json(fit)
    else:
        _show(fit)
    earlier = [f"--earlier-runs={path}" for path in (ratios, metrics) if path]
    same = terminal.repeated(
        "corpus",
        "config",
        "seed",
        "surrogate",
        "trainer_name",
        "tokenizer_name",
        *dict.fromkeys((*PROBLEM_FLAGS, *_BOUNDS)),
    )
    if project.domains:
        why = "search on from these runs"
        terminal.next_step(why, "mixkit", "search", *earlier, *same, *terminal.new_report())
    else:
        terminal.say("To search on from these runs, add a --corpus NAME=PATH for each domain.", err=True)


def _size(typed: str) -> float:
    from mixkit.errors import MixkitError
    from mixkit.search.tables.sizes import typed_size

    if not (size := typed_size(typed)) > 0:
        raise MixkitError(f"{typed!r} is no size.", "Write it like 60M or 1e9.", setting="target_size")
    return size


def _show(fit: Fit) -> None:
    from mixkit.cli import full_scale
    from mixkit.cli.terminal import say, table
    from mixkit.units import count

    say(f"{count(fit.runs, 'run')}, {count(len(fit.ratio), 'domain')}, {count(len(fit.weights), 'metric')}.")
    if accuracy := fit.accuracy:
        say(
            f"On {count(accuracy.held_out_runs, 'held-out run')}: rank correlation "
            f"{_rank(accuracy.rank_correlation)}, error {accuracy.error:.2g} against a spread of "
            f"{accuracy.spread:.2g}, and {accuracy.coverage:.0%} inside their 90% intervals."
        )
    say()
    _show_tasks(fit)
    table(
        ["domain", "recommended", "tried", "effect of 10% more"],
        (
            [name, f"{share:.1%}", "{:.0%} to {:.0%}".format(*fit.tried[name]), _margin(fit.effects[name])]
            for name, share in sorted(fit.ratio.items(), key=lambda item: -item[1])
        ),
    )
    lift = fit.predicted_lift.overall
    say(
        f"The recommended mix is predicted to score {fit.predicted.mean:.5g} (sd {fit.predicted.sd:.2g}); "
        f"the best run scored {fit.best_run_score:.5g}. Its gain over the uniform mix is {_margin(lift)}"
        f"{'' if lift.low > 0 else ', which is within the noise'}. Confirm it with a run of its own."
    )
    if fit.full_scale:
        say()
        full_scale.show(fit.full_scale, "modelled", "{:.3g}".format)
    if fit.next_mixes:
        say()
        table(
            ["next", "predicted", "expected improvement", "shares"],
            (
                [number, f"{mix.predicted:.5g}", f"{mix.expected_improvement:.2g}", _shares(mix.ratio)]
                for number, mix in enumerate(fit.next_mixes, 1)
            ),
            align="rrrl",
        )
    if fit.predictions:
        say()
        rows = ([row, f"{each.mean:.5g}", f"{each.sd:.2g}"] for row, each in enumerate(fit.predictions, 1))
        table(["mix", "predicted", "sd"], rows, align="r")


def _show_tasks(fit: Fit) -> None:
    """List each metric with the domains that clearly lower it. Of many, those that a domain helps most."""
    from mixkit.cli.terminal import table

    def helpful(effects: dict[str, Interval]) -> str:
        clear = sorted((effect.mean, name) for name, effect in effects.items() if effect.high < 0)
        return ", ".join(f"{name} ({mean:.2g})" for mean, name in clear[:_FEW]) or "none clearly"

    strongest = {
        task: min((effect.mean, name) for name, effect in effects.items())
        for task, effects in fit.task_effects.items()
    }
    tasks = sorted(strongest, key=strongest.__getitem__)
    if len(tasks) > _TASKS_SHOWN:
        domains = [strongest[task][1] for task in tasks]
        tasks = [task for at, task in enumerate(tasks) if domains[:at].count(domains[at]) < _FEW]
    ranks = fit.accuracy.task_rank_correlations if fit.accuracy else {}
    table(
        ["metric", "rank corr.", "helped by (effect of 10% more)"],
        ([task, _rank(ranks.get(task)), helpful(fit.task_effects[task])] for task in tasks[:_TASKS_SHOWN]),
        title="A few metrics for each domain (--json has all):" if len(strongest) > _TASKS_SHOWN else "",
        align="lrl",
    )


def _rank(correlation: float | None) -> str:
    return "-" if correlation is None else f"{correlation:.2f}"


def _margin(interval: Interval) -> str:
    return f"{interval.mean:+.3g} ± {interval.high - interval.mean:.2g}"


def _shares(ratio: dict[str, float]) -> str:
    ordered = sorted(ratio.items(), key=lambda item: -item[1])
    return ", ".join(f"{name} {share:.1%}" for name, share in ordered if share >= 0.0005)
