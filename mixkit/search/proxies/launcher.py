"""Start proxy runs on the runtime's workers, and stop those that are still going when the caller leaves."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from pathlib import Path

from mixkit.gate import VerifiedArm
from mixkit.runtime import Runtime
from mixkit.search.proxies.attempt import stop
from mixkit.search.proxies.interface import Metrics, Proxy

Start = Callable[[VerifiedArm, int, int, Path], Future[Metrics]]
"""Takes the arguments of `Proxy.run`, and returns at once."""


@contextmanager
def launcher(proxy: Proxy, runtime: Runtime, parallel: int = 0) -> Iterator[Start]:
    """Give a function that starts a run. `parallel` of them may go on beside other work."""
    executor, shared = runtime.workers.executor(proxy.gpus, dedicated=parallel), runtime.workers.share(proxy)
    with ExitStack() as cleanup:

        def start(arm: VerifiedArm, steps: int, seed: int, folder: Path) -> Future[Metrics]:
            cleanup.callback(stop, folder)
            future = executor.submit(_run, shared, arm, steps, seed, folder)
            cleanup.callback(future.cancel)
            return future

        yield start


def run_proxy(
    proxy: Proxy, arm: VerifiedArm, steps: int, seed: int, folder: Path, runtime: Runtime
) -> Metrics:
    """Make one run on a worker, and wait for its metrics. An interrupt stops the run."""
    with launcher(proxy, runtime) as start:
        return start(arm, steps, seed, folder).result()


def _run(proxy: Proxy, arm: VerifiedArm, steps: int, seed: int, folder: Path) -> Metrics:
    metrics = proxy.run(arm, steps, seed, folder)
    arm.require_unchanged()  # a trainer reads the sources through the links, and cannot tell
    return metrics
