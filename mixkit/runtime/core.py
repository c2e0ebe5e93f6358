"""Define the runtime that every step is handed: workers, a cache, a state folder and a reporter."""

import os
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, Self, TypeVar, cast

from mixkit.errors import MixkitError, require
from mixkit.runtime.cache import Cache, Memo
from mixkit.runtime.reporter import Reporter
from mixkit.runtime.shared_reads import run_together
from mixkit.runtime.workers import Threads, Workers

T = TypeVar("T")
R = TypeVar("R")

STORE_VARIABLE = "MIXKIT_STORE"

_BUNDLE_BYTES = 8_000_000
_ITEM_BYTES = 16_000  # opening a file costs about as much as reading this
_SAVE_EVERY_S = 2.0


class Runtime:
    """Runs work in parallel and caches it. A context manager; results never depend on its workers."""

    def __init__(
        self,
        state: str | os.PathLike[str] = ".mixkit",
        *,
        jobs: int | None = None,
        cluster: str | None = None,
        reporter: Reporter | None = None,
        store: str | os.PathLike[str] | None = None,
    ) -> None:
        if jobs is not None and jobs < 1:
            raise MixkitError(f"expected a whole number above zero, not {jobs}.", setting="jobs")
        self.state = Path(state).absolute()
        self.store = (
            Path(store or os.environ.get(STORE_VARIABLE) or self.state / "store").expanduser().absolute()
        )
        """Where the files of remote domains are kept."""
        self.locks: dict[Path, IO[str]] = {}
        self.cache = Cache(self.state / "cache.sqlite")
        self.reporter = reporter or Reporter()
        self.workers: Workers
        if cluster:
            require("distributed", "dask")
            from mixkit.runtime.cluster import Cluster

            self.workers = Cluster(cluster, self.reporter)
        else:
            self.workers = Threads(jobs)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.workers.close()
        self.cache.close()
        self.unlock()

    def unlock(self) -> None:
        while self.locks:
            self.locks.popitem()[1].close()

    def map(
        self,
        function: Callable[..., R],
        items: Sequence[T],
        *shared: object,
        label: str,
        cost: Callable[[T], int] | None = None,
        memo: Memo[R] | None = None,
        key: Callable[[T], str | None] = str,
        group: Callable[[T], Hashable] | None = None,
    ) -> list[R]:
        """`function(item, *shared)` for each item, on the workers, in the items' order.

        `function` is a module-level function that uses absolute paths and no runtime, so that it can
        run on another machine; `shared` goes to each worker once. With `cost`, the bytes that an item
        reads, small items travel in bundles. With `memo`, results are looked up under `key(item)` and
        saved as they arrive, so interrupted work resumes. Items with the same `group`, unless that is None,
        run in turns in one task, so that they can share a read.
        """
        each = partial(_each, function)
        return self.map_bundles(each, items, *shared, label=label, cost=cost, memo=memo, key=key, group=group)

    def map_bundles(
        self,
        function: Callable[..., list[R]],
        items: Sequence[T],
        *shared: object,
        label: str,
        cost: Callable[[T], int] | None = None,
        memo: Memo[R] | None = None,
        key: Callable[[T], str | None] = str,
        group: Callable[[T], Hashable] | None = None,
    ) -> list[R]:
        """As `map`, but `function` takes a list of items and returns a result for each."""
        keys = [key(item) for item in items] if memo else []
        results: list[R | None] = self.cache.get(memo, keys) if memo else [None] * len(items)
        costs = {
            index: cost(items[index]) + _ITEM_BYTES if cost else _BUNDLE_BYTES
            for index, result in enumerate(results)
            if result is None
        }
        if not costs:
            return cast(list[R], results)
        unsaved: list[int] = []
        groups: dict[Hashable, list[int]] = {}
        for index in costs if group else ():
            groups.setdefault(group and group(items[index]), []).append(index)
        together = [own for name, own in groups.items() if name is not None and len(own) > 1]
        grouped = {index for own in together for index in own}
        tasks: Iterator[tuple[Callable[..., list[R]], list[int]]] = chain(
            ((partial(_in_turns, function), own) for own in together),
            ((function, own) for own in _bundles({i: size for i, size in costs.items() if i not in grouped})),
        )

        def save() -> float:
            if memo:
                self.cache.put(memo, ((keys[index], cast(R, results[index])) for index in unsaved))
            unsaved.clear()
            return time.monotonic()

        saved_at = time.monotonic()
        try:
            with self.reporter.progress(label, sum(costs.values())) as advance:
                for bundle, outputs in self._run(tasks, items, shared):
                    for index, output in zip(bundle, outputs, strict=True):
                        results[index] = output
                    unsaved += bundle
                    advance(sum(costs[index] for index in bundle))
                    if time.monotonic() - saved_at > _SAVE_EVERY_S:
                        saved_at = save()
        finally:
            save()
        return cast(list[R], results)

    def _run(
        self,
        bundles: Iterator[tuple[Callable[..., list[R]], list[int]]],
        items: Sequence[T],
        shared: Iterable[object],
    ) -> Iterator[tuple[list[int], list[R]]]:
        executor = self.workers.executor()
        handles = [self.workers.share(value) for value in shared]
        running: dict[Future[list[R]], list[int]] = {}
        try:
            while True:
                for function, bundle in islice(bundles, 3 * self.workers.slots - len(running)):
                    task = executor.submit(function, [items[index] for index in bundle], *handles)
                    running[task] = bundle
                if not running:
                    return
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    yield running.pop(future), future.result()
        finally:
            for future in running:
                future.cancel()


def _each(function: Callable[..., R], items: list[Any], *shared: object) -> list[R]:
    return [function(item, *shared) for item in items]


def _in_turns(function: Callable[..., list[R]], items: list[Any], *shared: object) -> list[R]:
    return [result for (result,) in run_together(lambda item: function([item], *shared), items)]


def _bundles(costs: dict[int, int]) -> Iterator[list[int]]:
    """Group items into tasks: large ones first, so that none is left for the end, then the rest in order."""
    large = sorted((index for index, cost in costs.items() if cost >= _BUNDLE_BYTES), key=lambda i: -costs[i])
    yield from ([index] for index in large)
    bundle, filled = [], 0
    for index, cost in costs.items():
        if cost < _BUNDLE_BYTES:
            bundle.append(index)
            filled += cost
        if filled >= _BUNDLE_BYTES:
            yield bundle
            bundle, filled = [], 0
    if bundle:
        yield bundle


def using(runtime: Runtime | None) -> AbstractContextManager[Runtime]:
    """Give the caller's runtime, or else a default one for the length of a `with` block."""
    return nullcontext(runtime) if runtime else Runtime()
