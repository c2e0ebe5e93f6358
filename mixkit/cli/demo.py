"""`mixkit demo`."""

import contextlib
import shutil
from pathlib import Path

import click

from mixkit.cli.status import COULD_NOT_RUN, GATE_FAILED

_ARM, _TASK = "arms/main", "tasks/functions.jsonl"
_BUILD = "build-arm main --recommendation=mixkit-estimate.json --for=nanochat"
_ANNEAL = "build-arm anneal --after=main --share=python=0.7 --share=science=0.3 --size=2MB --max-epochs=4"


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
    from mixkit.cli.terminal import say

    if lay_out_demo(folder):
        say(f"Wrote four corpora, a task and mixkit.toml to {folder}. The steps below run there.")
    with contextlib.chdir(folder):
        _step(ctx, "1. Look at the corpora and the task", "inspect")
        _step(ctx, "2. Estimate the best mix for the tasks, with no training", "estimate")
        _step(ctx, "3. Write that mix as nanochat reads it: an arm, which the gate then checks", _BUILD)
        _step(ctx, "4. Get nanochat's settings for it", f"export {_ARM}")
        planted = Path(shutil.copy(_TASK, _ARM))
        try:
            purpose = "5. See the gate catch eval data among the shards"
            _step(ctx, purpose, f"verify {_ARM}", f"cp {_TASK} {_ARM}", GATE_FAILED)
        finally:
            planted.unlink()
        say(f"$ rm {planted}", color="cyan")
        _step(ctx, "6. Add an annealing stage with more code", f"{_ANNEAL} --for=nanochat")
        _step(ctx, "7. Test and refine the mix with a few proxy runs", "search")
        _step(ctx, "8. Put it all on one page", "report")
    say()
    say(
        f"Open {folder}/mixkit-report.html. To start on your own corpora, give their folder to `mixkit init`."
    )


def _step(ctx: click.Context, purpose: str, line: str, before: str = "", expected: int = 0) -> None:
    """Show a command and run it. End the demo unless it has the `expected` exit status."""
    from mixkit.cli.terminal import NO_HINTS, say

    say()
    for shown in filter(None, (f"# {purpose}", before and f"$ {before}", f"$ mixkit {line}")):
        say(shown, color="cyan", wrap=False)
    status = ctx.find_root().command.main(line.split(), "mixkit", standalone_mode=False, obj=NO_HINTS) or 0
    if status != expected:
        ctx.exit(status or COULD_NOT_RUN)
