"""Run tasks on this machine's cores, behind the protocol that a Dask cluster also meets."""

import os
from collections.abc import Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Any, Protocol

from mixkit.errors import Message, MixkitError, Setting
from mixkit.runtime.gpus import VISIBLE, visible_gpus
from mixkit.units import count


class Workers(Protocol):
    """Where tasks run."""

    @property
    def slots(self) -> int:
        """How many tasks run at once."""

    def executor(self, gpus: int = 0, dedicated: int = 0) -> Executor:
        """An executor whose tasks each need `gpus`. Refused if they cannot have those to themselves.

        `dedicated` asks for that many slots beside the cores, to wait on subprocesses.
        """

    def share(self, value: object) -> Any:
        """Send a large value to each worker once. Tasks given the result receive the value."""

    def release(self, value: object) -> None:
        """Drop a shared value from the workers, once no task needs it."""

    def require_visible(self, paths: Sequence[str]) -> None:
        """Fail clearly if a worker cannot see these files."""

    def close(self) -> None: ...


def available_cores() -> int:
    """Count the cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Threads:
    """This machine's cores. The decoders and kernels release the GIL."""

    def __init__(self, jobs: int | None) -> None:
        self.slots = jobs or available_cores()
        self._pools: dict[int, Executor] = {}

    def executor(self, gpus: int = 0, dedicated: int = 0) -> Executor:
        if gpus and (found := len(visible_gpus())) < gpus * (runs := dedicated or 1):
            lower = Setting("parallel", found // gpus) if found >= gpus else Setting("gpus", found)
            raise MixkitError(
                f"{count(runs, 'run')} at once with {count(gpus, 'GPU')} each would need {gpus * runs}, "
                f"and this machine shows {found}.",
                Message("Give ", lower, f", list the GPUs in {VISIBLE}, or use a ", Setting("cluster"), "."),
                setting="gpus",
            )
        return self._pools.setdefault(dedicated, ThreadPoolExecutor(dedicated or self.slots, "mixkit"))

    def share(self, value: object) -> Any:
        return value

    def release(self, value: object) -> None:
        """Threads hold no copy."""

    def require_visible(self, paths: Sequence[str]) -> None:
        """Threads see what their process sees."""

    def close(self) -> None:
        for pool in self._pools.values():
            pool.shutdown(wait=False, cancel_futures=True)
