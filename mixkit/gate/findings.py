"""Define what the gate reports, as data."""

from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning"]


@dataclass(frozen=True, slots=True)
class Finding:
    """One thing that a check found wrong."""

    check: str
    severity: Severity
    """An error fails the gate. A warning does not."""
    path: str
    """The file or folder, from the arm's top. `.` is the arm as a whole."""
    message: str
    fix: str
    item: str | None = None
    """The eval item that leaked, such as `gsm8k_test:17`."""


@dataclass(frozen=True)
class Waived:
    """A finding that the user accepted, with their reason."""

    finding: Finding
    reason: str


@dataclass(frozen=True)
class Verdict:
    """One run of the gate on one arm. `mixkit verify --json` prints these fields."""

    arm: str
    """The arm's absolute path."""
    ok: bool
    findings: tuple[Finding, ...]
    leaked_ids: tuple[str, ...]
    """Each eval item found in the arm, waived or not."""
    skipped: tuple[str, ...]
    skipped_because: dict[str, str]
    waived: tuple[Waived, ...]
    checks: dict[str, int]
    """Each check that ran, and how many assertions it made."""
    files: int
    text_bytes: int | None
    """None when some file was not read to its end."""
    eval_items: int
    too_short_ids: tuple[str, ...]
    """The eval items whose question is too short to be found by itself."""
    structure_only: bool
    trainer: str
    """The trainer that it was checked for, such as `folder` or `nanochat`."""
    unread_files: int
    """How many files could not be read. The checks of text say nothing of those."""
    can_build_again: bool
    """Whether the manifest or the configuration says what the arm should be."""

    @property
    def errors(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.severity == "error")

    @property
    def assertions(self) -> int:
        return sum(self.checks.values())
