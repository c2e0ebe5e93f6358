"""A search's report: an append-only journal with one line of JSON for each finished run.

A line counts once it parses. A crash can tear only the last one, and the next search cuts that off.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, Literal

import msgspec

from mixkit.errors import MixkitError
from mixkit.stored import check_version, to_builtins, to_json

REPORT_NAME = "automix-report.jsonl"
_FORMAT, _VERSION = "mixkit-run", 1
_OPENING = to_json({"format": _FORMAT}).encode()[:-1]
_LONGEST_LINE = 64_000_000

Status = Literal["ok", "failed", "timeout", "nan"]
Source = Literal["uniform", "initial", "propose", "confirm"]
Setup = dict[str, str]


@dataclass(frozen=True)
class RunRecord:
    run: int
    """Counted from 1, in the order that runs were started."""
    status: Status
    source: Source
    ratio: dict[str, float]
    metrics: dict[str, float] = field(default_factory=dict)
    """Each task's figure, as it was measured."""
    score: float | None = None
    """The sum of `metrics` times `weights`. Lower is better."""
    predicted: float | None = None
    """The surrogate's score for this mix before the run."""
    expected_improvement: float | None = None
    predicted_sd: float | None = None
    weights: dict[str, float] = field(default_factory=dict)
    """Their sizes sum to 1. A metric where higher is better has a negative one."""
    seed: int = 0
    error: str | None = None
    log: str | None = None
    setup: Setup = field(default_factory=dict)
    """The corpora and settings of the search. All scored rows of a report have the same."""

    @property
    def ok(self) -> bool:
        return self.status == "ok"


def read_report(path: str | os.PathLike[str]) -> list[RunRecord]:
    """The finished runs of a search, in the order that they finished. A torn last line is passed over."""
    try:
        with open(path, "rb") as file:
            return _parse(file, path)[0]
    except OSError as error:
        raise MixkitError(f"{path}: {error.strerror}. `mixkit search` writes a report.") from error


class Journal:
    """A report that this process alone may append to."""

    def __init__(self, file: BinaryIO, path: Path) -> None:
        self.path, self._file = path, file
        self.rows, self._whole_bytes = _parse(file, path)

    def require(self, setup: Setup) -> None:
        """Refuse to add runs to rows whose scores mean something else."""
        for row in self.rows:
            changed = [key for key in setup | row.setup if setup.get(key) != row.setup.get(key)]
            if changed and row.ok:
                changes = "".join(
                    f"\n  {key}: was {row.setup.get(key, 'absent')}, is now {setup.get(key, 'absent')}"
                    for key in changed
                )
                raise MixkitError(
                    f"{self.path} holds a search with other corpora or settings:{changes}\n"
                    "Their scores cannot be compared. Restore the settings to resume that search, "
                    "or give this one a report of its own with --out."
                )

    def repair(self) -> bool:
        """Leave the file ending with a whole line, and say whether a torn one was cut off."""
        torn = self._file.seek(0, os.SEEK_END) > self._whole_bytes
        if torn:
            self._file.truncate(self._whole_bytes)
        if self._whole_bytes and os.pread(self._file.fileno(), 1, self._whole_bytes - 1) != b"\n":
            self._write(b"\n")
        return torn

    def append(self, row: RunRecord) -> None:
        self._write(to_json({"format": _FORMAT, "version": _VERSION, **to_builtins(row)}).encode() + b"\n")
        self.rows.append(row)

    def _write(self, line: bytes) -> None:
        self._file.write(line)
        self._file.flush()
        os.fsync(self._file.fileno())


@contextmanager
def open_journal(path: Path) -> Iterator[Journal]:
    """Lock the report, which is made if need be. The lock ends with the process, however that ends."""
    import fcntl

    if os.path.lexists(path) and not path.is_file():
        raise MixkitError(f"{path} is not a regular file. Give --out a file's name, such as {REPORT_NAME}.")
    path.parent.mkdir(parents=True, exist_ok=True)
    is_new = not path.exists()
    with path.open("a+b") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise MixkitError(
                f"{path}: another search is writing this report. Wait for it, or give another --out. "
                "To run several proxies at once, give one search --parallel."
            ) from None
        try:
            yield Journal(file, path)
        finally:
            if is_new and not file.seek(0, os.SEEK_END):
                path.unlink(missing_ok=True)


def _parse(file: BinaryIO, path: object) -> tuple[list[RunRecord], int]:
    """The rows, and how many bytes hold them."""
    rows: dict[int, RunRecord] = {}
    whole_bytes = file.seek(0)
    for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE), b""), 1):
        if line.strip():
            try:
                row = _row(line, f"{path}, line {number}")
            except (ValueError, RecursionError) as error:
                if _is_torn(line, bool(rows)) and not file.read(1):
                    break
                raise MixkitError(
                    f"{path}, line {number}: not a row of a search report ({error}). Mend or remove it."
                    if rows or line.startswith(_OPENING)
                    else f"{path} is not a search report, and was left as it is. Name another file."
                ) from None
            if rows.setdefault(row.run, row) is not row:
                raise MixkitError(
                    f"{path}, line {number}: run {row.run} is there twice. Give each search its own report."
                )
        whole_bytes += len(line)
    return list(rows.values()), whole_bytes


def _row(line: bytes, place: str) -> RunRecord:
    content = json.loads(line)
    if not isinstance(content, dict) or content.get("format") != _FORMAT:
        raise ValueError(f'it lacks "format": "{_FORMAT}"')
    check_version(content.get("version"), _VERSION, place)
    row = msgspec.convert(content, RunRecord)
    to_json(row)  # refuses NaN
    if row.ok and (row.score is None or not row.weights or row.weights.keys() - row.metrics):
        raise ValueError("it is marked ok, but lacks its score, weights or metrics")
    return row


def _is_torn(line: bytes, follows_rows: bool) -> bool:
    """Whether a write that stopped half way could have left this last line."""
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return follows_rows or _OPENING.startswith(line.rstrip(b"\0\r\n")[: len(_OPENING)] or b"?")
    return False
