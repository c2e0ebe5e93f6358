"""A source file, the way its text is got, and what can be wrong with it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from mixkit.config import Trainer
from mixkit.corpus.formats.detection import Format, accepts
from mixkit.errors import Message, MixkitError
from mixkit.runtime import Stamp
from mixkit.units import count

ProblemKind = Literal["access", "format", "not-text", "damage", "field", "limit"]


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """How a file's text is got. The same file and reading always give the same text."""

    fields: tuple[str, ...] = ()
    """Dotted names of the fields whose strings, joined by newlines, are a row's text."""
    guessed: bool = False
    """Whether `fields` came from a sample. A row with its text elsewhere is then refused, not skipped."""
    raw: bool = False
    """Take the decompressed bytes as they are, syntax and all."""
    fasta_headers: bool = True
    """False drops a plain file's lines that start with `>`."""


@dataclass(frozen=True, slots=True)
class SourceFile:
    path: str
    """Absolute, and as it was named: links are not resolved."""
    name: str
    """Relative to its domain."""
    format: Format
    stamp: Stamp
    reading: ReadOptions

    @property
    def plain(self) -> bool:
        """Whether the file is one document, and not rows."""
        return self.reading.raw or self.format.container == "text"

    @property
    def verbatim(self) -> bool:
        """Whether the bytes on disk are the text."""
        return self.plain and not self.format.compression and self.reading.fasta_headers

    @property
    def own_extension(self) -> str:
        """The ending that the file's name has, as it is spelled there."""
        base = self.name.rpartition("/")[2]
        return base[len(base.rsplit(".", self.format.known + bool(self.format.compression))[0]) :]

    def is_accepted(self, trainer: Trainer) -> bool:
        """Whether the trainer reads the file, under its own ending or its format's usual one."""
        return (
            not trainer.extensions or accepts(trainer, self.name) or accepts(trainer, self.format.extension)
        )

    @property
    def key(self) -> str | None:
        """A cache key for the file's text, or None where nothing may be cached yet."""
        content, reading = self.stamp.key, self.reading
        return content and (
            f"{content} {self.format.container} {self.format.compression} "
            f"{reading.fields} {reading.guessed} {reading.raw} {reading.fasta_headers}"
        )


@dataclass(frozen=True)
class Problem:
    """Why a file cannot be read."""

    path: str
    kind: ProblemKind
    """`access`: missing, forbidden, or not a regular file. `format`: not what its name says. `not-text`: an
    image or the like. `damage`: does not decode to its end. `field`: no clear text. `limit`: past a limit."""
    cause: str
    """The place in the file and what is wrong there, as one sentence."""
    remedy: str

    def __str__(self) -> str:
        return f"{self.path}: {self.cause} {self.remedy}"


class Unreadable(MixkitError):
    """Every file that cannot be read, in one error."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(problems[0].cause, problems[0].remedy, path=problems[0].path)
        self.args = self.problems = problems

    @property
    def message(self) -> Message:
        if len(self.problems) == 1:
            return super().message
        lines = (Message(f"\n  {each.path}: ", each.cause, " ", each.remedy) for each in self.problems)
        return Message(f"{count(len(self.problems), 'file')} cannot be read:", *lines)


def refuse(problems: Iterable[Problem | None]) -> None:
    """Raise `Unreadable` if there is any problem."""
    if found := [problem for problem in problems if problem]:
        raise Unreadable(*found)
