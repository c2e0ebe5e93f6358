"""Run a user's command line: split once, filled in argument by argument, and without a shell."""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mixkit.errors import MixkitError
from mixkit.gate import VerifiedArm
from mixkit.search.proxies.attempt import Attempt, log_path
from mixkit.search.proxies.interface import RunFailed

_PLACEHOLDER = re.compile(r"\{(arm|steps|seed|out|checkpoint)\}")
_SUPERVISOR = Path(__file__).with_name("supervisor.py")
_CHECK_EVERY_S = 0.1


@dataclass(frozen=True)
class Command:
    """A command line whose words may hold placeholders such as `{arm}`."""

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

    def run(
        self, arm: VerifiedArm, steps: int, seed: int, attempt: Attempt, role: str, env: Mapping[str, str]
    ) -> Path:
        """Run it to its end, with its output in the attempt's log, and return the path of its results.

        That lies in a new folder, named `role`, so whatever is found there is this command's own work.
        `env` is added to the environment.
        """
        out, checkpoint = attempt.scratch / role / "results.json", attempt.scratch / "checkpoint"
        out.parent.mkdir()
        checkpoint.mkdir(exist_ok=True)
        values = {"arm": arm.path, "steps": steps, "seed": seed, "out": out, "checkpoint": checkpoint}
        words = [_PLACEHOLDER.sub(lambda found: str(values[found[1]]), word) for word in self.words]
        attempt.log(f"$ {shlex.join(words)}")
        with (
            log_path(attempt.folder).open("ab") as log,
            # Leaving the block closes the supervisor's input and waits until it has ended every process.
            subprocess.Popen(
                [sys.executable, "-P", _SUPERVISOR, attempt.folder / "lock", *words],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                cwd=self.directory,
                env={"PYTHONUNBUFFERED": "1", **os.environ, **env},  # a killed trainer still leaves its log
                start_new_session=True,
            ) as supervisor,
        ):
            while supervisor.returncode is None:
                attempt.check()
                with suppress(subprocess.TimeoutExpired):
                    supervisor.wait(_CHECK_EVERY_S)
        if supervisor.returncode:
            raise RunFailed(f"`{shlex.join(self.words)}` ended with status {supervisor.returncode}.")
        return out
