"""Give one attempt at a run its log, its time limit and a folder that no earlier attempt has written to.

The file `running` names the one attempt that may go on. Every proxy looks at it as it works, so
removing or replacing it ends a run from any thread or machine.
"""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from mixkit.errors import Message, Setting
from mixkit.search.proxies.interface import Metrics, RunDiverged, RunFailed, RunTimedOut

_RUNNING = "running"
_LARGEST_METRIC = 1e30  # what stands in for infinity, and would overflow once squared


def log_path(folder: Path) -> Path:
    """Give the path of the log in a run's folder."""
    return folder / "run.log"


def stop(folder: Path) -> None:
    """End the run that is going on in this folder, if there is one."""
    (folder / _RUNNING).unlink(missing_ok=True)


@dataclass(frozen=True)
class Attempt:
    """One try at a run. A resumed search starts another."""

    scratch: Path
    time_limit_s: float | None
    started: float

    @property
    def folder(self) -> Path:
        return self.scratch.parent

    def log(self, line: str) -> None:
        with log_path(self.folder).open("a", encoding="utf-8", errors="backslashreplace") as log:
            print(line, file=log)

    def is_current(self) -> bool:
        try:
            return (self.folder / _RUNNING).read_text() == self.scratch.name
        except FileNotFoundError:
            return False

    def check(self) -> None:
        """Raise unless the attempt may go on."""
        if not self.is_current():
            raise RunFailed("The run was stopped.")
        if self.time_limit_s and time.monotonic() - self.started > self.time_limit_s:
            remedy = Message("Raise ", Setting("time_limit_s"), ", or use fewer steps.")
            raise RunTimedOut(f"The run passed its time limit of {self.time_limit_s:g} s.", remedy)

    def finish(self, metrics: Metrics) -> Metrics:
        """Log the tasks' metrics, which must be finite. Return them, and the unscored ones that are."""
        finite = {name: metric for name, metric in metrics.items() if abs(metric.value) < _LARGEST_METRIC}
        scored = {name: metric for name, metric in metrics.items() if metric.scored}
        for name, metric in scored.items():
            self.log(f"{name}: {metric.value:g} ({'higher' if metric.sign < 0 else 'lower'} is better)")
        if broken := [name for name in scored if name not in finite]:
            raise RunDiverged(f"{', '.join(broken)}: not a finite number.", "Did the training diverge?")
        return finite


@contextmanager
def new_attempt(folder: Path, time_limit_s: float | None) -> Iterator[Attempt]:
    """Begin an attempt in a run's folder, which ends any earlier one there."""
    folder.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix="attempt-", dir=folder.absolute()))
    (folder / _RUNNING).write_text(scratch.name)
    attempt = Attempt(scratch, time_limit_s, time.monotonic())
    attempt.log(f"== {scratch.name}, {time.strftime('%Y-%m-%d %H:%M:%S')}")
    try:
        yield attempt
    except RunFailed as error:
        attempt.log(str(error))
        raise
    finally:
        if attempt.is_current():
            stop(folder)
        with suppress(OSError):
            scratch.rmdir()  # only if it is empty
