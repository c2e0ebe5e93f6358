"""Drawing on the terminal. Results go to standard output; progress and notes to standard error.

Everything drawn here is plain text: names and quoted documents never act as markup or escape codes.
"""

from __future__ import annotations

import itertools
import os
import shlex
import shutil
import sys
import textwrap
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from mixkit.cli.flags import inert, spelled
from mixkit.cli.options import DOMAIN_FLAGS
from mixkit.errors import Message
from mixkit.runtime import Reporter
from mixkit.stored import to_builtins, to_json
from mixkit.units import printable
from mixkit.urls import redacted

if TYPE_CHECKING:
    from rich.progress import Progress

_PIPE_WIDTH = 10_000  # a pipe gets whole lines, for grep
_PIPE_PROGRESS_S = 10.0


def say(text: str = "", *, color: str | None = None, err: bool = False, wrap: bool = True) -> None:
    """One paragraph, wrapped at words on a terminal, under its own indent. A command must not be wrapped."""
    text = printable(spelled(text))
    if wrap and (sys.stderr if err else sys.stdout).isatty():
        text = textwrap.fill(
            text,
            shutil.get_terminal_size().columns,
            subsequent_indent=" " * (len(text) - len(text.lstrip())),
            break_long_words=False,
            break_on_hyphens=False,
        )
    click.secho(inert(text), fg=color, err=err)


def note(text: str) -> None:
    say(Message("note: ", text), color="yellow", err=True)


def next_step(why: str, *command: object) -> None:
    """End a command by naming the next one, quoted so that it can be pasted."""
    click.secho(printable(f"Next, {why}: {shell_line(*command)}"), dim=True, err=True)


def shell_line(*command: object) -> str:
    """Quote a command so that a shell reads the same words, whatever the names in it hold."""
    return " ".join(
        inert(shlex.quote(str(word)), "''[") if str(word).isprintable() else _escaped(str(word))
        for word in command
    )


def _escaped(word: str) -> str:
    """Quote a word that has control characters, in the form that bash and zsh read."""
    return (
        "$'"
        + "".join(chr(byte) if bytes([byte]).isalnum() else rf"\x{byte:02x}" for byte in os.fsencode(word))
        + "'"
    )


def repeated(*names: str) -> list[str]:
    """The flags with these parameter names as the user gave them, for the next step to use too."""
    ctx, flags = click.get_current_context(), []
    names += (*DOMAIN_FLAGS, "store") if "corpus" in names else ()
    for option in ctx.command.params:
        if option.name in names and (value := ctx.params.get(option.name)) is not None:
            if isinstance(value, bool):
                flags += option.opts[:1] if value else option.secondary_opts[:1]
                continue
            if isinstance(value, dict):
                value = tuple(f"{name}={item}" if item else name for name, item in value.items())
            flags += [f"{option.opts[0]}={item}" for item in (value if isinstance(value, tuple) else [value])]
    return [flag if flag.startswith("--where=") else redacted(flag) for flag in flags]


def new_place() -> list[str]:
    """The flag with which a suggested build of an unnamed arm replaces no earlier one."""
    from mixkit.arms.known import ARMS_FOLDER

    places = (ARMS_FOLDER / f"arm-{number}" for number in itertools.count(2))
    return [f"--out={next(each for each in places if not each.exists())}"] * (ARMS_FOLDER / "arm").exists()


def new_report() -> list[str]:
    """The flag with which a suggested search meets no earlier one's report."""
    from mixkit.search.report import REPORT_NAME

    places = (f"search-{number}" for number in itertools.count(2))
    folder = next(each for each in places if not os.path.lexists(each))
    return [f"--out={folder}/{REPORT_NAME}"] * os.path.lexists(REPORT_NAME)


def print_json(value: object) -> None:
    click.echo(inert(to_json(to_builtins(value, spelled), 2), r"\u005b"))


def table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], *, title: str = "", align: str = "l"
) -> None:
    """`align` has an `l` or `r` for each column; columns beyond it align right."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for header, side in zip(headers, align.ljust(len(headers), "r"), strict=False):
        drawn.add_column(
            Text(inert(printable(header))), justify="left" if side == "l" else "right", overflow="fold"
        )
    for row in rows:
        drawn.add_row(*(Text(inert(printable(str(cell)))) for cell in row))
    if title:
        say(title)
    Console(width=None if sys.stdout.isatty() else _PIPE_WIDTH).print(drawn)
    say()


class TerminalReporter(Reporter):
    """Bars on a terminal; through a pipe, a line now and then for work that takes long."""

    def __init__(self) -> None:
        self._bars: Progress | None = None

    def note(self, message: str) -> None:
        if self._bars and self._bars.tasks:
            self._bars.console.print(printable(spelled(message)), markup=False, highlight=False, emoji=False)
        else:
            say(message, err=True)

    @contextmanager
    def progress(self, label: str, total: float) -> Iterator[Callable[[float], None]]:
        if not sys.stderr.isatty():
            yield _progress_lines(label, total)
            return
        bars = self._bars = self._bars or _new_bars()
        task = bars.add_task(printable(label), total=total)
        bars.start()
        try:
            yield lambda amount: bars.advance(task, amount)
        finally:
            bars.remove_task(task)
            if not bars.tasks:
                bars.stop()


def _new_bars() -> Progress:
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(bar_width=24),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )


def _progress_lines(label: str, total: float) -> Callable[[float], None]:
    done, shown_at = 0.0, time.monotonic()

    def advance(amount: float) -> None:
        nonlocal done, shown_at
        done += amount
        if time.monotonic() - shown_at > _PIPE_PROGRESS_S:
            say(f"{label}: {done / max(total, 1):.0%}", err=True)
            shown_at = time.monotonic()

    return advance
