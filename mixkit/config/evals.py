"""The eval sets that must stay out of every arm, and the findings that the user has accepted."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from mixkit.config.settings import Location, Settings
from mixkit.errors import MixkitError

FirstIndex = Annotated[int, Meta(ge=0, le=1, description="0 or 1")]


@dataclass(frozen=True, kw_only=True)
class ItemFields(Settings):
    """Where a benchmark keeps the parts of its items, as dotted names. Each is found unless it is set."""

    prompt: str | None = None
    """The whole prompt."""
    answer: str | None = None
    """The answer."""
    choices: tuple[str, ...] = ()
    """All the choices, or one field for each."""
    label: str | None = None
    """Which choice is right: a letter, an index or its text."""
    first_index: FirstIndex | None = None
    """0 or 1, where the labels' range does not show it."""
    classes: tuple[str, ...] = ()
    """The choices themselves, where no row holds them."""

    def check(self) -> None:
        for first, second in (("answer", "label"), ("choices", "classes")):
            if getattr(self, first) and getattr(self, second):
                raise MixkitError(f"it replaces `{first}`.", "Give one of them.", setting=second)


@dataclass(frozen=True)
class EvalSet(ItemFields):
    """A benchmark that must stay out of every arm."""

    path: tuple[Location, ...]
    """A file, folder, glob or URL, or a list of them."""
    field: tuple[str, ...] = ()
    """The only fields to look for. Unless set, every string."""

    def check(self) -> None:
        super().check()
        if not self.path:
            raise MixkitError("the list is empty.", "Name a file, a folder or a glob.", setting="path")


@dataclass(frozen=True)
class Waiver(Settings):
    """A leak that you accept. Give `item`, `file` or both."""

    reason: str
    """Why."""
    item: str | None = None
    """An item (`gsm8k:17`), its own id, or a glob."""
    file: str | None = None
    """`DOMAIN/FILE`, or a glob."""

    def check(self) -> None:
        if not self.reason.strip():
            raise MixkitError("it is empty.", "Say why this leak is accepted.", setting="reason")
        if not self.item and not self.file:
            raise MixkitError(
                "a waiver must say what it waives.", 'Add item = "SET:ROW", file = "PATH" or both.'
            )
