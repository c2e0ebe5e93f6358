"""Run tasks in turns on one thread, so that those which want the same data share one read of it."""

from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar

from greenlet import getcurrent, greenlet  # type: ignore[import-untyped, unused-ignore]

T = TypeVar("T")
R = TypeVar("R")

_END = object()
_pools: ContextVar[dict[str, list[Any]] | None] = ContextVar("pools", default=None)
"""In a task of `run_together`, the items that its tasks have handed to `pooled`."""


class _Request(NamedTuple):
    """What a task waits for: the next item of `source`, which is None before the first."""

    key: Any
    start: Callable[[int], Iterator[Any]]
    source: Iterator[Any] | None


def shared(key: Any, start: Callable[[int], Iterator[R]]) -> Iterator[R]:
    """Iterate over `start(readers)`, once for all the tasks of `run_together` that ask with this key.

    The items must not be changed. Keys are served in rising order, so tasks that go through them in that
    order stay in step.
    """
    if _pools.get() is None:
        yield from start(1)
        return
    source = None
    while True:
        source, item = getcurrent().parent.switch(_Request(key, start, source))
        if item is _END:
            return
        yield item


def pooled(name: str, items: list[T], work: Callable[[list[T]], list[R]]) -> list[R]:
    """Give `work(items)`, in one call for all the tasks of `run_together` that ask by this name."""
    if (pools := _pools.get()) is None or not items:
        return work(items)
    start = len(waiting := pools.setdefault(name, []))
    waiting += items
    return next(shared((name,), lambda _: iter([work(pools.pop(name))])))[start : start + len(items)]


def run_together(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Call the function on each item. One that waits in `shared` or `pooled` gives way to the others."""
    if len(items) < 2:
        return list(map(function, items))

    def run(number: int) -> None:
        _pools.set(pools)  # each greenlet has a context of its own
        results[number] = function(items[number])

    results: dict[int, R] = {}
    pools: dict[str, list[Any]] = {}
    tasks = [greenlet(run) for _ in items]
    try:
        waiting = {task: request for number, task in enumerate(tasks) if (request := task.switch(number))}
        while waiting:
            key, start, source = min(waiting.values(), key=lambda each: (each.source is None, each.key))
            served = [task for task, each in waiting.items() if each.source is source and each.key == key]
            try:
                source = source or start(len(served))
                item = next(source, _END)
            except Exception as error:
                answers = [task.throw(error) for task in served]
            else:
                answers = [task.switch((source, item)) for task in served]
            waiting.update(zip(served, answers, strict=True))
            waiting = {task: request for task, request in waiting.items() if request}
    finally:
        for task in tasks:  # after a failure, the others close their files
            task.throw()
    return [results[number] for number in range(len(items))]
