"""Run a user's command line: split once, filled in argument by argument, and without a shell."""

import os
import re
import shlex
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mixkit.errors import MixkitError
from mixkit.search.proxies.attempt import Attempt, log_path
from mixkit.search.proxies.interface import RunFailed

_PLACEHOLDER = re.compile(r"\{(arm|steps|seed|out|checkpoint)\}")
_SUPERVISOR = Path(__file__).with_name("supervisor.py")
_CHECK_EVERY_S = 0.1


@dataclass(frozen=True)
class Command:
    words: tuple[str, ...]
    directory: str
    """Where it runs, also on another machine: the folder in which it was typed."""

    @classmethod
    def parse(cls, line: str, setting: str) -> "Command":
        try:
            words = shlex.split(line.replace("\\\n", ""))
        except ValueError as error:
            raise MixkitError(f"{error} in {line!r}.", "Quote it as in a shell.", setting=setting) from None
        if not words or "\0" in line:
            raise MixkitError(f"expected a command, not {line!r}.", setting=setting)
        words = [os.path.expanduser(word) if word.startswith("~/") else word for word in words]
        return cls(tuple(words), os.getcwd())

    def uses(self, placeholder: str) -> bool:
        return any(f"{{{placeholder}}}" in word for word in self.words)

    def run(self, values: Mapping[str, object], attempt: Attempt) -> float:
        """Run it to its end, with its output in the attempt's log, and return the seconds that it took."""
        words = [_PLACEHOLDER.sub(lambda found: str(values[found[1]]), word) for word in self.words]
        attempt.log(f"$ {shlex.join(words)}")
        started = time.monotonic()
        with (
            log_path(attempt.folder).open("ab") as log,
            # Leaving the block closes the supervisor's input and waits until it has ended every process.
            subprocess.Popen(
                [sys.executable, "-P", _SUPERVISOR, attempt.folder / "lock", *words],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                cwd=self.directory,
                env={"PYTHONUNBUFFERED": "1", **os.environ},  # a killed trainer still leaves its log
                start_new_session=True,
            ) as supervisor,
        ):
            while supervisor.returncode is None:
                attempt.check()
                with suppress(subprocess.TimeoutExpired):
                    supervisor.wait(_CHECK_EVERY_S)
        if supervisor.returncode:
            raise RunFailed(f"`{shlex.join(self.words)}` ended with status {supervisor.returncode}.")
        return time.monotonic() - started
