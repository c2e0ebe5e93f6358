"""Guess the domains in a folder of corpora."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Sequence

from mixkit.corpus.discovery.patterns import cache_clutter, clutter
from mixkit.corpus.files import SourceFile, Unreadable
from mixkit.corpus.ranges import read_text
from mixkit.errors import MixkitError

_MOST_LOOSE_DOMAINS = 32
_SHARD_NUMBER = re.compile(r"[-_. ]*(\d+-of-)?\d+$")
_DNA_SAMPLE_BYTES = 100_000


def group_entries(folder: str) -> dict[str, tuple[str, ...]]:
    """Group paths by domain: one for each subfolder, and one for each loose file or run of numbered shards.

    A folder of loose files that fall into no such pattern is one domain itself.
    """
    try:
        entries = sorted(
            name for name in os.listdir(folder) if not clutter(name, os.path.isdir(f"{folder}/{name}"))
        )
    except OSError as error:
        raise MixkitError(f"{error.strerror}.", "Give the folder of your corpora.", path=folder) from error
    own_name = os.path.basename(os.path.abspath(folder)) or "corpus"
    if cache_clutter(f"{folder}/blobs"):
        return {own_name: (folder,)}
    groups: dict[str, list[str]] = defaultdict(list)
    loose: list[str] = []
    for entry in entries:
        is_folder = os.path.isdir(os.path.join(folder, entry))
        (groups[entry] if is_folder else loose).append(entry)
    stems = [_SHARD_NUMBER.sub("", entry.partition(".")[0]) for entry in loose]
    if not groups and loose and (len(set(stems)) > _MOST_LOOSE_DOMAINS or len(set(stems)) == 1 < len(loose)):
        return {own_name: (folder,)}
    is_heap = len(set(stems)) > _MOST_LOOSE_DOMAINS
    for stem, entry in zip(stems, loose, strict=True):
        groups[own_name if is_heap or not stem else stem].append(entry)
    return {name: _paths(folder, names) for name, names in sorted(groups.items())}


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
