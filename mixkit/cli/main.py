"""The `mixkit` program: its commands and its exit status."""

import atexit
import gc
import importlib
import os
import sys
from typing import Any

import click

from mixkit.cli.flags import inert, spelled
from mixkit.cli.status import COULD_NOT_RUN, GATE_FAILED, INTERRUPTED
from mixkit.errors import GateFailed, MixkitError
from mixkit.malloc import tune_malloc
from mixkit.units import printable
from mixkit.urls import redacted

COMMANDS = (
    "demo", "init", "inspect", "estimate", "build-arm", "verify", "export", "search", "fit",
    "tradeoff", "anchors", "compare", "plan", "report", "clean",
)  # fmt: skip


class Program(click.Group):
    """Lists the commands in the order of their use, and turns errors into an exit status."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (MixkitError, OSError) as error:
            text = error.message if isinstance(error, MixkitError) else str(error)
            text = spelled(text, self.commands.get(ctx.invoked_subcommand or ""))
            click.echo(inert(f"error: {printable(redacted(text), keep_lines=True)}"), err=True)
            ctx.exit(GATE_FAILED if isinstance(error, GateFailed) else COULD_NOT_RUN)
        except KeyboardInterrupt:
            click.echo("Interrupted. Run the same command to go on from here.", err=True)
            ctx.close()
            sys.stdout.flush()
            os._exit(INTERRUPTED)  # a normal exit would wait for threads that are deep in a large file


@click.group(cls=Program, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="mixkit")
def program() -> None:
    """Choose a pretraining mix for your tasks, write it as your trainer reads it, and check it.

    A domain is one named corpus, a mix is a share for each domain, an arm is a mix written as files, and
    the gate is the check of an arm before training.

    \b
    Example:
      mixkit init corpora/ --for nanochat
      mixkit estimate --task humaneval --target-bytes 20GB
      mixkit build-arm --recommendation mixkit-estimate.json
      mixkit export arms/arm
    """


for _name in COMMANDS:
    program.add_command(importlib.import_module(f"mixkit.cli.{_name.replace('-', '_')}").command, _name)


def _tune_process() -> None:
    """Set up memory management for a process that is mixkit's alone. The library never does this."""
    # Imports and file lists make many objects and few cycles: collecting them costs 0.4 s a command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    tune_malloc()


def main() -> None:
    _tune_process()
    try:
        program(prog_name="mixkit")
    except Exception:  # a bug must not exit with 1, which says that the gate found errors
        sys.excepthook(*sys.exc_info())
        sys.exit(COULD_NOT_RUN)
