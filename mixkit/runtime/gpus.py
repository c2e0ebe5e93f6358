"""Find this machine's GPUs, and give each run that this process starts its own."""

import os
import shutil
import subprocess
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

VISIBLE = "CUDA_VISIBLE_DEVICES"

_lock = threading.Lock()
_runs: Counter[int] = Counter()


def visible_gpus() -> list[str]:
    """List the GPUs that this process may use, as `CUDA_VISIBLE_DEVICES` names them."""
    if VISIBLE in os.environ:
        names = (name.strip() for name in os.environ[VISIBLE].split(","))
        return list(dict.fromkeys(name for name in names if name not in ("", "-1")))
    if not shutil.which("nvidia-smi"):
        return []
    listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, check=False).stdout
    return [str(index) for index in range(sum(line.startswith("GPU ") for line in listing.splitlines()))]


@contextmanager
def claim_gpus(wanted: int, present: int) -> Iterator[list[int]]:
    """Take, by index, the `wanted` of the `present` GPUs that the fewest of this process's runs are using."""
    with _lock:
        claimed = sorted(sorted(range(present), key=_runs.__getitem__)[:wanted])
        _runs.update(claimed)
    try:
        yield claimed
    finally:
        with _lock:
            _runs.subtract(claimed)


@contextmanager
def own_gpus(wanted: int) -> Iterator[dict[str, str]]:
    """Give the environment variables that show a child process only its own GPUs. With 0, none are set."""
    names = visible_gpus() if wanted else []
    with claim_gpus(wanted, len(names)) as claimed:
        yield {VISIBLE: ",".join(names[index] for index in claimed)} if claimed else {}
