"""Find the files of a domain that hold the same text, whatever their names, formats and compression.

Where there are too many files to look into each, only likely pairs are compared: those with one name in two
formats, and the largest that have the same size on disk.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress

import xxhash

from mixkit.corpus.files import SourceFile, Unreadable
from mixkit.corpus.ranges import read_text
from mixkit.corpus.reader import text_digest
from mixkit.corpus.sample.sizes import slowdown
from mixkit.runtime import Memo, Runtime

LEAST_BYTES = 1000
"""Shorter files can be equal without being copies."""
MOST_COMPARED = 5000

_HEAD_BYTES = 1 << 14
_BUFFER_ON_DISK = 1 << 18
_HEADS_COST = 400_000_000
"""Every file's start is read if that costs no more than so many bytes of JSON Lines."""


def find_identical_files(files: Sequence[SourceFile], runtime: Runtime) -> dict[str, str]:
    """Map the path of each copy to the name of the file that is kept: the one that is quickest to read.

    Only files whose text starts alike are read whole.
    """
    groups = [_candidates(files)]
    for digest in (_digest_of_start, _digest_of_text):
        alike, compared = defaultdict(list), [file for group in groups for file in group]
        digests = runtime.map(
            digest,
            compared,
            label="Looking for duplicate files",
            cost=lambda file, whole=digest is _digest_of_text: file.stamp.size if whole else 0,  # type: ignore[misc]
            memo=Memo(digest.__name__, str),
            key=lambda file: file.key,
        )
        for file, found in zip(compared, digests, strict=True):
            alike[found].append(file)
        groups = [_may_be_equal(group) for found, group in alike.items() if found]
    copies = {}
    for group in filter(None, groups):
        kept, *others = sorted(group, key=lambda file: (slowdown(file), len(file.name), file.name))
        copies.update({file.path: kept.name for file in others})
    return copies


def _candidates(files: Sequence[SourceFile]) -> list[SourceFile]:
    """Take all of a few shards. Of many, take those of one size on disk, or of one name in two formats."""
    files = [file for file in files if file.stamp.size >= LEAST_BYTES or not file.verbatim]
    if len(files) <= MOST_COMPARED:
        cost = sum(min(file.stamp.size, _BUFFER_ON_DISK) * slowdown(file) for file in files)
        if cost <= _HEADS_COST and (len(files) <= 256 or not all(file.verbatim for file in files)):
            return _may_be_equal(files)
    sizes = Counter(file.stamp.size for file in files)
    by_size = sorted(
        (file for file in files if sizes[file.stamp.size] > 1), key=lambda file: -file.stamp.size
    )
    chosen = {file.path: file for file in by_size[:MOST_COMPARED]}
    if len({file.format for file in files}) > 1:
        namesakes = defaultdict(list)
        for file in files:
            namesakes[file.name.rpartition("/")[2].removesuffix(file.own_extension)].append(file)
        for group in namesakes.values():
            if len({file.format for file in group}) > 1 and not all(file.verbatim for file in group):
                chosen.update({file.path: file for file in group})
    return list(chosen.values())


def _may_be_equal(files: list[SourceFile]) -> list[SourceFile]:
    """Drop the files that their sizes alone show to have no copy among these."""
    if len(files) > 1 and not all(file.verbatim for file in files):
        return files
    sizes = Counter(file.stamp.size for file in files)
    return [file for file in files if sizes[file.stamp.size] > 1]


def _digest_of_start(file: SourceFile) -> str:
    """Return "" for a file that is too short to be a copy, or is damaged, which its scan will report."""
    with suppress(Unreadable):
        if len(head := read_text(file, 0, _HEAD_BYTES)) >= LEAST_BYTES:
            return xxhash.xxh3_128_hexdigest(head)
    return ""


def _digest_of_text(file: SourceFile) -> str:
    """Return "" for a file that is damaged."""
    with suppress(Unreadable):
        return text_digest(file)
    return ""
