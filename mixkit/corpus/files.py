"""Describe a source file: its format, how its text is read, and what can be wrong with it."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from mixkit.config import Trainer
from mixkit.errors import Message, MixkitError
from mixkit.runtime import Stamp
from mixkit.units import count

if TYPE_CHECKING:
    from mixkit.corpus.formats.handler import FormatHandler
    from mixkit.corpus.labels.selection import RowSelection

Compression = Literal["", "gz", "zst", "bz2", "xz"]
ProblemKind = Literal["access", "format", "not-text", "damage", "field", "limit", "overlap"]


@functools.cache
def _handler(name: str) -> "FormatHandler":
    from mixkit.corpus.formats.registry import HANDLERS  # they import this module

    return next(handler for handler in HANDLERS if handler.name == name)


@functools.cache
def _selecting(inner: "FormatHandler") -> "FormatHandler":
    from mixkit.corpus.labels.selection import SelectedRows

    return SelectedRows(inner)


@dataclass(frozen=True, slots=True)
class Format:
    """How a file is stored, as its name says. The properties without a docstring are its handler's."""

    container: str
    """The name of its `FormatHandler`."""
    compression: Compression = ""
    known: bool = True
    """False where the name says nothing, and only the content can show that the file is plain text."""

    @property
    def handler(self) -> "FormatHandler":
        return _handler(self.container)

    @property
    def name(self) -> str:
        """The name to show, which is the usual ending. All plain files are `txt`."""
        return self.handler.endings[0]

    @property
    def extension(self) -> str:
        """The usual ending with its compression: `.txt`, `.jsonl.gz`, `.parquet`.

        For a format that is not linkable, it is that of the JSON Lines which stand for it in an arm.
        """
        if not self.is_linkable:
            return ".jsonl.gz" if self.compression else ".jsonl"
        return f".{self.name}.{self.compression}" if self.compression else f".{self.name}"

    @property
    def family(self) -> str:
        """A name that is equal for formats that one loader reads, such as JSON and JSON Lines."""
        return self.datasets_builder or self.container

    @property
    def is_plain(self) -> bool:
        return self.handler.is_plain

    @property
    def is_linkable(self) -> bool:
        return self.handler.is_linkable

    @property
    def may_be_one_value(self) -> bool:
        return self.handler.may_be_one_value

    @property
    def datasets_builder(self) -> str | None:
        return self.handler.datasets_builder

    @property
    def datatrove_reader(self) -> str | None:
        return self.handler.datatrove_reader

    def is_read_raw(self, trainer: Trainer) -> bool:
        """Say whether the trainer takes such a file's bytes, instead of extracting its text."""
        return self.container in trainer.raw


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """Which fields of a file are its text. The same file and options always give the same text."""

    fields: tuple[str, ...] = ()
    """Dotted names of the fields whose strings, joined by newlines, are a row's text."""
    guessed: bool = False
    """Whether `fields` came from a sample. A row with its text elsewhere is then refused, not skipped."""
    raw: bool = False
    """Take the decompressed bytes as they are, syntax and all."""
    fasta_headers: bool = True
    """False drops a plain file's lines that start with `>`."""
    tokenizer: str = ""
    """For a file of tokens, what `load_tokenizer` takes to load the tokenizer that decodes them."""


@dataclass(frozen=True, slots=True)
class SourceFile:
    """A file as it was when it was listed, with its read options."""

    path: str
    """Absolute, and as it was named: links are not resolved."""
    name: str
    """Relative to its domain."""
    format: Format
    stamp: Stamp
    reading: ReadOptions
    rows: "RowSelection | None" = None
    """Where a domain has only some of its rows, those. Its text, offsets and digest are then theirs alone."""

    @property
    def id(self) -> str:
        """What tells it from the files of all domains: its path, and which rows are read."""
        return f"{self.path}\0{self.rows.key}" if self.rows else self.path

    @property
    def group(self) -> str | None:
        """The `group` for `Runtime.map` with which the domains that divide this file share one read."""
        return self.path if self.rows else None

    @property
    def whole(self) -> "SourceFile":
        return replace(self, rows=None) if self.rows else self

    @property
    def disk_bytes(self) -> int:
        """Its size on disk, or its rows' part of that."""
        return round(self.stamp.size * self.rows.share) if self.rows else self.stamp.size

    @property
    def plain(self) -> bool:
        """Whether the file is one document, and not rows."""
        return self.reading.raw or self.format.handler.is_plain

    @property
    def handler(self) -> "FormatHandler":
        """The handler that gets its text: its format's, or the plain one if it is read raw."""
        handler = _handler("text" if self.reading.raw else self.format.container)
        return _selecting(handler) if self.rows else handler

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
        """Say whether the trainer reads the file, under its own ending or its format's usual one."""
        endings = trainer.extensions
        return not endings or self.name.endswith(endings) or self.format.extension.endswith(endings)

    @property
    def key(self) -> str | None:
        """A cache key for the file's text, or None where nothing may be cached yet."""
        content, reading = self.stamp.key, self.reading
        if (beside := self.handler.other_inputs(self)) is None:
            return None
        return content and (
            f"{content} {self.format.container} {self.format.compression} "
            f"{reading.fields} {reading.guessed} {reading.raw} {reading.fasta_headers}{beside}"
        )


@dataclass(frozen=True)
class Problem:
    """Why a file cannot be read."""

    path: str
    kind: ProblemKind
    """`access`: missing, forbidden, or not a regular file. `format`: not what its name says. `not-text`: an
    image or the like. `damage`: does not decode to its end. `field`: no clear text. `limit`: past a limit.
    `overlap`: in two domains."""
    cause: str
    """The place in the file and what is wrong there, as one sentence."""
    remedy: str

    def __str__(self) -> str:
        return Message(f"{self.path}: ", self.cause, " ", self.remedy)


class Unreadable(MixkitError):
    """The error that lists every file that cannot be read."""

    _MOST_ALIKE = 5

    def __init__(self, *problems: Problem) -> None:
        super().__init__(problems[0].cause, problems[0].remedy, path=problems[0].path)
        self.args = self.problems = problems

    @property
    def message(self) -> Message:
        if len(self.problems) == 1:
            return super().message
        alike: dict[Problem, list[Problem]] = {}
        for each in self.problems:  # a wrong field is one mistake, however many shards it fails in
            alike.setdefault(replace(each, path="") if each.kind == "field" else each, []).append(each)
        shown = (
            each
            for first, *rest in alike.values()
            for each in (
                [replace(first, path=f"{first.path} and {len(rest):,} more")]
                if len(rest) >= self._MOST_ALIKE
                else [first, *rest]
            )
        )
        lines = (Message("\n  ", str(each)) for each in shown)
        return Message(f"{count(len(self.problems), 'file')} cannot be read:", *lines)


def disk_bytes(files: Iterable[SourceFile]) -> int:
    """Add up the files' bytes on disk, or the share of those that their chosen rows take."""
    return sum(file.disk_bytes for file in files)


def refuse(problems: Iterable[Problem | None]) -> None:
    """Raise `Unreadable` if there is any problem."""
    if found := [problem for problem in problems if problem]:
        raise Unreadable(*found)
