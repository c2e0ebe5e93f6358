"""Define a check: what it needs in order to run, and what it yields."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum

from mixkit.config import Waiver
from mixkit.gate.evidence import Evidence
from mixkit.gate.findings import Finding, Severity, Waived
from mixkit.units import count

REBUILD = "Build the arm again."


class Need(Enum):
    """What a check cannot run without."""

    BUILT = "built arm"
    MANIFEST = "manifest"
    TEXT = "text"
    ALL_TEXT = "all text"
    EVALS = "eval set"

    def lacking(self, evidence: Evidence) -> str | None:
        """Why a check with this need cannot run, if it cannot."""
        if self in (Need.BUILT, Need.MANIFEST) and not evidence.manifest and not evidence.manifest_error:
            return "the folder has no manifest"
        if self is Need.MANIFEST and evidence.manifest_error:
            return "the manifest cannot be used"
        if self is Need.EVALS and not evidence.index:
            return "no eval set was given"
        if self in (Need.TEXT, Need.ALL_TEXT) and evidence.structure_only:
            return "no file's content was read (structure only)"
        if self is Need.ALL_TEXT and evidence.unread:
            return f"{count(len(evidence.unread), 'file')} could not be read"
        if self is Need.ALL_TEXT and evidence.stream and evidence.manifest and not evidence.stream.labelled:
            return "the domain of some documents is not known"
        return None


Assertions = Iterator[Finding | Waived | None]
"""What a check yields: one value for each fact that it tests, which is None where the fact holds."""


@dataclass(frozen=True)
class Check:
    """One named rule of the gate."""

    name: str
    """Stable: users' scripts depend on it."""
    severity: Severity
    needs: tuple[Need, ...]
    rule: Callable[[Evidence], Assertions]
    """Its docstring is the check's entry in docs/reference/checks.md."""

    def finding(self, path: str, message: str, fix: str, item: str | None = None) -> Finding:
        return Finding(self.name, self.severity, path, message, fix, item)

    def each(self, names: Iterable[str], wrong: Mapping[str, str], fix: str) -> Assertions:
        """Assert of each name that it is not among those that `wrong` has a message for."""
        return (self.finding(name, wrong[name], fix) if name in wrong else None for name in names)

    def readable(self, evidence: Evidence, *kinds: str) -> Assertions:
        """Assert of each file that reading it met no problem of these kinds."""
        for name in evidence.stamps:
            if (problem := evidence.content.problems.get(name)) and problem.kind in kinds:
                yield self.finding(name, problem.cause[:1].upper() + problem.cause[1:], problem.remedy)
            else:
                yield None


def check(
    name: str, *needs: Need, severity: Severity = "error"
) -> Callable[[Callable[[Evidence], Assertions]], Check]:
    """Make a `Check` of the decorated function."""
    return lambda rule: Check(name, severity, needs, rule)


def waivable(finding: Finding, waivers: Sequence[Waiver]) -> Finding | Waived:
    """Mark a finding as accepted if there is a waiver for it."""
    return Waived(finding, waivers[0].reason) if waivers else finding


def fix_for(evidence: Evidence, name: str, source_fix: str) -> str:
    """Word a fix. A file that the manifest lists is fixed at its source, and any other can also just go."""
    if name in evidence.listed:
        return f"{source_fix} Then build the arm again."
    return f"{source_fix} Or remove it from the arm."
