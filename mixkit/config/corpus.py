"""Where the text is, and what the trainer makes of it."""

import os
import re
from dataclasses import dataclass, replace

from mixkit.config.labels import NUMBER, Split
from mixkit.config.settings import Count, Location, Settings, TokenizerName
from mixkit.errors import MixkitError, suggest
from mixkit.trainer_names import TrainerName
from mixkit.urls import is_url

_RAW_FORMATS = ("jsonl", "json", "csv", "tsv")


@dataclass(frozen=True)
class Domain(Settings):
    """One corpus."""

    path: tuple[Location, ...]
    """A file, folder, glob or URL, or a list of them."""
    field: tuple[str, ...] = ()
    """The dotted names of the fields that hold the text. Unless set, found from the data."""
    include: tuple[str, ...] = ()
    """Globs, as in `.gitignore`: read only these files."""
    exclude: tuple[str, ...] = ()
    """Globs of files to leave out."""
    fasta_headers: bool = True
    """False drops the lines of plain files that start with `>`."""
    text: bool = True
    """False leaves the domain out of `compare`'s text-only means."""
    tokenizer: TokenizerName | None = None
    """For files of tokens, their tokenizer, if it is not the trainer's."""
    split_by: tuple[str, ...] = ()
    """One or two fields whose values become domains."""
    where: str | None = None
    """A SQL expression that rows must pass."""
    attributes: tuple[Location, ...] = ()
    """Folders or globs of files with more fields, row for row."""
    topics: Count | None = None
    """How many topics to split into, from 2 to 200."""
    topics_digest: str | None = None
    """In a manifest, the topic model's hash. Another model is refused."""
    label: str | None = None
    """Keep only this label of the split."""

    @property
    def sources(self) -> tuple[str, ...]:
        """Every path that it reads."""
        return self.path + self.attributes

    @property
    def is_remote(self) -> bool:
        return is_url(self.path[0])

    @property
    def objects(self) -> "Domain":
        """The settings that say which files it has, and no others."""
        chosen = ("include", "exclude", "fasta_headers", "tokenizer", "attributes")
        return Domain(self.path, **{key: getattr(self, key) for key in chosen})

    @property
    def fits_labels(self) -> bool:
        """Whether its labels depend on its other rows: topics, and quantiles whose edges are not given."""
        return bool(self.topics) or any(
            it.quantiles and not it.edges for it in map(Split.parse, self.split_by)
        )

    @property
    def is_split(self) -> bool:
        """Whether it stands for a domain for each label."""
        return bool(self.split_by or self.topics) and self.label is None

    @property
    def chooses_rows(self) -> bool:
        return bool(self.split_by or self.topics or self.where)

    @property
    def undivided(self) -> "Domain":
        """The domain that this one is a label of."""
        return self if self.label is None else replace(self, label=None)

    def split_from(self, name: str) -> str:
        """Given this domain's name, give that of the domain that it is a label of."""
        return name.removesuffix(f".{self.label}") if self.label else name

    def is_same_text(self, other: "Domain") -> bool:
        """Say whether two domains read the same rows in the same way, however their paths are spelled."""
        return replace(self.real, text=True) == replace(other.real, text=True)

    @property
    def real(self) -> "Domain":
        """The same domain, with its paths spelled in one way."""
        path, attributes = (
            tuple(it.rstrip("/") if is_url(it) else os.path.realpath(it) for it in each)
            for each in (self.path, self.attributes)
        )
        return replace(self, path=tuple(sorted(path)), attributes=attributes)

    def with_label(self, label: str, like: "Domain | None" = None) -> "Domain":
        """The domain of one label. It keeps the edges and topics that were found for `like`."""
        found = {
            replace(it, edges=()): it
            for it in map(Split.parse, like.split_by if like else ())
            if it.quantiles
        }
        split_by = tuple(str(found.get(it, it)) for it in map(Split.parse, self.split_by))
        digest = self.topics_digest or (like.topics_digest if like and like.topics == self.topics else None)
        return replace(self, split_by=split_by, topics_digest=digest, label=label)

    def check(self) -> None:
        if not self.path:
            raise MixkitError("the list is empty.", "Give a file, a folder or a glob.", setting="path")
        if any(is_url(it) != self.is_remote for it in (*self.path, *filter(is_url, self.attributes))):
            raise MixkitError(
                "some of its files are on disk, and some at URLs.", "Keep to one.", setting="path"
            )
        if "" in self.field or len(set(self.field)) < len(self.field):
            raise MixkitError(
                f"expected names that are not empty, each once, not {list(self.field)}.", setting="field"
            )
        if any(re.fullmatch(NUMBER, each) for each in self.split_by[1:]) and ":" in self.split_by[0]:
            remedy = f"Put a colon before each edge: {':'.join(self.split_by)}."
            raise MixkitError("a comma begins another field.", remedy, setting="split_by")
        if len(self.split_by) > 2:
            raise MixkitError(f"expected one field or two, not {list(self.split_by)}.", setting="split_by")
        object.__setattr__(self, "split_by", tuple(str(Split.parse(each)) for each in self.split_by))
        if self.where is not None and not self.where.strip():
            raise MixkitError("the expression is empty.", "Remove it, or write one.", setting="where")
        if self.label is not None and not (self.split_by or self.topics):
            raise MixkitError("nothing gives the rows a label.", "Add split_by or topics.", setting="label")


@dataclass(frozen=True)
class Trainer(Settings):
    """What your trainer reads. Sizes, shares and checks follow it."""

    extensions: tuple[str, ...] = ()
    """The file endings that it accepts. Unless set, all."""
    raw: tuple[str, ...] = ()
    """Formats that it reads as raw bytes: `jsonl`, `json`, `csv` or `tsv`."""
    nested: bool = True
    """Whether it reads columns inside structs and lists."""
    step_bytes: Count = 5120
    """Text bytes that one step reads."""
    name: TrainerName | None = None
    """Sets an arm's layout. Unless set, `folder`. The flag is `--for`."""
    tokenizer: TokenizerName | None = None
    """A `tokenizer.json`, its folder, a name on the Hugging Face Hub, or `bytes`. `NAME#TOKEN` names the
    end-of-text token."""

    def check(self) -> None:
        """`txt`, `.txt` and `*.txt` all name one ending."""
        object.__setattr__(self, "extensions", tuple(f".{each.strip('*. ')}" for each in self.extensions))
        object.__setattr__(self, "raw", tuple(each.strip("*. ").lower() for each in self.raw))
        for each in self.raw:
            if each not in _RAW_FORMATS:
                raise MixkitError(f"{each!r} cannot be read raw.", suggest(each, _RAW_FORMATS), setting="raw")
