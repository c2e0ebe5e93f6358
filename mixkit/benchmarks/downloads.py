"""Find a task's files: at the path that was given, or as a pinned download."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from mixkit.benchmarks.bfcl import ANSWER_FOLDER, with_other_halves
from mixkit.benchmarks.remote_sets import on_disk
from mixkit.config import Task
from mixkit.errors import Message, MixkitError, Setting
from mixkit.remote.store import url_of
from mixkit.stored import replacing
from mixkit.urls import is_url

MIRROR_VARIABLE = "MIXKIT_TASK_MIRROR"
_UPSTREAM = "https://raw.githubusercontent.com"
_WAIT_S = 15
_LARGEST = 16_000_000


@dataclass(frozen=True)
class Pinned:
    """A published file, fixed by its commit and its hash."""

    name: str
    """Its path among the downloads."""
    source: str
    """OWNER/REPOSITORY/COMMIT/PATH"""
    sha256: str


_BFCL = (
    "ShishirPatil/gorilla/6ea57973c7a6097fd7c5915698c54c17c5b1b6c8/"
    "berkeley-function-call-leaderboard/bfcl_eval/data"
)
BENCHMARKS = {
    "gsm8k": (
        Pinned(
            "gsm8k_test.jsonl",
            "openai/grade-school-math/3101c7d5072418e28b9008a6636bde82a006892c/"
            "grade_school_math/data/test.jsonl",
            "3730d312f6e3440559ace48831e51066acaca737f6eabec99bccb9e4b3c39d14",
        ),
    ),
    "humaneval": (
        Pinned(
            "HumanEval.jsonl.gz",
            "openai/human-eval/6d43fb980f9fee3c892a914eda09951f772ad10d/data/HumanEval.jsonl.gz",
            "b796127e635a67f93fb35c04f4cb03cf06f38c8072ee7cee8833d7bee06979ef",
        ),
    ),
    "bfcl": (
        Pinned(
            "bfcl/BFCL_v4_simple_python.json",
            f"{_BFCL}/BFCL_v4_simple_python.json",
            "82dd63ba502eb2520c6b5d1d9a5c4b590e03ff261565175561f6228a367d1991",
        ),
        Pinned(
            f"bfcl/{ANSWER_FOLDER}/BFCL_v4_simple_python.json",
            f"{_BFCL}/{ANSWER_FOLDER}/BFCL_v4_simple_python.json",
            "90cd5bc653690ee8e459b5b3f3fc9458606f7f3fcbf795bb51b7dc581f8c86dc",
        ),
    ),
}


def task_paths(name: str, task: Task, state: Path) -> tuple[str, ...]:
    """Find a task's files or folders. There are none for a task that only names a domain or a metric."""
    if task.path is not None and is_url(task.path):
        return task.path, *(url_of(path) or path for path in with_other_halves(on_disk(task.path, state))[1:])
    if task.path is not None:
        return with_other_halves(os.path.abspath(task.path))
    return tuple(str(fetch(name, pinned, state / "tasks")) for pinned in BENCHMARKS.get(name.lower(), ()))


def fetch(task: str, pinned: Pinned, folder: Path) -> Path:
    """Download a pinned file into `folder`, unless it is there with the right hash."""
    path = folder / pinned.name
    if path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == pinned.sha256:
        return path
    from http.client import HTTPException
    from urllib.request import urlopen

    url = f"{(os.environ.get(MIRROR_VARIABLE) or _UPSTREAM).rstrip('/')}/{pinned.source}"
    remedy = Message(
        "Give a copy on disk: ", Setting("tasks", {task: "PATH"}), f", or `path` under [tasks.{task}]."
    )
    try:
        with urlopen(url, timeout=_WAIT_S) as response:
            content = response.read(_LARGEST)
    except (OSError, HTTPException, ValueError) as error:
        raise MixkitError(f"Task {task}: could not download {url} ({error}).", remedy) from error
    if (found := hashlib.sha256(content).hexdigest()) != pinned.sha256:
        raise MixkitError(
            f"Task {task}: {url} has the SHA-256 {found}, not the pinned {pinned.sha256}.", remedy
        )
    with replacing(path) as scratch:
        scratch.write_bytes(content)
    return path
