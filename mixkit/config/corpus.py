"""Where the text is, and what the trainer makes of it."""

from dataclasses import dataclass
from typing import Literal

from mixkit.config.settings import Count, Location, Settings, TokenizerName
from mixkit.errors import MixkitError, suggest

TrainerName = Literal[
    "folder", "stream", "nanochat", "litgpt", "nanogpt", "modded-nanogpt", "megatron", "nanotron", "olmo-core"
]

_RAW_FORMATS = ("jsonl", "json", "csv", "tsv")


@dataclass(frozen=True)
class Domain(Settings):
    """A named set of files: a file, a folder, a glob or a list of them."""

    path: tuple[Location, ...]
    field: tuple[str, ...] = ()
    """Dotted names of the fields that hold the text, in order. Found from the data when empty."""
    include: tuple[str, ...] = ()
    """Globs, as in `.gitignore`. With any, only the files that match are read."""
    exclude: tuple[str, ...] = ()
    fasta_headers: bool = True
    """False drops the lines of plain files that start with `>`."""
    text: bool = True
    """False leaves the domain out of text-only blends."""
    tokenizer: TokenizerName | None = None
    """For files of tokens, the tokenizer that wrote them, where that is not the trainer's."""

    def check(self) -> None:
        if not self.path:
            raise MixkitError("the list is empty.", "Give a file, a folder or a glob.", setting="path")
        if "" in self.field or len(set(self.field)) < len(self.field):
            raise MixkitError(
                f"expected names that are not empty, each once, not {list(self.field)}.", setting="field"
            )


@dataclass(frozen=True)
class Trainer(Settings):
    """The trainer profile: what the user's trainer will read."""

    extensions: tuple[str, ...] = ()
    """The endings that it accepts, such as `.txt` or `.jsonl.gz`. Empty means all that mixkit knows."""
    raw: tuple[str, ...] = ()
    """The formats that it takes as raw bytes instead of extracting text, such as `jsonl`."""
    nested: bool = True
    """Whether it reads Parquet columns inside structs and lists."""
    step_bytes: Count = 5120
    """Text bytes that one step reads."""
    name: TrainerName | None = None
    """Which trainer it is. That sets an arm's layout, and the order in which the gate reads it."""
    tokenizer: TokenizerName | None = None
    """A `tokenizer.json`, its folder, a name on the Hugging Face Hub, or `bytes`."""

    def check(self) -> None:
        """`txt`, `.txt` and `*.txt` all name one ending."""
        object.__setattr__(self, "extensions", tuple(f".{each.strip('*. ')}" for each in self.extensions))
        object.__setattr__(self, "raw", tuple(each.strip("*. ").lower() for each in self.raw))
        for each in self.raw:
            if each not in _RAW_FORMATS:
                raise MixkitError(f"{each!r} cannot be read raw.", suggest(each, _RAW_FORMATS), setting="raw")
