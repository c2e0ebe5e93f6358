"""Remember what the gate was last asked about each arm.

The request is kept, not the verdict, which could go stale: the report runs the gate again.
"""

import os
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from mixkit import stored
from mixkit.arms.known import REQUESTS_FOLDER
from mixkit.errors import MixkitError
from mixkit.seeds import fingerprint

_KIND, _VERSION = "verify-request", 1


@dataclass(frozen=True)
class VerifyRequest:
    """The arguments of one run of the gate. All paths are absolute."""

    arm: str
    evals: tuple[str, ...] = ()
    run_bytes: int | None = None
    structure_only: bool = False
    reworded: bool | None = None
    reworded_model: str | None = None
    built_tree: int | None = field(default=None, compare=False)
    """The arm's inode if mixkit built it, by which it is still known once its manifests are lost."""


def save_request(state: Path, request: VerifyRequest, is_built: bool) -> None:
    """Keep the request in the state folder, in place of the last one for that arm."""
    with suppress(OSError):  # a read-only state folder must not change the verdict
        request = replace(request, built_tree=os.stat(request.arm).st_ino if is_built else None)
        stored.save(_place(state, request.arm), request, _KIND, _VERSION)


def was_built(state: Path, arm: str) -> bool:
    """Say whether this very folder had a manifest when the gate last ran on it."""
    with suppress(MixkitError):
        return (
            stored.load(_place(state, arm), VerifyRequest, _KIND, _VERSION).built_tree == os.stat(arm).st_ino
        )
    return False


def _place(state: Path, arm: str) -> Path:
    return state / REQUESTS_FOLDER / f"{fingerprint(arm)}.json"


def load_requests(state: Path) -> list[VerifyRequest]:
    """Load the latest request for each arm that still exists, in the order of their paths."""
    requests = []
    for path in (state / REQUESTS_FOLDER).glob("*.json"):
        with suppress(MixkitError):
            requests.append(stored.load(path, VerifyRequest, _KIND, _VERSION))
    return sorted((request for request in requests if os.path.isdir(request.arm)), key=lambda each: each.arm)
