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
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import click

from mixkit.cli.flags import inert, spelled
from mixkit.cli.options import DOMAIN_FLAGS
from mixkit.cli.progress import STATUS
from mixkit.errors import Message
from mixkit.runtime import Reporter
from mixkit.stored import to_builtins, to_json
from mixkit.units import printable
from mixkit.urls import redacted

NO_HINTS = "no hints"
"""The context's `obj` for a command that another runs, and that suggests no next step."""
ROWS_SHOWN = 30
_PIPE_WIDTH = 10_000  # a pipe gets whole lines, for grep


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
    write(inert(text), fg=color, err=err)


def write(text: str, **style: Any) -> None:
    """Print text as it is, clear of the status line."""
    with STATUS.hidden():
        click.secho(text, **style)


def note(text: str) -> None:
    say(Message("note: ", text), color="yellow", err=True)


def next_step(why: str, *command: object, also: Iterable[str] = ()) -> None:
    """End a command by naming the next one, quoted so that it can be pasted, and flags that it may want."""
    if click.get_current_context().obj == NO_HINTS:
        return
    write(printable(f"Next, {why}: {shell_line(*command)}"), bold=True, err=True)
    for advice in also:
        say(Message("  ", advice), err=True)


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


def first_of(total: int, which: str) -> str:
    """End the title of a table that is cut to `ROWS_SHOWN` rows."""
    return f": the {ROWS_SHOWN} {which} of {total:,} (--json has all)" if total > ROWS_SHOWN else ""


def percent(share: float, digits: int = 1) -> str:
    """Write a share, with more digits if it is tiny."""
    return f"{share:.{digits}%}" if not share or share >= 0.005 else f"{100 * share:.2g}%"


def print_json(value: object) -> None:
    write(inert(to_json(to_builtins(value, spelled), 2), r"\u005b"))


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
    with STATUS.hidden():
        Console(width=None if sys.stdout.isatty() else _PIPE_WIDTH).print(drawn)
    say()


class TerminalReporter(Reporter):
    """Prints each note once, and shows progress on the status line."""

    def __init__(self) -> None:
        self._said: set[str] = set()

    def note(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            say(message, err=True)

    def progress(self, label: str, total: float) -> AbstractContextManager[Callable[[float], None]]:
        return STATUS.step(label, total)
