"""Show on standard error what a command is doing, so that no long stretch is silent.

A terminal gets one line that is redrawn. A pipe gets a new line after a silence, less often as time goes on.
A timer does the drawing, so work that reports nothing still shows.
"""

import os
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import click

from mixkit.cli.flags import inert
from mixkit.units import printable

TICK_S = 0.2
PIPE_SILENCE_S = 5.0
_TERMINAL_SILENCE_S, _LONGEST_SILENCE_S = 0.5, 120.0
_BAR_WIDTH = 20
_ERASE = "\r\x1b[K"


@dataclass(eq=False)
class _Step:
    label: str
    total: float = 0
    done: float = 0
    started: float = field(default_factory=time.monotonic)

    def advance(self, amount: float) -> None:
        self.done += amount

    def describe(self, with_bar: bool) -> str:
        elapsed = time.monotonic() - self.started
        if not (self.total and self.done):
            return f"{self.label} ({_duration(elapsed)})"
        part = min(self.done / self.total, 1)
        bar = f"[{'#' * int(part * _BAR_WIDTH):-<{_BAR_WIDTH}}] " if with_bar else ""
        left = f", about {_duration(elapsed / part - elapsed)} left" if elapsed > 2 and part < 1 else ""
        return f"{self.label}: {bar}{part:.0%} ({_duration(elapsed)}{left})"


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


class StatusLine:
    """The steps that are under way, and the line that shows them."""

    def __init__(self) -> None:
        self._steps: list[_Step] = []
        self._lock = threading.RLock()
        self._is_drawn = False
        self._written_at = 0.0

    @contextmanager
    def shown(self) -> Iterator[None]:
        """Draw for the length of a command."""
        whole, ended = _Step("Working"), threading.Event()
        self._written_at = whole.started

        def tick() -> None:
            while not ended.wait(TICK_S):
                self._draw(whole)

        timer = threading.Thread(target=tick, daemon=True)
        timer.start()
        try:
            yield
        finally:
            ended.set()
            timer.join()
            self._erase()

    @contextmanager
    def step(self, label: str, total: float) -> Iterator[Callable[[float], None]]:
        self._steps.append(step := _Step(label, total))
        try:
            yield step.advance
        finally:
            self._steps.remove(step)

    @contextmanager
    def hidden(self) -> Iterator[None]:
        """Keep the line out of the way of other output."""
        with self._lock:
            self._erase()
            yield
            self._written_at = time.monotonic()

    def _draw(self, whole: _Step) -> None:
        is_terminal = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        with self._lock:
            outer, *inner = self._steps.copy() or [whole]
            line = "; ".join(step.describe(is_terminal and not inner) for step in (outer, *inner[-1:]))
            line, now = inert(printable(line)), time.monotonic()
            silence = now - self._written_at
            if is_terminal and silence > _TERMINAL_SILENCE_S:
                click.echo(_ERASE + line[: shutil.get_terminal_size().columns - 1], nl=False, err=True)
                self._is_drawn = True
            elif silence > max(PIPE_SILENCE_S, min((now - whole.started) / 5, _LONGEST_SILENCE_S)):
                click.echo(line, err=True)
                self._written_at = now

    def _erase(self) -> None:
        if self._is_drawn:
            click.echo(_ERASE, nl=False, err=True)
            self._is_drawn = False


STATUS = StatusLine()
