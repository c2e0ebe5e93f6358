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
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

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


@contextmanager
def _kernels_being_compiled() -> Iterator[set[object]]:
    """Give a set that holds the kernels which numba is compiling, as it does when none is in its cache."""
    from numba.core import event

    kernels: set[object] = set()

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, event: Any) -> None:
            kernels.add(event.data["dispatcher"])

        def on_end(self, event: Any) -> None:
            kernels.discard(event.data["dispatcher"])

    with event.install_listener("numba:compile", Listener()):
        yield kernels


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
            with ExitStack() as watching:
                compiling: set[object] | None = None
                while not ended.wait(TICK_S):
                    # numba is slow to load, and two threads that import it at once can deadlock.
                    if compiling is None and hasattr(sys.modules.get("mixkit.jit"), "kernel"):
                        compiling = watching.enter_context(_kernels_being_compiled())
                    self._draw(whole, bool(compiling))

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

    def _draw(self, whole: _Step, is_compiling: bool) -> None:
        is_terminal = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        with self._lock:
            outer, *inner = self._steps.copy() or [whole]
            line = "; ".join(step.describe(is_terminal and not inner) for step in (outer, *inner[-1:]))
            line += "; compiling, on first use only" * is_compiling
            line, now = inert(printable(line)), time.monotonic()
            silence = now - self._written_at
            pipe_silence = max(PIPE_SILENCE_S, min((now - whole.started) / 5, _LONGEST_SILENCE_S))
            if silence < (_TERMINAL_SILENCE_S if is_terminal else pipe_silence):
                return
            if is_terminal:
                click.echo(_ERASE + line[: shutil.get_terminal_size().columns - 1], nl=False, err=True)
                self._is_drawn = True
            else:
                click.echo(line, err=True)
                self._written_at = now

    def _erase(self) -> None:
        if self._is_drawn:
            click.echo(_ERASE, nl=False, err=True)
            self._is_drawn = False


STATUS = StatusLine()
