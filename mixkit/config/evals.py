"""The eval sets that must stay out of every arm, and the findings that the user has accepted."""

from dataclasses import dataclass

from mixkit.config.settings import Location, Settings
from mixkit.errors import MixkitError


@dataclass(frozen=True)
class EvalSet(Settings):
    path: tuple[Location, ...]
    field: tuple[str, ...] = ()
    """Dotted names of the fields to look for. Every text field when empty."""

    def check(self) -> None:
        if not self.path:
            raise MixkitError("the list is empty.", "Name a file, a folder or a glob.", setting="path")


@dataclass(frozen=True)
class Waiver(Settings):
    reason: str
    item: str | None = None
    """An eval item, as a finding names it (`gsm8k_test:17`), or by its own id, or a glob."""
    file: str | None = None
    """A file of the arm, as a finding names it, or a glob."""

    def check(self) -> None:
        if not self.reason.strip():
            raise MixkitError("it is empty.", "Say why this leak is accepted.", setting="reason")
        if not self.item and not self.file:
            raise MixkitError(
                "a waiver must say what it waives.", 'Add item = "SET:ROW", file = "PATH" or both.'
            )
