"""Define the errors that mixkit raises when it cannot run, and the wording that their messages share."""

import difflib
import importlib
import os
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import NamedTuple, Self


class Setting(NamedTuple):
    """A setting that a message mentions, by its name in Python, with the value to give it, if any."""

    name: str
    value: object = None

    def __str__(self) -> str:
        return self.name if self.value is None else f"{self.name}={self.value!r}"


class Message(str):
    """Text that mentions settings. It reads as Python spells them, and the command line shows their flags.

    Join messages with `Message(a, b)`: an f-string or `+` gives a plain string, without the settings.
    """

    parts: tuple[str | Setting, ...]

    def __new__(cls, *parts: str | Setting) -> Self:
        message = super().__new__(cls, "".join(map(str, parts)))
        message.parts = tuple(
            inner for part in parts for inner in (part.parts if isinstance(part, Message) else [part])
        )
        return message

    def spelled(self, spell: Callable[[Setting], str]) -> str:
        """The text, with each setting written by `spell`."""
        return "".join(spell(part) if isinstance(part, Setting) else part for part in self.parts)


class MixkitError(Exception):
    """mixkit could not run (exit status 2).

    `cause` says what is wrong and `remedy` what to do, each in whole sentences. `path` is the file or folder
    at fault, and `setting` the name of the setting at fault, dotted where it lies inside a table.
    """

    def __init__(
        self,
        cause: str,
        remedy: str = "",
        *,
        path: str | os.PathLike[str] | None = None,
        setting: str | None = None,
    ) -> None:
        super().__init__(cause, remedy)
        self.cause, self.remedy, self.setting = cause, remedy, setting
        self.path = None if path is None else os.fspath(path)

    @property
    def message(self) -> Message:
        """The place, the cause and the remedy. A setting in a file is a key there, and never a flag."""
        place: list[str | Setting] = [self.path, ": "] if self.path else []
        if self.setting:
            place += [self.setting if self.path else Setting(self.setting), ": "]
        return Message(*place, self.cause, " " if self.remedy else "", self.remedy)

    def __str__(self) -> str:
        return str(self.message)


class GateFailed(MixkitError):
    """A step needed a verified arm, and the gate found errors in it (exit status 1)."""


class BadTokenizer(MixkitError):
    """A tokenizer cannot be used. `name` is the tokenizer as it was given, which shows who gave it."""

    def __init__(self, cause: str, remedy: str, name: str = "") -> None:
        super().__init__(cause, remedy, setting="tokenizer")
        self.name = name


class WorkersLost(MixkitError):
    """A cluster gave up on a task. Nothing is wrong with the input, so the same command may succeed."""


def suggest(typed: str, known: Iterable[str]) -> str:
    """Suggest, in one sentence, what someone who typed an unknown name may have meant."""
    names = {name.lower(): name for name in known}
    if close := difflib.get_close_matches(typed.lower(), names, n=1):
        return f"Did you mean {names[close[0]]!r}?"
    return f"Choose from: {', '.join(names.values())}." if names else "None is defined."


def require(module: str, extra: str) -> ModuleType:
    """Import a library that comes with one of mixkit's extras, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MixkitError(
            f"This needs {error.name}, which is not installed.",
            f"In your clone of mixkit, run: pip install '.[{extra}]'",
        ) from error
