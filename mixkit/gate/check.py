"""What a check is, what it needs in order to run, and what it hands back."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from mixkit.config import Waiver
from mixkit.corpus import Problem
from mixkit.gate.evidence import Evidence
from mixkit.gate.findings import Severity
from mixkit.units import count

REBUILD = "Build the arm again."


class Need(Enum):
    BUILT = "built arm"
    MANIFEST = "manifest"
    TEXT = "text"
    ALL_TEXT = "all text"
    EVALS = "eval set"

    def lacking(self, evidence: Evidence) -> str | None:
        """Why a check with this need cannot run, if it cannot."""
        if self in (Need.BUILT, Need.MANIFEST) and not evidence.manifest and not evidence.manifest_error:
            return "the tree has no manifest"
        if self is Need.MANIFEST and evidence.manifest_error:
            return "the manifest cannot be used"
        if self is Need.EVALS and not evidence.index:
            return "no eval set was given"
        if self in (Need.TEXT, Need.ALL_TEXT) and evidence.structure_only:
            return "no file's content was read (structure only)"
        if self is Need.ALL_TEXT and evidence.unread:
            return f"{count(len(evidence.unread), 'file')} could not be read"
        return None


class Defect(NamedTuple):
    path: str
    message: str
    fix: str
    item: str | None = None
    waivers: Iterable[Waiver] = ()

    @classmethod
    def of(cls, name: str, problem: Problem) -> "Defect":
        return cls(name, problem.cause[:1].upper() + problem.cause[1:], problem.remedy)


class Outcome(NamedTuple):
    assertions: int
    defects: Iterable[Defect]


Rule = Callable[[Evidence], Outcome]


@dataclass(frozen=True)
class Check:
    name: str
    """Stable: users' scripts depend on it."""
    severity: Severity
    needs: tuple[Need, ...]
    rule: Rule
    """Its docstring is the check's entry in docs/checks.md."""


def check(name: str, *needs: Need, severity: Severity = "error") -> Callable[[Rule], Check]:
    return lambda rule: Check(name, severity, needs, rule)


def fix_for(evidence: Evidence, name: str, source_fix: str) -> str:
    """A file that the manifest lists is mended at its source. Any other file can also just go."""
    if name in evidence.listed:
        return f"{source_fix} Then build the arm again."
    return f"{source_fix} Or remove it from the arm."
