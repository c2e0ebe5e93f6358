"""Run as a script: kill a build before each of its steps on disk in turn, and print what each kill left."""

import ctypes
import itertools
import json
import os
import signal
import sys
from pathlib import Path

from mixkit import arms
from mixkit.config import Arm
from mixkit.runtime import Runtime
from tests.arms.corpora import project_of, sizes_in

STEPS = {"open", "os.mkdir", "os.symlink", "os.rename", "os.remove", "os.rmdir", "ctypes.dlopen"}


def changes_the_arm(event, arguments):
    """Reads and the cache's files are no steps: their number varies, and would shift the later ones."""
    if event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR):
        return False
    path = str(arguments[0])
    return "/out/" in path or (event != "open" and not os.path.isabs(path))


def build(plan, killed_at=None):
    """In a child process. Whether it finished."""
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, -signal.SIGKILL)
        return status == 0
    steps = itertools.count()

    def kill(event, arguments):
        if event in STEPS and changes_the_arm(event, arguments) and next(steps) == killed_at:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(kill)
    with Runtime(jobs=1) as runtime:
        arms.write_arm(plan, "out/arm", runtime)
    os._exit(0)


def found():
    """The share of domain a, after holding the tree against its manifest."""
    if not Path("out/arm").exists():
        return None
    manifest = arms.load_manifest("out/arm")
    assert sizes_in("out/arm") == {name: domain.text_bytes for name, domain in manifest.domains.items()}
    return manifest.domains["a"].asked


def main(situation):
    with Runtime(jobs=1) as runtime:
        pool = arms.load_pool(project_of(3, 200, ".txt"), runtime)
        old, new = (arms.plan_arm(pool, {"a": a, "b": 1 - a}, Arm(), runtime) for a in (0.25, 0.75))
        arms.write_arm(new, "warm", runtime)
    if situation == "no exchange":  # as on a system without renameat2; numba has loaded by now
        ctypes.CDLL.__getattr__ = object.__getattribute__
    seen = []
    for step in itertools.count():
        assert build(old)  # each of these also shows that a build recovers from the kill before it
        assert sorted(os.listdir("out")) == ["arm", "arm.MANIFEST.md", "arm.manifest.json"]
        if situation == "first build":
            arms.remove_arm("out/arm")
        finished = build(new, step)
        seen.append(found())
        if finished:
            break
    print(json.dumps(seen))


if __name__ == "__main__":
    main(sys.argv[1])
