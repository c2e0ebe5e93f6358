"""Parse the flags of `mixkit search`, and show its runs and its recommendation."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from mixkit.cli import options

if TYPE_CHECKING:
    from mixkit.api.search import SearchResult
    from mixkit.config import Project
    from mixkit.runtime import Runtime
    from mixkit.search.surrogates import Interval


@click.command("search")
@options.corpus_option
@options.pairs_option(
    "--task",
    "tasks",
    metavar="NAME[=PATH]",
    help="What to score: gsm8k, humaneval, bfcl, a file of prompts and answers, a domain, or a metric of "
    "your trainer.  [default: each domain's held-out text]",
)
@options.pairs_option("--weight", metavar="TASK=NUMBER", help="A task's weight in the score.  [default: 1]")
@options.pairs_option(
    "--choices", metavar="TASK=FIELDS", help="A task's choices, with commas.  [default: found]"
)
@options.pairs_option("--label", metavar="TASK=FIELD", help="Which choice is right.  [default: found]")
@click.option("--proxy-runs", metavar="N", help="The whole budget of runs.  [default: 12]")
@click.option("--proxy-steps", metavar="N", help="Steps in each run.  [default: 2000]")
@click.option("--step-bytes", metavar="SIZE", help="Text that one step reads.  [default: 5120]")
@click.option("--proxy", metavar="counter|transformer", help="What scores an arm.  [default: counter]")
@click.option("--preset", metavar="NAME", help="The transformer: tiny, small, medium or large.")
@click.option("--device", metavar="NAME", help="Where it trains: auto, cpu, cuda or mps.")
@click.option("--trainer", metavar="COMMAND", help="Your own proxy, with {arm}, {steps}, {seed} and {out}.")
@options.trainer_options
@options.pairs_option("--evaluator", metavar="TASK=COMMAND", help="What scores a task after your trainer.")
@options.pairs_option("--metric", metavar="TASK=NAME", help="Which number of the results is a task's.")
@click.option("--maximize", multiple=True, metavar="TASK", help="A task of yours where higher is better.")
@click.option("--minimize", multiple=True, metavar="TASK", help="One where lower is, if it is no known loss.")
@click.option("--time-limit", "time_limit_s", metavar="SECONDS", help="End a run that takes longer.")
@click.option("--parallel", metavar="N", help="Runs to keep going at once.  [default: 1]")
@click.option("--gpus", metavar="N", help="GPUs that each run has to itself.")
@options.bounds_options
@click.option(
    "--default-floor", metavar="PART", help="Of its uniform share, what any other keeps.  [default: 0.1]"
)
@click.option("--target-bytes", metavar="SIZE", help="Text that the full-scale run will read.")
@click.option("--max-epochs", metavar="N", help="Times that run may read a domain.  [default: 1]")
@click.option("--surrogate", metavar="transfer|quadratic", help="The model of the scores.")
@click.option("--min-improvement", metavar="PART", help="When to stop early; 0 for never.  [default: 0.001]")
@click.option(
    "--counter-prior/--no-counter-prior", default=None, help="Let the counter guide a costly proxy."
)
@click.option(
    "--earlier-runs",
    multiple=True,
    type=click.Path(),
    help="Learn from a report, or from RATIOS then METRICS.",
)
@options.eval_option
@options.seed_option
@click.option(
    "--out", type=click.Path(), default="automix-report.jsonl", show_default=True, help="The report."
)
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
    """Search for the mix that scores best, in few proxy runs.

    Run again, the same command resumes. The recommendation is written beside the report.

    \b
    Example:
      mixkit search --corpus code=code/ --corpus web=web/ \\
          --task humaneval --proxy-runs 12
    """
    from mixkit.api.search import search_mixture
    from mixkit.cli import terminal

    project = _with_flags(project, tasks, flags)
    result = search_mixture(project, out, tasks=list(tasks), evals=evals, runtime=runtime)
    if as_json:
        terminal.print_json(result.recommendation)
    else:
        show(result)
    build = [f"--recommendation={result.recommendation_path}"]
    if target := project.search.target_bytes:
        build += [f"--run-bytes={target}", f"--max-epochs={project.search.max_epochs:g}"]
    build += terminal.repeated("corpus", "config", "seed", "trainer_name", "tokenizer_name")
    terminal.next_step("build this mix", "mixkit", "build-arm", *build, *terminal.new_place())


def _with_flags(project: Project, paths: dict[str, str | None], flags: dict[str, Any]) -> Project:
    from dataclasses import replace

    from mixkit.config import Task, override
    from mixkit.errors import MixkitError, suggest

    tasks = project.tasks | {
        name: override(project.tasks.get(name, Task()), path=path) for name, path in paths.items()
    }
    if both := set(flags["maximize"]) & set(flags["minimize"]):
        raise MixkitError(f"{min(both)!r} is also to be maximised.", "Keep one.", setting="minimize")
    flags["maximize"] = dict.fromkeys(flags["maximize"], True)
    flags["minimize"] = dict.fromkeys(flags["minimize"], False)
    flags["choices"] = {name: typed.split(",") for name, typed in flags["choices"].items()}
    keys = {"evaluator": "command"} | {key: key for key in ("weight", "metric", "choices", "label")}
    keys |= dict.fromkeys(("maximize", "minimize"), "higher_is_better")
    for flag, key in keys.items():
        for name, value in flags.pop(flag).items():
            if name not in (scored := paths or tasks):
                raise MixkitError(f"no --task is named {name!r}.", suggest(name, scored), setting=flag)
            tasks[name] = override(tasks[name], **{key: value})
    trainer = override(project.trainer, step_bytes=flags.pop("step_bytes"))
    search = project.search
    if flags["proxy"] or flags["trainer"]:
        search = replace(search, proxy="counter", trainer=None)
    bounds = options.take_bounds(project, flags)
    return replace(project, tasks=tasks, trainer=trainer, search=override(search, **flags, **bounds))


def show(result: SearchResult) -> None:
    from mixkit.cli.terminal import say, table

    best, lift = result.recommendation, result.recommendation.predicted_lift
    table(
        ["run", "source", "status", "score", "predicted", "expected gain"],
        (
            [row.run, row.source, row.status, *map(_figure, (row.score, row.predicted)),
             _figure(row.expected_improvement, 2)]
            for row in result.rows
        ),
        align="rll",
    )  # fmt: skip
    table(
        ["domain", "share", "uniform", "effect of 10% more", "90% interval"],
        (
            [name, f"{share:.1%}", f"{best.baseline[name]:.1%}", *_interval(best.effects[name])]
            for name, share in best.ratio.items()
        ),
        title=f"Recommended mix, as measured by run {best.run} (a lower score is better)",
    )
    rows = [[name, _figure(best.metrics[name]), *_interval(gain)] for name, gain in lift.tasks.items()]
    rows.append(["score", _figure(best.score), *_interval(lift.overall)])
    table(["task", "measured", "lift over uniform", "90% interval"], rows)
    say(best.verdict, color="yellow" if lift.within_noise else "green")
    say(best.scale.assumption)
    if best.scale.repeats:
        each = ", ".join(f"{name} {times:,.2f} times" for name, times in best.scale.repeats.items())
        say(f"That run repeated text: it read {each}.")
    say(f"Stopped because {best.stopped_because}.")
    if best.improvement_correlation is not None:
        say(f"Expected and measured improvement correlate at {best.improvement_correlation:.2f}.")
    say(f"Wrote {result.report_path} and {result.recommendation_path}.")


def _figure(value: float | None, digits: int = 5) -> str:
    return "" if value is None else f"{value:#.{digits}g}"


def _interval(interval: Interval) -> tuple[str, str]:
    return f"{interval.mean:+.3g}", f"{interval.low:+.3g} to {interval.high:+.3g}"
