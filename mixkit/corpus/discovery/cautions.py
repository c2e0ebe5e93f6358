"""Caution the user about a domain that can be read, but perhaps not as they think."""

import heapq
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from mixkit.config import Domain
from mixkit.corpus import names
from mixkit.corpus.discovery.field_sample import FieldSample, holds_json_rows
from mixkit.corpus.discovery.non_data import BESIDE_TOKENS, NOT_TEXT, OTHER_SPLIT
from mixkit.corpus.discovery.patterns import compile_globs
from mixkit.corpus.discovery.walking import EXCLUDED, LeftOut
from mixkit.corpus.files import SourceFile
from mixkit.errors import Message, Setting
from mixkit.units import count

NOT_ACCEPTED = "the trainer does not read its extension"
ACCEPT_IT = Message("Add the extension to trainer.extensions, or build arms with ", Setting("format"), ".")

_ENOUGH_READ = 2 / 3
_PLAIN_FILES_OPENED = 8
_COUNTED_SHARD = re.compile(r"(.*?)(\d+)([-_]of[-_](\d+))(?:-[0-9a-f]{16})?(.*)")
_NUMBERED_SHARD = re.compile(r"(.*?)(?<!\d)(\d{2,6})()()((?:\.[a-z]\w*)+)")
_NAMES_SHOWN = 10

FieldSamples = Sequence[tuple[SourceFile, FieldSample]]


@dataclass(frozen=True)
class Caution:
    """Why a readable domain may not be what the user thinks, under the name of its `check`."""

    check: str
    message: str
    fix: str

    def __str__(self) -> str:
        return Message(self.message, " ", self.fix)


def about_fields(sampled: FieldSamples, fields: dict[str, int]) -> Iterator[Caution]:
    """Caution where the fields that are read hold little of the text, or differ between files."""
    taken, unread = 0.0, Counter[str]()
    for file, found in sampled:
        if not file.plain and any(found.field_bytes.values()):
            weight = file.stamp.size / sum(found.field_bytes.values())
            chosen = names.selected(file.reading.fields)
            taken += weight * found.bytes_in(file.reading.fields)
            for name, size in found.field_bytes.items():
                if name not in chosen and not names.is_metadata(name):
                    unread[name] += round(weight * size)
    if taken < _ENOUGH_READ * (stored := taken + unread.total()):
        ((largest, size),) = unread.most_common(1)
        yield Caution(
            "text-unread",
            f"The text read ({', '.join(fields)}) is {taken / stored:.0%} of the text stored; "
            f"{largest!r} holds {size / stored:.0%}.",
            "To read other fields, list them in the domain's field.",
        )
    if len(fields) > 1:
        listed = ", ".join(f"{name} in {count(files, 'file')}" for name, files in fields.items())
        yield Caution(
            "fields-differ",
            f"Its files keep their text under different fields: {listed}.",
            Message("Check that the trainer reads them all, or build arms with ", Setting("format"), "."),
        )


def about_syntax(sampled: FieldSamples, files: Sequence[SourceFile]) -> Iterator[Caution]:
    """Caution where JSON or CSV syntax would be trained on as if it were text."""
    raw = [(file, found) for file, found in sampled if file.reading.raw and found.rows]
    if raw:
        strings = [
            file.stamp.size
            * (found.bytes_in(found.choice) or sum(found.field_bytes.values()))
            / found.stored_bytes
            for file, found in raw
        ]
        syntax = max(0.0, 1 - sum(strings) / sum(file.stamp.size for file, _ in raw))
        endings = ", ".join(sorted({f".{file.format.name}" for file, _ in raw}))
        kind = "JSON" if "json" in endings else "CSV"
        yield Caution(
            "json-syntax",
            f"The trainer reads {endings} raw: about {syntax:.0%} of those bytes are {kind} syntax, escapes "
            "and metadata, not text.",
            Message("To train on the text alone, build arms with ", Setting("format", "text"), "."),
        )
    plain = (file for file in files if file.format.is_plain)
    for file in heapq.nlargest(_PLAIN_FILES_OPENED, plain, key=lambda file: file.stamp.size):
        if holds_json_rows(file):
            yield Caution(
                "json-syntax",
                f"{file.name} is read as plain text, syntax and all, but seems to hold JSON.",
                "To read the text of its rows, give it a name that ends in .jsonl.",
            )
            return


def about_files(
    domain: Domain, files: Sequence[SourceFile], left_out: Sequence[LeftOut]
) -> Iterator[Caution]:
    """Caution about the files that were left out, and the globs that match nothing."""
    fixes = {
        NOT_TEXT: "Exclude them if that is right. For files of tokens, set the domain's tokenizer.",
        BESIDE_TOKENS: "Exclude them if that is right, or make them a domain of their own.",
        NOT_ACCEPTED: ACCEPT_IT,
    }
    if splits := [item.name for item in left_out if item.reason == OTHER_SPLIT]:
        yield Caution(
            "other-splits",
            f"Left out {count(len(splits), 'file')} of other splits than train, such as {splits[0]}.",
            "To train on them, name them in the domain's path or include.",
        )
    for reason, fix in fixes.items():
        if found := [item.name for item in left_out if item.reason == reason]:
            yield Caution(
                "files-left-out", f"Left out {count(len(found), 'file')}, such as {found[0]}: {reason}.", fix
            )
    excluded = [item.name for item in left_out if item.reason == EXCLUDED]
    for key, globs in (("include", domain.include), ("exclude", domain.exclude)):
        for glob in globs:
            reached = excluded if key == "exclude" else (file.name for file in files)
            if not any(map(compile_globs([glob]).search, reached)):
                yield Caution(
                    "glob-unused", f"The {key} glob {glob!r} matches no file.", "Correct or remove it."
                )


def about_shards(
    files: Sequence[SourceFile], names_in: Callable[[str], list[str]] = os.listdir
) -> Iterator[Caution]:
    """Name the shards that a folder lacks: those of an `-of-N` set, and the gaps in a run of numbers."""
    runs = {}
    for file in files:
        folder, _, name = file.path.rpartition("/")
        if ("of" in name and (found := _COUNTED_SHARD.fullmatch(name))) or (
            not file.format.is_plain and (found := _NUMBERED_SHARD.fullmatch(name))
        ):
            runs[folder, found[1], found[3]] = found, file.name.removesuffix(name)
    numbers = {folder: _shard_numbers(folder, names_in) for folder in {folder for folder, _, _ in runs}}
    missing, names = 0, list[str]()
    for (folder, *run), (found, within) in runs.items():
        held = numbers[folder][tuple(run)] or {int(found[2])}
        first = int(0 not in held and (not found[4] or int(found[4]) in held))
        stop = int(found[4]) + first if found[4] else max(held)
        if found[4] or (min(held) <= 1 and 2 * len(held) > stop):
            missing += stop - first - sum(first <= number < stop for number in held)
            gaps = islice((number for number in range(first, stop) if number not in held), _NAMES_SHOWN)
            names += (f"{within}{found[1]}{gap:0{len(found[2])}}{found[3]}{found[5]}" for gap in gaps)
    if missing:
        shown = ", ".join(names[:_NAMES_SHOWN]) + (" and more" if missing > _NAMES_SHOWN else "")
        yield Caution(
            "missing-shards",
            f"{count(missing, 'shard')} {'is' if missing == 1 else 'are'} missing: {shown}.",
            "Finish the download, unless you meant to take a part.",
        )


def _shard_numbers(folder: str, names_in: Callable[[str], list[str]]) -> dict[tuple[str, ...], set[int]]:
    """List the numbers in each run of a folder, whether the domain reads those files or not."""
    numbers = defaultdict[tuple[str, ...], set[int]](set)
    with suppress(OSError):
        for name in names_in(folder):
            if found := _COUNTED_SHARD.fullmatch(name) or _NUMBERED_SHARD.fullmatch(name):
                numbers[found[1], found[3]].add(int(found[2]))
    return numbers
