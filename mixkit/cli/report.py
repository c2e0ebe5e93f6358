"""`mixkit report`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from mixkit.cli.options import json_option, out_option, with_project, with_runtime

if TYPE_CHECKING:
    from mixkit.config import Project
    from mixkit.runtime import Runtime


@click.command("report")
@click.argument("arms", nargs=-1, type=click.Path(file_okay=False), metavar="[ARM]...")
@click.option(
    "--search", type=click.Path(dir_okay=False), help="A search's log.  [default: automix-report.jsonl]"
)
@click.option(
    "--estimate", type=click.Path(dir_okay=False), help="An estimate.  [default: mixkit-estimate.json]"
)
@click.option(
    "--tradeoff", type=click.Path(dir_okay=False), help="A trade-off.  [default: mixkit-tradeoff.json]"
)
@out_option("mixkit-report.html")
@json_option
@with_project
@with_runtime
def command(
    project: Project, runtime: Runtime, arms: tuple[str, ...], out: str, as_json: bool, **files: str | None
) -> None:
    """Write one HTML page on the mix, its gains and its checks.

    It shows each ARM (default: all that were built or verified here) and the other commands' results.

    \b
    Example:
      mixkit report --out mix.html
    """
    from mixkit.cli.terminal import next_step, print_json, say
    from mixkit.report import write_report

    page = write_report(project, out, arms=arms, runtime=runtime, **files).absolute()
    if as_json:
        print_json({"page": page})
    else:
        say(f"Wrote {out}.")
    next_step("open it", "python3", "-m", "webbrowser", page.as_uri())
