"""Guess the domains in a folder of corpora."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Sequence

from mixkit.config import Domain
from mixkit.corpus.discovery.non_data import BESIDE_TOKENS, NOT_TEXT, cache_clutter, clutter, not_data
from mixkit.corpus.discovery.walking import LeftOut, Walk
from mixkit.corpus.files import SourceFile, Unreadable
from mixkit.corpus.labels.attributes import attributes_near
from mixkit.corpus.ranges import read_text
from mixkit.errors import MixkitError

_MOST_LOOSE_DOMAINS = 32
_ENDINGS = re.compile(r"(\.warc)?\.[a-z]\w*(\.(gz|gzip|bgz|zst|zstd|bz2|xz))?$", re.IGNORECASE)
_SHARD_NUMBER = re.compile(r"(?P<name>.*?)[-_. ]*(?P<number>\d+)(?P<of>[-_]of[-_]\d+(-[0-9a-f]{16})?)?")
_SIDE_FOLDER = re.compile(r"_?logs?|scripts|test|val|valid|validation|dev|held_?out|holdout", re.IGNORECASE)
_SHARD_FOLDER = re.compile(
    r"((global|local)[-_]?)?(chunk|shard|part|partition|batch)[-_=. ]?\d+([-_]of[-_]\d+)?|\d+", re.IGNORECASE
)
_DNA_SAMPLE_BYTES = 100_000


def group_entries(folder: str) -> tuple[dict[str, tuple[str, ...]], list[LeftOut]]:
    """Group paths by domain: one for each subfolder, and one for each loose file or run of numbered shards.

    Folders such as `chunk1` and `chunk2` are shards too. A folder of loose files that fall into no such
    pattern is one domain itself. Also return the entries that only go with the data, such as a script,
    `logs/` or `validation/`.
    """
    try:
        names = sorted(os.listdir(folder))
    except OSError as error:
        raise MixkitError(f"{error.strerror}.", "Give the folder of your corpora.", path=folder) from error
    own_name = corpus_name(os.path.abspath(folder))
    if cache_clutter(f"{folder}/blobs"):
        return {own_name: (folder,)}, []
    folders = {name for name in names if os.path.isdir(os.path.join(folder, name))}
    is_clear = all(
        clutter(name, name in folders) or (name in folders and not _SIDE_FOLDER.fullmatch(name))
        for name in names
    )
    left_out = [] if is_clear else beside_the_data(Walk(Domain((folder,))).files, folders)
    if "documents" in folders:
        near = attributes_near(Walk(Domain((os.path.join(folder, "documents"),))).files)
        tops = sorted({os.path.relpath(each, folder).partition("/")[0] for each in near})
        left_out += [LeftOut(f"{name}/", "attribute files") for name in tops]
    groups = group_names(names, folders, left_out, own_name)
    if not all(groups.values()):  # the domain's own listing says what it leaves out
        return {own_name: (folder,)}, []
    return {name: _paths(folder, own) for name, own in groups.items()}, left_out


def group_names(
    names: Sequence[str], folders: set[str], left_out: Sequence[LeftOut], own_name: str
) -> dict[str, list[str]]:
    """Group the names in a folder by domain. A domain without names is the whole folder."""
    gone = {item.name.rstrip("/") for item in left_out}
    entries = [name for name in names if name not in gone and not clutter(name, name in folders)]
    if len(shards := _shard_folders([entry for entry in entries if entry in folders])) == len(entries) > 0:
        return {own_name: []}
    groups = defaultdict[str, list[str]](list)
    for entry in (entry for entry in entries if entry in folders):
        groups[own_name if entry in shards else entry].append(entry)
    loose = [entry for entry in entries if entry not in folders]
    stems = _corpus_names(loose)
    is_heap = len(set(stems)) > _MOST_LOOSE_DOMAINS
    if not groups and loose and (is_heap or len(set(stems)) == 1 < len(loose)):
        return {own_name: []}
    for stem, entry in zip(stems, loose, strict=True):
        groups[own_name if is_heap or not stem else stem].append(entry)
    return dict(sorted(groups.items()))


def corpus_name(path: str) -> str:
    """Name a corpus after its folder or, where that is `train`, after the one above."""
    parts = (part.partition("@")[0] for part in reversed(path.split("/")))
    return next((part for part in parts if part != "train"), "") or "corpus"


def _shard_folders(folders: Sequence[str]) -> set[str]:
    """Pick the folders that only deal out one corpus. Bare numbers must start at 0 or 1, unlike years."""
    numbered = set(filter(_SHARD_FOLDER.fullmatch, folders))
    bare = set(filter(str.isdecimal, numbered))
    shards = numbered if bare and min(map(int, bare)) <= 1 else numbered - bare
    return shards if len(shards) > 1 else set()


def beside_the_data(files: Sequence[SourceFile], folders: set[str]) -> list[LeftOut]:
    """Judge the loose files, and the folders that are named like logs or splits, by all that is there."""
    reasons, by_entry = not_data(files), defaultdict(set)
    for file in files:
        by_entry[file.name.partition("/")[0]].add(reasons.get(file.path))
    return [
        LeftOut(f"{entry}/" if entry in folders else entry, min(filter(None, found)))
        for entry, found in by_entry.items()
        if None not in found
        and not entry.startswith("eval")
        and (
            _SIDE_FOLDER.fullmatch(entry) if entry in folders else found.isdisjoint((NOT_TEXT, BESIDE_TOKENS))
        )
    ]


def _corpus_names(files: Sequence[str]) -> list[str]:
    """Name the corpus of each file: its name less its endings, and less its number in a run of shards."""
    stems = [_ENDINGS.sub("", name) for name in files]
    numbered = {stem: found for stem in stems if (found := _SHARD_NUMBER.fullmatch(stem))}
    runs = defaultdict(set)
    for found in numbered.values():
        runs[found["name"]].add(found["number"])

    def is_shard(found: re.Match[str]) -> bool:
        numbers = runs[found["name"]]
        if found["of"] or any(len(each) > 2 and each[0] == "0" for each in numbers):
            return True
        first, last = min(map(int, numbers)), max(map(int, numbers))
        is_padded = any(len(each) > 1 and each[0] == "0" for each in numbers)
        is_dense = last - first < 2 * len(numbers)
        return len(numbers) > 1 and (is_padded or (is_dense and (first <= 1 or len(numbers) > 3)))

    return [found["name"] if (found := numbered.get(stem)) and is_shard(found) else stem for stem in stems]


def _paths(folder: str, names: list[str]) -> tuple[str, ...]:
    """Return the paths of these names, as one glob where one matches just them."""
    paths = tuple(os.path.normpath(os.path.join(folder, name)) for name in names)
    pattern = glob.escape(os.path.commonprefix(paths).rstrip("0123456789")) + "*"  # noqa: RUF071
    return (pattern,) if len(paths) > 1 and sorted(glob.glob(pattern)) == sorted(paths) else paths


def looks_like_dna(files: Sequence[SourceFile]) -> bool:
    """Say whether nearly all of the text, header lines aside, is bases at the start of a few files."""
    try:
        heads = [read_text(file, 0, _DNA_SAMPLE_BYTES) for file in files[:: len(files) // 4 + 1]]
    except Unreadable:
        return False  # whoever reads the file reports it
    lines = b"".join(line for head in heads for line in head.splitlines() if not line.startswith(b">"))
    return len(lines.translate(None, b"ACGTUNacgtun")) < 0.1 * len(lines)
