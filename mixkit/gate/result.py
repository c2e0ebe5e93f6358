"""Define the gate's result, and the proof of a pass that only the gate hands out."""

from dataclasses import dataclass, field, fields
from pathlib import Path

from mixkit.arms import Manifest
from mixkit.corpus import SourceFile, require_unchanged
from mixkit.errors import GateFailed, MixkitError
from mixkit.gate.findings import Verdict
from mixkit.units import count


class ArmFailed(GateFailed):
    """The error for an arm that failed, with all that the gate found."""

    verdict: Verdict


@dataclass(frozen=True)
class VerifiedArm:
    """An arm that passed the full gate. Get one from `GateResult.verified`."""

    path: Path
    manifest: Manifest
    domains: dict[str, tuple[SourceFile, ...]]
    """Each domain's files as the gate read them, by their paths inside the arm."""
    text_bytes: dict[str, int]
    """The text bytes that the gate counted in each file, by `SourceFile.path`."""

    def require_unchanged(self) -> None:
        """Raise `MixkitError` if a file has changed since the gate read it."""
        for files in self.domains.values():
            for file in files:
                require_unchanged(file)


@dataclass(frozen=True)
class GateResult(Verdict):
    """A verdict that can also hand out the arm, if it passed."""

    _passed: VerifiedArm | None = field(default=None, repr=False, compare=False)

    @property
    def verdict(self) -> Verdict:
        """The result as plain data, to store or print."""
        return Verdict(**{each.name: getattr(self, each.name) for each in fields(Verdict)})

    def verified(self) -> VerifiedArm:
        """The arm, for a trainer. Raises unless it has a manifest and passed with its content read."""
        if self._passed:
            return self._passed
        if self.ok:
            why = "its content was not read" if self.structure_only else "it has no manifest"
            raise MixkitError(f"{self.arm} is not verified: {why}.", "Run the full gate on a built arm.")
        first = self.errors[0]
        failure = ArmFailed(
            f"{self.arm} failed the gate with {count(len(self.errors), 'error')}. "
            f"The first is {first.check} at {first.path}: {first.message}",
            first.fix,
        )
        failure.verdict = self.verdict
        raise failure
