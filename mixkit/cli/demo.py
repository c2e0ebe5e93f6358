"""`mixkit demo`."""

import contextlib

import click

_STEPS = (
    ("Estimate the best mix for the tasks, with no training", "estimate"),
    ("Measure each domain", "anchors"),
    ("Build the three arms, each ending with the gate", "build-arm"),
    ("Check one again, as your CI would", "verify arms/anchored"),
    ("Test and refine the estimate with short proxy runs", "search"),
    ("Draw it all", "report"),
)


@click.command("demo")
@click.argument("folder", type=click.Path(file_okay=False), default="mixkit-demo", metavar="[DIR]")
@click.pass_context
def command(ctx: click.Context, folder: str) -> None:
    """Run each step on four small corpora, offline.

    It writes them to DIR (default: mixkit-demo) with a mixkit.toml. A second run keeps your edits.

    \b
    Example:
      mixkit demo
    """
    from mixkit.api.demo import lay_out_demo
    from mixkit.cli.terminal import next_step, say

    if lay_out_demo(folder):
        say(f"Wrote four corpora, a task and mixkit.toml to {folder}.")
    with contextlib.chdir(folder):
        for purpose, step in _STEPS:
            say()
            say(f"$ mixkit {step}  # {purpose}", color="cyan")
            if status := ctx.find_root().command.main(step.split(), "mixkit", standalone_mode=False):
                ctx.exit(status)
    next_step(f"edit {folder}/mixkit.toml, or start on your own corpora", "mixkit", "init", "DIR")
