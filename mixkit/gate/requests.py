"""What the gate was last asked about each arm.

The request is kept, not the verdict, which could go stale: the report runs the gate again.
"""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mixkit import stored
from mixkit.errors import MixkitError
from mixkit.seeds import fingerprint

_FOLDER, _KIND, _VERSION = "verified", "verify-request", 1


@dataclass(frozen=True)
class Request:
    """The arguments of one run of the gate. All paths are absolute."""

    arm: str
    evals: tuple[str, ...] = ()
    run_bytes: int | None = None
    structure_only: bool = False
    reworded: bool | None = None
    reworded_model: str | None = None


def save_request(state: Path, request: Request) -> None:
    with suppress(OSError):  # a read-only state folder must not change the verdict
        stored.save(state / _FOLDER / f"{fingerprint(request.arm)}.json", request, _KIND, _VERSION)


def load_requests(state: Path) -> list[Request]:
    """The latest request for each arm that still exists, in the order of their paths."""
    requests = []
    for path in (state / _FOLDER).glob("*.json"):
        with suppress(MixkitError):
            requests.append(stored.load(path, Request, _KIND, _VERSION))
    return sorted((request for request in requests if os.path.isdir(request.arm)), key=lambda each: each.arm)
