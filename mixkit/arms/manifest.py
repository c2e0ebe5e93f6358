"""Store and load the record of an arm: every file, byte count, share and anchor, and what the build checked.

Paths outside the arm are absolute in memory. In the file they are relative to its folder wherever both
lie in one checkout. Nothing here depends on the time, the cache or the number of workers.
"""

import functools
import json
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import msgspec
import xxhash

from mixkit import stored
from mixkit.anchors import Anchors
from mixkit.arms.paths import ArmPaths, PathLike, manifest_path, relative_from
from mixkit.config import Arm, Domain, EvalSet, HeldOutSettings, Trainer, Waiver
from mixkit.config.settings import rebased
from mixkit.corpus import ReadOptions, Span
from mixkit.errors import MixkitError
from mixkit.leaks import CommonText
from mixkit.remote import RemoteObject
from mixkit.urls import absolute

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

FORMAT, VERSION = "mixkit-manifest", 2
SHARE_TOLERANCE = 0.001
"""In total variation over text bytes."""

_LISTS = ("files", "held_out", "dropped", "used", "validation", "objects")

ShardRole = Literal["training", "validation", "index"]

T = TypeVar("T", bound="DataclassInstance")


class ArmFile(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """One file of an arm's folder."""

    path: str
    """Inside the arm: `FOLDER/NAME`."""
    source: str
    text_bytes: int
    documents: int
    disk_bytes: int
    digest: str
    """Of this file's text, as `corpus.scan` gives it."""
    reading: ReadOptions = ReadOptions()
    link: bool = True
    """False for a regular file inside the arm."""
    spans: tuple[Span, ...] = ()
    """The text of `source` that this file was written from. Empty for a link to the source itself."""
    source_digest: str = ""
    """Given with `spans`."""
    repeat: int = 0
    """Which pass over the domain's text this file belongs to. Above 0, the arm repeats it on purpose."""
    origin: str = ""
    """The source's name in its domain, given where eval text was found in it: a waiver may use it."""


class Shard(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """One file of a stream. An `index` goes with a file of tokens, and holds no text."""

    path: str
    role: ShardRole
    disk_bytes: int
    checksum: str
    """Of its bytes on disk."""
    text_bytes: int = 0
    documents: int = 0
    tokens: int = 0


class UsedText(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """Text of one source file that a stream holds `times` times. `digest` is the whole file's."""

    source: str
    digest: str
    spans: tuple[Span, ...]
    times: int = 1
    origin: str = ""
    """The source's name in its domain, given with the eval `items` found in it: a waiver may use it."""
    items: tuple[str, ...] = ()


class HeldOut(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """Text of one source file that no arm may hold. `digest` and `text_bytes` are the whole file's."""

    source: str
    digest: str
    text_bytes: int
    spans: tuple[Span, ...]
    copy: bool = False
    """True where this is a copy of held-out text, and not the place that it was drawn from."""


class DroppedDocument(msgspec.Struct, frozen=True, gc=False):
    """One dropped row, or run of lines, and what was found in it."""

    row: int
    """From 1; 0 in a plain file."""
    offset: int
    text_bytes: int
    kind: str
    excerpt: str
    items: tuple[str, ...]


class Dropped(msgspec.Struct, frozen=True, gc=False):
    """Text of one source file that was left out because of the eval sets."""

    source: str
    digest: str
    spans: tuple[Span, ...]
    items: tuple[str, ...]
    """The eval items found in it. Empty for a file that is itself part of an eval set."""
    documents: tuple[DroppedDocument, ...] = ()


@dataclass(frozen=True)
class DuplicateCounts:
    """The text bytes of one domain in documents that are exact copies of others."""

    kept_bytes: int = 0
    """Of its available text, the copies of its own documents."""
    repeated_bytes: int = 0
    """Of what the arm holds of it, the copies of other documents in the arm. Repeats do not count."""
    elsewhere_bytes: int = 0
    """How much of its text the arm also holds as part of other domains."""
    dropped_bytes: int | None = None
    """The copies that are not available. None unless the arm is to hold each document once."""
    exact: bool = True
    """False where they were counted in a sample."""

    def epochs(self, passes: float, available_bytes: int) -> float:
        """Turn passes over the available text into the times that an arm holds the distinct text."""
        return (passes * available_bytes + self.elsewhere_bytes) / (available_bytes - self.kept_bytes)


@dataclass(frozen=True, kw_only=True)
class ArmDomain:
    """What an arm holds of one domain, and what it must not hold."""

    folder: str
    settings: Domain
    asked: float
    achieved: float
    text_bytes: int
    documents: int
    copied_bytes: int
    """The text bytes of its pieces, each counted once."""
    available_bytes: int
    """The domain's text bytes, less what is held out or dropped."""
    files: tuple[ArmFile, ...]
    held_out: tuple[HeldOut, ...]
    dropped: tuple[Dropped, ...]
    held_out_id: str = ""
    """Equal for the arms that hold out the same text of this domain."""
    earlier_bytes: int = 0
    """How much of its available text the earlier stages hold, with their repeats."""
    used: tuple[UsedText, ...] = ()
    """A stream's text, in place of `files`."""
    validation: tuple[UsedText, ...] = ()
    """The held-out text in a stream's validation file."""
    tokens: int | None = None
    longest_document: int | None = None
    """A stream's longer documents are cut."""
    common_text: tuple[CommonText, ...] = ()
    """The parts of eval items that the whole domain has everywhere, and that are therefore no leaks."""
    duplicates: DuplicateCounts = DuplicateCounts()
    unfetched_bytes: int = 0
    """How much of `available_bytes` is an estimate, of the remote files that were not fetched."""
    objects: tuple[RemoteObject, ...] = ()
    """The remote files that were. Of the domains that share them, the first lists them."""

    @property
    def epochs(self) -> float:
        """How often this arm and its earlier stages hold the domain's distinct text."""
        return self.duplicates.epochs(self.passes, self.available_bytes)

    @property
    def passes(self) -> float:
        """How often they hold its available text, copies and all. `max_epochs` limits this."""
        used = sum(text.times * span.size for text in self.used for span in text.spans)
        return ((used or self.text_bytes) + self.earlier_bytes) / self.available_bytes


@dataclass(frozen=True)
class StreamRecord:
    """The files of an arm that is one mixed stream. The manifest's `trainer` names their layout."""

    shards: tuple[Shard, ...]
    index_checksum: str
    """Of the row index, which lies beside the manifest."""
    planned_bytes: int
    tokenizer_digest: str | None


@dataclass(frozen=True)
class Configured:
    """What the configuration said of an arm when it was built."""

    domains: tuple[str, ...]
    """The arm's domains that it had."""
    overridden: dict[str, str]
    """Its value for each setting that the build was given another for, by dotted key."""


@dataclass(frozen=True)
class Manifest:
    """The record of what a build wrote."""

    name: str | None
    """None for an arm that flags described: call it by its folder."""
    settings: Arm
    seed: int
    text_bytes: int
    tolerance: float
    run_bytes: int | None
    steady_bytes: int
    """The shares hold for every run that reads at least this much."""
    limited_by: str | None
    """The domain whose size set the arm's, if one did."""
    trainer: Trainer
    evals: dict[str, EvalSet]
    waivers: tuple[Waiver, ...]
    reworded: bool = field(default=True, kw_only=True)
    """False if the build was told not to look for reworded items."""
    notes: tuple[str, ...]
    domains: dict[str, ArmDomain]
    """Only those with a share above zero."""
    anchors: Anchors | None
    """What an anchored arm was priced from."""
    stream: StreamRecord | None = None
    """None for a folder of links and pieces."""
    held_out: HeldOutSettings | None = None
    configured: Configured | None = None
    """Version 1 records neither this nor `held_out`."""
    eval_objects: tuple[RemoteObject, ...] = ()
    """The files of the eval sets that lie at URLs."""

    @property
    def shards(self) -> tuple[Shard, ...]:
        return self.stream.shards if self.stream else ()

    @property
    def files(self) -> Iterator[ArmFile]:
        return (file for domain in self.domains.values() for file in domain.files)

    @property
    def byte_shares(self) -> dict[str, float]:
        """Each domain's share of the text bytes. `achieved` is in tokens, where the arm was sized in them."""
        return {name: domain.text_bytes / self.text_bytes for name, domain in self.domains.items()}

    @property
    def copied_bytes(self) -> int:
        return sum(domain.copied_bytes for domain in self.domains.values())


def recast(source: "DataclassInstance", kind: type[T], **changes: object) -> T:
    """Make a `kind` from the attributes of `source` that have its fields' names, and from `changes`."""
    shared = {each.name: getattr(source, each.name) for each in fields(kind) if hasattr(source, each.name)}
    return kind(**shared | changes)


def manifest_text(manifest: Manifest, folder: Path) -> str:
    """Write the JSON for a file in `folder`. Each file of the arm has a line, so that diffs are small."""
    content = {"format": FORMAT, "version": VERSION, "checksum": "", **stored.to_builtins(manifest)}
    plain = stored.to_builtins(ReadOptions())
    for domain in content["domains"].values():
        for file in domain["files"]:
            if file.get("reading") == plain:
                del file["reading"]
            elif not file.get("reading", {}).get("tokenizer", True):
                del file["reading"]["tokenizer"]
    refer = relative_from(folder)
    _move_sources(content, refer)
    for settings in (
        *content["evals"].values(),
        *(domain["settings"] for domain in content["domains"].values()),
    ):
        settings["path"] = [refer(absolute(path)) for path in settings["path"]]
        if "attributes" in settings:
            settings["attributes"] = [refer(absolute(path)) for path in settings["attributes"]]
    for settings, key in (
        (content["settings"], "after"),
        (content["trainer"], "tokenizer"),
        *((domain["settings"], "tokenizer") for domain in content["domains"].values()),
    ):
        if (name := settings[key]) and (key == "after" or os.path.exists(name.partition("#")[0])):
            settings[key] = os.path.join(".", refer(os.path.abspath(name)))
    return _laid_out(content | {"checksum": _checksum(content)}) + "\n"


def load_manifest(arm: PathLike) -> Manifest:
    """Load the manifest of the folder at `arm`. Raises `MixkitError` if it is missing, damaged or edited."""
    return read_manifest(manifest_path(arm), ArmPaths.of(os.path.realpath(arm)).folder.parent)


def read_manifest(path: Path, folder: Path) -> Manifest:
    """Read the manifest in the file `path`, whose relative paths start from `folder`."""
    try:
        if not path.is_file():
            raise ValueError("it is not a regular file" if os.path.lexists(path) else "there is no such file")
        content = json.loads(path.read_bytes())
        if not isinstance(content, dict) or content.get("format") != FORMAT:
            raise ValueError(f'it lacks "format": "{FORMAT}"')
        stored.check_version(content.get("version"), VERSION, path)
        if _checksum(content) != content.get("checksum"):
            raise ValueError("it was changed after the build")
        _move_sources(content, _resolver(str(folder)))
        manifest = msgspec.convert(content, Manifest)
    except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise MixkitError(
            f"not a usable manifest ({error}).",
            "Restore it, or delete the arm and build it again.",
            path=path,
        ) from error
    after = manifest.settings.after
    return replace(
        manifest,
        settings=replace(manifest.settings, after=after and os.path.normpath(os.path.join(folder, after))),
        trainer=rebased(manifest.trainer, str(folder)),
        evals={name: rebased(eval_set, str(folder)) for name, eval_set in manifest.evals.items()},
        domains={
            name: replace(domain, settings=rebased(domain.settings, str(folder)))
            for name, domain in manifest.domains.items()
        },
    )


def _checksum(content: dict[str, Any]) -> str:
    """Hash the values, so that a formatter or git's line endings do no harm."""
    values = _spelled(content | {"checksum": ""})
    try:
        return xxhash.xxh3_128_hexdigest(msgspec.json.encode(values, order="sorted"))
    except UnicodeEncodeError:  # a name that is not UTF-8
        return xxhash.xxh3_128_hexdigest(json.dumps(values, sort_keys=True).encode())


def _spelled(value: Any) -> Any:
    """Give each number one spelling: jq writes 1.0 as 1. The long lists of files hold no fractions."""
    if isinstance(value, float):
        return int(value) if value.is_integer() else value.hex()
    if isinstance(value, dict):
        return {
            key: item if key in _LISTS and isinstance(item, list | tuple) else _spelled(item)
            for key, item in value.items()
        }
    return list(map(_spelled, value)) if isinstance(value, list | tuple) else value


def _move_sources(content: dict[str, Any], move: Callable[[str], str]) -> None:
    for domain in content["domains"].values():
        for key in _LISTS:
            for entry in domain.get(key, ()):
                entry["source"] = move(entry["source"])


def _resolver(folder: str) -> Callable[[str], str]:
    resolved = functools.cache(lambda parent: os.path.normpath(os.path.join(folder, parent)))

    def resolve(path: str) -> str:
        parent, _, name = path.rpartition("/")
        return path if path[0] == "/" else f"{resolved(parent)}/{name}"

    return resolve


def _laid_out(value: Any, indent: str = "") -> str:
    """Lay out JSON with a line for each key of an object, and for each object of a list."""
    inner = indent + " "
    if value and isinstance(value, dict):
        lines = (f"{inner}{json.dumps(key)}: {_laid_out(item, inner)}" for key, item in value.items())
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if value and isinstance(value, list | tuple) and isinstance(value[0], dict):
        return f"[\n{inner}" + f",\n{inner}".join(map(json.dumps, value)) + f"\n{indent}]"
    return json.dumps(value)
