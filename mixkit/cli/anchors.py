"""`mixkit anchors`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from mixkit.cli.options import (
    corpus_option,
    json_option,
    pairs_option,
    seed_option,
    trainer_options,
    with_project,
    with_runtime,
)

if TYPE_CHECKING:
    from mixkit.config import Project
    from mixkit.runtime import Runtime


@click.command("anchors")
@corpus_option
@trainer_options
@click.option("--window", metavar="SIZE", help="Text in a window.  [default: 2MB]")
@click.option("--windows", type=int, metavar="N", help="Windows for each domain.  [default: 9]")
@click.option(
    "--counter",
    type=click.Choice(["kneser-ney", "backoff"]),
    help="The n-gram model's smoothing.  [default: kneser-ney]",
)
@click.option("--order", type=int, metavar="N", help="Bytes in an n-gram, from 1 to 8.  [default: 5]")
@click.option(
    "--front/--spread", default=None, help="Use one window, at each domain's start.  [default: spread]"
)
@click.option(
    "--sweep",
    is_flag=False,
    flag_value="32kB,125kB,500kB,2MB,8MB",
    metavar="[SIZES]",
    help="Also measure at these window sizes.  [alone: 32kB,125kB,500kB,2MB,8MB]",
)
@pairs_option(
    "--score-on",
    metavar="NAME[=PATH]",
    help="Also score each n-gram model on this domain, eval set or path.",
)
@click.option("--each-window", is_flag=True, help="List every window.")
@seed_option
@json_option
@with_project
@with_runtime
def command(
    project: Project,
    runtime: Runtime,
    sweep: str | None,
    score_on: dict[str, str | None],
    each_window: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Measure each domain's n-gram baselines and its price.

    An n-gram model is fitted on 75% of each window of text and scored on the rest. The anchored price is its
    bits per byte (BPB) times the unseen rate.

    \b
    Example:
      mixkit anchors --corpus code=data/code --corpus web='data/web/*.gz'
    """
    from mixkit.api.anchors import measure_anchors
    from mixkit.cli import hints, terminal
    from mixkit.cli.anchor_tables import show
    from mixkit.config import override

    anchors = measure_anchors(
        override(project, anchors=override(project.anchors, **settings)),
        sweep=sweep.split(",") if sweep else (),
        score_on=score_on,
        runtime=runtime,
    )
    if as_json:
        terminal.print_json(anchors)
    else:
        show(anchors, each_window)
        if override(project.anchors, **settings) != project.anchors:
            terminal.note("A build measures its prices by [anchors] in mixkit.toml, not by these flags.")
        hints.suggest_build(project, "mix these domains by their prices", "--price=anchored")
