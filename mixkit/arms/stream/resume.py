"""Keep each finished task's files, so that a build that was killed does not repeat it."""

import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from mixkit import stored
from mixkit.errors import MixkitError, WorkersLost
from mixkit.seeds import file_digest

Checksums = dict[Path, str]
"""Some files, each with its `file_digest`."""


@contextmanager
def scratch_folder(parent: Path, key: str, later: ExitStack | None = None) -> Iterator[Path]:
    """Give the folder of the build `key`, and drop those of other builds.

    It stays only if the build is interrupted from outside, since only then can the same build succeed.
    Deleting gigabytes takes seconds of waiting, so that goes on in the background until `later` ends.
    """
    if parent.is_symlink():
        raise MixkitError("is a link, and mixkit never writes through one.", "Remove it.", path=parent)
    for other in parent.glob("*"):
        if other.name != key:
            shutil.rmtree(other)
    (parent / key).mkdir(parents=True, exist_ok=True)
    try:
        yield parent / key
    except Exception as error:
        if not isinstance(error, WorkersLost):
            shutil.rmtree(parent, ignore_errors=True)
        raise
    with ExitStack() as now:
        stack = later or now
        stack.callback(stack.enter_context(ThreadPoolExecutor(1)).submit(shutil.rmtree, parent).result)


def once(job: tuple[Path, Any], function: Callable[..., Checksums], *shared: object) -> Checksums:
    """Call `function(stem, item, *shared)`, unless the files that it returned before are there, unchanged."""
    stem, item = job
    record = stem.with_name(f"{stem.name}.done")
    with suppress(OSError, ValueError):
        digests = stored.decode(record.read_bytes(), dict[str, str])
        if all(file_digest(stem.parent / name) == digest for name, digest in digests.items()):
            return {stem.parent / name: digest for name, digest in digests.items()}
    written = function(stem, item, *shared)
    record.write_bytes(stored.encode({path.name: digest for path, digest in written.items()}))
    return written
