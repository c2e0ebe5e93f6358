"""Read and append to a search's report, which has one line of JSON for each finished run.

A line counts once it parses. A crash can tear only the last one, and the next search cuts that off.
"""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, Literal

import msgspec

from mixkit.errors import Message, MixkitError, Setting
from mixkit.stored import check_version, to_builtins, to_json

REPORT_NAME = "automix-report.jsonl"
_FORMAT, _VERSION = "mixkit-run", 2
_OPENING = to_json({"format": _FORMAT}).encode()[:-1]
_LONGEST_LINE = 64_000_000
_OUT = Setting("out")

Status = Literal["ok", "failed", "timeout", "nan"]
RunSource = Literal["uniform", "estimate", "initial", "propose", "confirm"]
"""Why a mix was run: as the baseline, the estimate's best or a random draw, for its expected improvement,
or as the search's best."""
Setup = dict[str, str]


@dataclass(frozen=True)
class ItemScores:
    """What a run shows of how one metric varies over its items."""

    chosen_on: float | None = None
    """The metric on the items that may choose the mix."""
    held_back: tuple[float, ...] = ()
    """The metric on each group of the other items."""
    stderr: float | None = None
    """The metric's standard error, as an evaluation harness gave it."""


@dataclass(frozen=True)
class RunRecord:
    """One line of the report: a run's mix, what was predicted for it, and what it measured."""

    run: int
    """Counted from 1, in the order that runs were started."""
    status: Status
    source: RunSource
    ratio: dict[str, float]
    """The mix, by domain."""
    metrics: dict[str, float] = field(default_factory=dict)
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
    """The corpora and settings of the search. All scored runs of a report have the same."""
    unscored: dict[str, float] = field(default_factory=dict)
    """What was measured besides the tasks: each domain's held-out loss, or a trainer's other metrics."""
    higher_is_better: dict[str, bool] = field(default_factory=dict)
    """The direction of each unscored metric, where it is known."""
    items: dict[str, ItemScores] = field(default_factory=dict)
    digests: dict[str, str] = field(default_factory=dict)
    """A hash of each domain's text."""

    @property
    def ok(self) -> bool:
        return self.status == "ok"


def read_report(path: str | os.PathLike[str]) -> list[RunRecord]:
    """Read the finished runs of a search, in the order that they finished. A torn last line is skipped."""
    try:
        with open(path, "rb") as file:
            return _parse(file, path)[0]
    except OSError as error:
        raise MixkitError(
            f"{error.strerror}.", "`mixkit search` writes a log of its runs.", path=path
        ) from error


class Report:
    """An open report, which this process alone may append to."""

    def __init__(self, file: BinaryIO, path: Path) -> None:
        self.path, self._file = path, file
        self.records, self._whole_bytes = _parse(file, path)

    def require(self, setup: Setup, domain_changes: Callable[[RunRecord], Iterable[str]]) -> None:
        """Refuse a setup under which new scores would not compare with those in the report."""
        for record in (record for record in self.records if record.ok and record.setup != setup):
            old = record.setup
            changes = "".join(f"  {each}\n" for each in domain_changes(record)) + "".join(
                f"  {key}: was {old.get(key, 'absent')}, is now {setup.get(key, 'absent')}\n"
                for key in setup | old
                if setup.get(key) != old.get(key)
            )
            raise MixkitError(
                f"holds a search with other corpora or settings:\n{changes}Their scores cannot be compared.",
                Message(
                    "Restore the settings to resume that search. Or give this one another ",
                    _OUT,
                    ", and let it learn from those runs with ",
                    Setting("earlier_runs", str(self.path)),
                    ".",
                ),
                path=self.path,
            )

    def repair(self) -> bool:
        """Leave the file ending with a whole line, and say whether a torn one was cut off."""
        torn = self._file.seek(0, os.SEEK_END) > self._whole_bytes
        if torn:
            self._file.truncate(self._whole_bytes)
        if self._whole_bytes and os.pread(self._file.fileno(), 1, self._whole_bytes - 1) != b"\n":
            self._write("\n")
        return torn

    def append(self, record: RunRecord) -> None:
        self._write(to_json({"format": _FORMAT, "version": _VERSION, **to_builtins(record)}) + "\n")
        self.records.append(record)

    def _write(self, line: str) -> None:
        self._file.write(line.encode())
        self._file.flush()
        os.fsync(self._file.fileno())


@contextmanager
def open_report(path: Path) -> Iterator[Report]:
    """Lock the report, which is made if need be. The lock ends with the process, however that ends."""
    import fcntl

    if os.path.lexists(path) and not path.is_file():
        remedy = Message("Give a file's name, as in ", Setting("out", REPORT_NAME), ".")
        raise MixkitError("is not a regular file.", remedy, path=path)
    path.parent.mkdir(parents=True, exist_ok=True)
    is_new = not path.exists()
    with path.open("a+b") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            hint = Message("To run several proxies at once, give one search ", Setting("parallel"), ".")
            remedy = Message("Wait for it, or give another ", _OUT, ". ", hint)
            raise MixkitError("another search is writing this log.", remedy, path=path) from None
        try:
            yield Report(file, path)
        finally:
            if is_new and not file.seek(0, os.SEEK_END):
                path.unlink(missing_ok=True)


def _parse(file: BinaryIO, path: str | os.PathLike[str]) -> tuple[list[RunRecord], int]:
    """Read the records, and count the bytes that hold them."""
    records: dict[int, RunRecord] = {}
    whole_bytes = file.seek(0)
    for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE), b""), 1):
        if line.strip():
            try:
                record = _parse_line(line, f"{path}, line {number}")
            except (ValueError, RecursionError) as error:
                if _is_torn(line, bool(records)) and not file.read(1):
                    break
                if records or line.startswith(_OPENING):
                    cause = f"line {number}: not a row of a search's log ({error})."
                    raise MixkitError(cause, "Fix or remove it.", path=path) from None
                cause = "is not a search's log, and was left as it is."
                raise MixkitError(cause, "Name another file.", path=path) from None
            if records.setdefault(record.run, record) is not record:
                cause = f"line {number}: run {record.run} is there twice."
                raise MixkitError(cause, "Give each search its own log.", path=path)
        whole_bytes += len(line)
    return list(records.values()), whole_bytes


def _parse_line(line: bytes, place: str) -> RunRecord:
    content = json.loads(line)
    if not isinstance(content, dict) or content.get("format") != _FORMAT:
        raise ValueError(f'it lacks "format": "{_FORMAT}"')
    check_version(content.get("version"), _VERSION, place)
    record = msgspec.convert(content, RunRecord)
    to_json(record)  # refuses NaN
    if record.ok and (record.score is None or not record.weights or record.weights.keys() - record.metrics):
        raise ValueError("it is marked ok, but lacks its score, weights or metrics")
    return record


def _is_torn(line: bytes, follows_records: bool) -> bool:
    """Whether a write that stopped half way could have left this last line."""
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return follows_records or _OPENING.startswith(line.rstrip(b"\0\r\n")[: len(_OPENING)] or b"?")
    return False
