"""`mixkit compare`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from mixkit.cli.options import json_option, with_project, with_runtime
from mixkit.cli.plan import control_option

if TYPE_CHECKING:
    from mixkit.compare.comparison import Blend, Comparison, Difference, Standing
    from mixkit.config import Project
    from mixkit.runtime import Runtime

_ARMS_A_TABLE = 4


@click.command("compare")
@click.argument("arms", metavar="[ARM]...", nargs=-1, type=click.Path())
@click.option(
    "--measured",
    type=click.Path(dir_okay=False),
    help="Your models' held-out BPB: CSV or JSON with arm, domain and bpb.",
)
@click.option(
    "--proxy",
    type=click.Choice(["counter", "transformer"]),
    help="Train this proxy on each arm; counter is an n-gram model.",
)
@click.option("--proxy-steps", type=int, metavar="N", help="Steps in each run.  [default: 2000]")
@control_option
@json_option
@with_project
@with_runtime
def command(
    project: Project,
    runtime: Runtime,
    arms: tuple[str, ...],
    measured: str | None,
    proxy: str | None,
    proxy_steps: int | None,
    control: str | None,
    as_json: bool,
) -> None:
    """Compare arms, and the models trained on them.

    It shows the shares and n-gram baselines of each ARM (default: every built arm). With --measured, it sets
    each model against those baselines and against the control.

    \b
    Example:
      mixkit compare --measured bpb.csv
    """
    from mixkit.api.compare import compare_arms
    from mixkit.cli import terminal
    from mixkit.config import override

    if proxy_steps is not None and not proxy:
        raise click.UsageError("--proxy-steps needs --proxy.")
    project = override(project, search=override(project.search, proxy_steps=proxy_steps))
    comparison = compare_arms(project, arms, measured=measured, proxy=proxy, control=control, runtime=runtime)
    if as_json:
        terminal.print_json(comparison)
        return
    _show_baselines(comparison)
    if measured or proxy:
        _show_models(comparison)
    for note in comparison.notes:
        terminal.say(note, color="yellow")
    if measured:
        terminal.next_step("look for a better mix", "mixkit", "search", *terminal.repeated("config"))
    else:
        flags = (*terminal.repeated("config", "control"), "--steps=5000", "--step-ms=1000")
        terminal.next_step(
            "plan the runs, with your own steps and time a step", "mixkit", "plan", *arms, *flags
        )


def _show_baselines(comparison: Comparison) -> None:
    from mixkit.cli.terminal import table
    from mixkit.units import format_size

    def baselines(blend: Blend | None) -> list[str]:
        return [f"{blend.ladder.unigram:.3f}", f"{blend.ladder.counter:.3f}"] if blend else ["-", "-"]

    top, arms = f"{comparison.order}-gram", comparison.arms
    for start in range(0, len(arms), _ARMS_A_TABLE):
        names = list(arms)[start : start + _ARMS_A_TABLE]
        rows = [
            [f"{domain} (not text)" if domain in comparison.not_text else domain, f"{ladder.counter:.3f}"]
            + [f"{arms[name].shares[domain]:.2%}" if domain in arms[name].shares else "-" for name in names]
            for domain, ladder in comparison.ladders.items()
        ]
        rows.append(["(size)", "", *(format_size(arms[name].text_bytes) for name in names)])
        table(["domain", f"{top} BPB", *names], rows, title="Shares of text bytes")
    table(
        ["arm", "role", "unigram", top, "unigram, text only", f"{top}, text only"],
        [
            [name, arm.role, *baselines(arm.all_domains), *baselines(arm.text_domains)]
            for name, arm in arms.items()
        ],
        title="Each arm's n-gram baselines in bits per byte (BPB), weighted by its shares",
        align="ll",
    )


def _show_models(comparison: Comparison) -> None:
    from mixkit.cli.terminal import say, table

    top = f"{comparison.order}-gram"

    def row(label: str, standing: Standing, difference: Difference | None = None) -> list[str]:
        beats = top if standing.beats == "counter" else standing.beats
        cells = [label, f"{standing.bpb:.3f}", f"{standing.ladder.counter:.3f}", beats]
        if difference is None:
            return cells
        noise = "" if difference.noise is None else f" ±{difference.noise:.3f}"
        return [*cells, f"{difference.bpb:+.3f}{noise}", difference.outcome]

    for name, arm in comparison.arms.items():
        rows = [row(domain, each, arm.against_control.get(domain)) for domain, each in arm.standings.items()]
        for label, blend in (("(weighted mean)", arm.all_domains), ("(mean, text only)", arm.text_domains)):
            if blend and blend.standing:
                rows.append(row(label, blend.standing))
        if rows:
            versus = ["vs control", ""] if arm.against_control else []
            table(
                ["domain", "BPB", top, "beats", *versus], rows, title=f"{name} ({arm.role})", align="lrrlrl"
            )
    for name, arm in comparison.arms.items():
        if arm.verdict:
            outcomes: dict[str, list[str]] = {}
            for domain, difference in arm.against_control.items():
                outcomes.setdefault(difference.outcome, []).append(domain)
            clauses = (f"{outcome} on {', '.join(outcomes[outcome])}" for outcome in sorted(outcomes))
            say(f"{name} against {comparison.control}: {'; '.join(clauses)}.")
