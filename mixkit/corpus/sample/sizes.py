"""Find the size of each file of a domain: exactly where the domain is quick to read, else by estimate."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from mixkit.corpus.files import Format, Problem, SourceFile
from mixkit.corpus.formats.compression import BUFFER_BYTES
from mixkit.corpus.sample.estimates import FileSize, estimate, sum_sizes
from mixkit.corpus.scanning.scans import scan
from mixkit.runtime import Memo, Runtime

EXACT_COST = 600_000_000
"""A domain is read whole if that costs less than so many bytes of JSON Lines: about a second of one core."""

_SLOWDOWN = {"gz": 8, "zst": 6, "xz": 60, "bz2": 150}
_FILE_COST = 40_000
_PROBED_FILES = 128
_PROBES = 256


def size_files(
    domains: Mapping[str, Sequence[SourceFile]], runtime: Runtime, exact: bool = False
) -> dict[str, list[FileSize]]:
    """Size each file, giving the `error` of one that cannot be read. The cache changes no result."""
    found: dict[str, dict[int, FileSize]] = {name: {} for name in domains}
    for name, files in domains.items():
        for indices in () if exact else _too_costly(files):
            found[name].update(zip(indices, _probed([files[i] for i in indices], runtime), strict=True))
    rest = [(name, i) for name, files in domains.items() for i in range(len(files)) if i not in found[name]]
    for (name, i), it in zip(rest, scan([domains[name][i] for name, i in rest], runtime), strict=True):
        found[name][i] = FileSize(
            it.text_bytes, it.documents, it.empty, it.stored_bytes, True, it.partitions, it.error
        )
    return {name: [sizes[i] for i in range(len(sizes))] for name, sizes in found.items()}


def _too_costly(files: Sequence[SourceFile]) -> Iterator[list[int]]:
    """Group the files to estimate: the slowest formats, and large plain files, which need no reading."""
    groups: dict[tuple[Format, bool], list[int]] = defaultdict(list)
    unread: list[int] = []
    for i, file in enumerate(files):
        if file.rows:  # a sample could miss a rare label
            continue
        is_large_plain = file.verbatim and file.stamp.size > BUFFER_BYTES
        (unread if is_large_plain else groups[file.format, file.verbatim]).append(i)
    yield from [unread] if unread else ()
    spent = 0
    for cost, indices in sorted((sum(_cost(files[i]) for i in each), each) for each in groups.values()):
        spent += cost
        if spent > EXACT_COST:
            yield indices


def slowdown(file: SourceFile) -> int:
    """Say how many times slower than one of JSON Lines a byte of this file is to read."""
    return _SLOWDOWN.get(file.format.compression, 0) + file.format.handler.read_cost or 1


def _cost(file: SourceFile) -> int:
    return _FILE_COST + file.stamp.size * slowdown(file)


def _probed(files: list[SourceFile], runtime: Runtime) -> list[FileSize]:
    """Estimate sizes. Files beyond those that are probed get their ratio of text to bytes on disk."""
    most = _PROBED_FILES // (8 if files[0].format.compression in ("xz", "bz2") else 1)
    picked = list(range(len(files)))
    if len(files) > most:
        ends = np.cumsum([file.stamp.size for file in files])
        picked = np.unique(np.searchsorted(ends, (np.arange(most) + 0.5) / most * ends[-1])).tolist()
    probes = max(2, _PROBES // len(picked))
    found = runtime.map(
        estimate,
        [files[i] for i in picked],
        probes,
        label="Estimating sizes",
        memo=Memo(f"estimate {probes}", FileSize, lambda size: not size.error),
        key=lambda file: file.key,
    )
    own = dict(zip(picked, found, strict=True))
    pooled, disk_bytes = sum_sizes(found), max(1, sum(files[i].stamp.size for i in picked))
    sizes = []
    for i, file in enumerate(files):
        size = own.get(i)
        if file.verbatim and not (size and size.error):
            size = FileSize(file.stamp.size, min(file.stamp.size, 1), 0, file.stamp.size)
        sizes.append(size or pooled.scaled(file.stamp.size / disk_bytes, file.plain))
    return sizes


def errors(sizes: Mapping[str, Sequence[FileSize]]) -> list[Problem]:
    """List the problems of the files that could not be sized."""
    return [size.error for each in sizes.values() for size in each if size.error]
