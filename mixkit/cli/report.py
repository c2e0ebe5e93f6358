"""`mixkit report`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from mixkit.cli.options import json_option, with_project, with_runtime

if TYPE_CHECKING:
    from mixkit.config import Project
    from mixkit.runtime import Runtime


@click.command("report", short_help="Write one HTML page about the project.")
@click.argument("arms", nargs=-1, type=click.Path(file_okay=False), metavar="[ARM]...")
@click.option("--search", type=click.Path(dir_okay=False), help="A search's report.  [default: the one here]")
@click.option("--estimate", type=click.Path(dir_okay=False), help="An estimate.  [default: the one here]")
@click.option("--tradeoff", type=click.Path(dir_okay=False), help="A trade-off.  [default: the one here]")
@click.option("--out", type=click.Path(dir_okay=False), default="mixkit-report.html", show_default=True)
@json_option
@with_project
@with_runtime
def command(
    project: Project, runtime: Runtime, arms: tuple[str, ...], out: str, as_json: bool, **files: str | None
) -> None:
    """Write one self-contained HTML page about the mix: its gains, its costs and the evidence.

    It shows the search, the estimate, the trade-off, the arms, the overlap that `inspect` found and the
    anchors, as far as they exist. Without ARM, it shows every arm that was built or verified from this
    folder.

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
