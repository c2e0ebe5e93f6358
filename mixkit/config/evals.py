"""The eval sets that must stay out of every arm, and the findings that the user has accepted."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from mixkit.config.settings import Location, Settings
from mixkit.errors import MixkitError

FirstIndex = Annotated[int, Meta(ge=0, le=1, description="0 or 1")]


@dataclass(frozen=True, kw_only=True)
class ItemFields(Settings):
    """Where a benchmark keeps the parts of its items, by dotted names. Each is found unless it is given."""

    prompt: str | None = None
    answer: str | None = None
    choices: tuple[str, ...] = ()
    """The field that holds all the choices, or one field for each."""
    label: str | None = None
    """The field that says which choice is right: by a letter, an index or its text."""
    first_index: FirstIndex | None = None
    """The index of the first choice, where the labels' range does not show it."""
    classes: tuple[str, ...] = ()
    """The choices themselves, where every row has the same and none holds them."""

    def check(self) -> None:
        for first, second in (("answer", "label"), ("choices", "classes")):
            if getattr(self, first) and getattr(self, second):
                raise MixkitError(f"it replaces `{first}`.", "Give one of them.", setting=second)


@dataclass(frozen=True)
class EvalSet(ItemFields):
    path: tuple[Location, ...]
    field: tuple[str, ...] = ()
    """Dotted names of the fields to look for. Every text field when empty."""

    def check(self) -> None:
        super().check()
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
