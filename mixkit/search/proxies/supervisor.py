"""Run a command, and leave none of its processes behind: `python supervisor.py LOCK COMMAND...`.

mixkit holds the other end of standard input. The system closes it however mixkit ends, even by kill -9,
and the supervisor then ends the command with all its descendants. It holds LOCK until they are gone, so
that a resumed run never shares the GPU with the trainer that it replaces.
"""

import ctypes
import fcntl
import os
import select
import signal
import subprocess
import sys
from contextlib import suppress

import psutil

_GRACE_S = 3.0
_POLL_S = 0.01
_PR_SET_CHILD_SUBREAPER = 36
_COULD_NOT_START = 127


def _stdin_is_closed() -> bool:
    return bool(select.select([sys.stdin], [], [], _POLL_S)[0])


def _wait(child: int) -> int:
    """Wait for the command's exit status, as a shell gives it. Adopted orphans are reaped on the way."""
    while not _stdin_is_closed():
        ended, status = os.waitpid(-1, os.WNOHANG)
        if ended == child:
            code = os.waitstatus_to_exitcode(status)
            return code if code >= 0 else 128 - code
    return 128 + signal.SIGTERM


def _end_descendants(group: int) -> None:
    """Send SIGTERM, then SIGKILL. The group covers orphans on systems where they cannot be adopted."""
    for ending in (signal.SIGTERM, signal.SIGKILL, signal.SIGKILL):
        descendants = psutil.Process().children(recursive=True)
        with suppress(OSError):
            os.killpg(group, ending)
        for process in descendants:
            with suppress(OSError):
                if os.getpgid(process.pid) != group:
                    os.kill(process.pid, ending)
        psutil.wait_procs(descendants, timeout=_GRACE_S)


def main(lock_path: str, *command: str) -> int:
    """Run the command under the lock, and return its exit status."""
    if sys.platform == "linux":  # adopt children that outlive their parents, as daemons do
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    with open(lock_path, "w") as lock:
        with suppress(OSError):  # some cluster filesystems have no locks
            fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            child = subprocess.Popen(command, stdin=subprocess.DEVNULL, process_group=0)
        except OSError as error:
            print(f"Could not start {command[0]}: {error.strerror}.")
            return _COULD_NOT_START
        try:
            return _wait(child.pid)
        finally:
            _end_descendants(child.pid)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
