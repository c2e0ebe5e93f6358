"""Run tasks on a Dask cluster that shares this machine's file system.

Dask does the scheduling, and runs again whatever a dead worker held. This module adds only what mixkit
needs on top: values that reach each worker once, and proof that a worker sees the files.
"""

import os
import socket
import time
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Executor, Future
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from distributed import Client, KilledWorker, WorkerPlugin

from mixkit.errors import Message, MixkitError, Setting, WorkersLost
from mixkit.malloc import DEFAULT_MMAP_BYTES, trim_malloc, tune_malloc
from mixkit.runtime.reporter import Reporter

_CONNECT_S = 10
_RECOUNT_S = 5.0

# A worker's own state.
_shared: dict[str, object] = {}
_seen: set[str] = set()


@dataclass(frozen=True)
class _Handle:
    name: str


@dataclass(frozen=True)
class _MountCheck:
    """A file that each worker must see, to show that it has the client's file system mounted."""

    path: str
    size: int

    def require(self) -> None:
        try:
            if os.stat(self.path).st_size == self.size:
                return
            cause = "it finds another file there"
        except OSError as error:
            cause = str(error.strerror)
        raise MixkitError(
            f"the Dask worker on {socket.gethostname()} cannot see this file ({cause}).",
            Message(
                "Mount the data at the same path on every worker, or run without ", Setting("cluster"), "."
            ),
            path=self.path,
        )


class _Share(WorkerPlugin):  # type: ignore[misc]
    """Puts a value on every worker. Unlike scattered data, it reaches later ones and is never dropped."""

    def __init__(self, name: str, value: object) -> None:
        self.name, self.value = name, value

    def setup(self, worker: object) -> None:
        _shared[self.name] = self.value

    def teardown(self, worker: object) -> None:
        _shared.pop(self.name, None)


class _ReuseMemory(WorkerPlugin):  # type: ignore[misc]
    """Suspends Dask's setting that hands each freed batch back to the system, until mixkit disconnects."""

    def __init__(self) -> None:
        self.name = f"mixkit-{uuid.uuid4().hex}"

    def setup(self, worker: object) -> None:
        if self._trim_bytes():
            tune_malloc()

    def teardown(self, worker: object) -> None:
        if trim_bytes := self._trim_bytes():
            tune_malloc(DEFAULT_MMAP_BYTES, trim_bytes)

    def _trim_bytes(self) -> int:
        """Give what Dask has set, or 0 if it has not, or if the user has tuned malloc too."""
        value = os.environ.get("MALLOC_TRIM_THRESHOLD_", "")
        return int(value) if value.isdigit() and "MALLOC_MMAP_THRESHOLD_" not in os.environ else 0


class _Call:
    """One opaque callable, so that Dask never looks inside the arguments for keys of its own."""

    def __init__(self, call: "partial[Any]", checks: tuple[_MountCheck, ...], check_id: str) -> None:
        self.call, self.checks, self.check_id = call, checks, check_id

    def __call__(self) -> Any:
        if self.check_id not in _seen:
            for check in self.checks:
                check.require()
            _seen.add(self.check_id)
        arguments = [_shared[value.name] if isinstance(value, _Handle) else value for value in self.call.args]
        return self.call.func(*arguments, **self.call.keywords)


class _ClusterExecutor(Executor):
    def __init__(
        self, client: Any, resources: dict[str, int], wrap: Callable[["partial[Any]"], _Call]
    ) -> None:
        self._client, self._resources, self._wrap = client, resources, wrap

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        task = self._wrap(partial(fn, *args, **kwargs))
        remote = self._client.submit(
            task, key=f"mixkit-{uuid.uuid4().hex}", resources=self._resources or None
        )
        local: Future[Any] = Future()
        local.add_done_callback(lambda _: remote.release())
        remote.add_done_callback(partial(_deliver, local))
        return local


def _deliver(local: Future[Any], remote: Any) -> None:
    if not local.set_running_or_notify_cancel():
        return
    try:
        local.set_result(remote.result())
    except (KilledWorker, CancelledError) as error:
        local.set_exception(
            WorkersLost(
                f"The Dask cluster gave up on a task ({error}).",
                "Check the workers' logs and memory, then run the same command: finished work is kept.",
            )
        )
    except BaseException as error:
        local.set_exception(error)


class Cluster:
    """`Workers` on a Dask scheduler."""

    def __init__(self, address: str, reporter: Reporter) -> None:
        try:
            self._client = Client(address, timeout=_CONNECT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise MixkitError(
                f"no Dask scheduler answers at {address} ({error}).",
                "Start one with `dask scheduler`, and give the address that it prints.",
                setting="cluster",
            ) from error
        self._handles: dict[int, tuple[object, _Handle]] = {}
        self._checks: tuple[_MountCheck, ...] = ()
        self._check_id = ""
        self._slots, self._counted_at = 0, -_RECOUNT_S
        self._reuse = _ReuseMemory()
        self._client.register_plugin(self._reuse)
        if not self._client.nthreads():
            reporter.note(f"Waiting for a worker to join {address}.")
            self._client.wait_for_workers(1)

    @property
    def slots(self) -> int:
        if time.monotonic() - self._counted_at > _RECOUNT_S:
            self._slots, self._counted_at = sum(self._client.nthreads().values()), time.monotonic()
        return max(self._slots, 1)

    def executor(self, gpus: int = 0, dedicated: int = 0) -> Executor:
        if gpus:
            workers = self._client.scheduler_info(n_workers=-1)["workers"].values()
            if all(worker["resources"].get("GPU", 0) < gpus for worker in workers):
                raise MixkitError(
                    f"A proxy run asks for GPU={gpus}, which no Dask worker offers.",
                    f"Start workers with `--resources GPU={gpus}`.",
                )
        resources = {"GPU": gpus} if gpus else {}
        return _ClusterExecutor(
            self._client, resources, lambda call: _Call(call, self._checks, self._check_id)
        )

    def share(self, value: object) -> Any:
        if value is None or isinstance(value, str | int | float):
            return value
        if id(value) not in self._handles:
            handle = _Handle(f"mixkit-{uuid.uuid4().hex}")
            self._client.register_plugin(_Share(handle.name, value), name=handle.name)
            self._handles[id(value)] = (value, handle)  # holding the value keeps its id from being reused
        return self._handles[id(value)][1]

    def release(self, value: object) -> None:
        if shared := self._handles.pop(id(value), None):
            self._client.unregister_worker_plugin(shared[1].name)
            trim_malloc()  # sending it left several copies in the heap

    def require_visible(self, paths: Sequence[str]) -> None:
        """Before its next task, each worker looks for one of `paths` on each file system and top folder."""
        checks: dict[object, _MountCheck] = {}
        for path in {os.path.dirname(path): path for path in paths}.values():
            with suppress(OSError):  # what the client cannot see either is the reader's to report
                status, real = os.stat(path), os.path.realpath(path)
                region = (status.st_dev, *real.split(os.sep)[:-1][:4], *path.split(os.sep)[:-1][:4])
                checks.setdefault(region, _MountCheck(path, status.st_size))
        self._checks, self._check_id = tuple(checks.values()), uuid.uuid4().hex

    def close(self) -> None:
        with suppress(OSError):
            if self._client.status == "running":
                for _, handle in self._handles.values():
                    self._client.unregister_worker_plugin(handle.name)
                self._client.unregister_worker_plugin(self._reuse.name)
        self._client.close()
