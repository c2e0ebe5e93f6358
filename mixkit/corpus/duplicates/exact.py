"""Find the documents that have exact copies, from the hashes in their files' scans."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixkit.corpus.batch import Positions
from mixkit.corpus.duplicates.hashes import HASHED, is_sampled
from mixkit.corpus.files import SourceFile
from mixkit.corpus.scanning.file_scan import FileScan

_BLOCK_BYTES = 12_000_000


class Duplicates(NamedTuple):
    """The documents that have a copy, each with its copies, in the order of their files and places."""

    file: Positions
    start: Positions
    stop: Positions
    group: Positions
    """Equal for the copies of one document, and counted from 0."""
    scale: Positions
    """How many documents each stands for, where only a sample was hashed."""


def find_duplicates(files: Sequence[tuple[SourceFile, FileScan]], one_in: int) -> Duplicates:
    """Find them in scans that were made with `hash_one_in=one_in`. It takes 8 bytes more a document."""
    hashes, filled = np.empty(sum(len(scan.hashes) for _, scan in files) // HASHED.itemsize, np.uint64), 0
    for some, *_ in _documents(files, one_in):
        hashes[filled : filled + len(some)] = some
        filled += len(some)
    hashes = hashes[:filled]
    hashes.sort()
    repeated = np.unique(hashes[1:][hashes[1:] == hashes[:-1]])
    found = [np.empty((len(Duplicates._fields), 0), np.int64)]
    for hashes, file, start, stop, scale in _documents(files, one_in) if len(repeated) else ():
        group = repeated.searchsorted(hashes)
        rows = repeated.take(group, mode="clip") == hashes
        found.append(np.stack([column[rows] for column in (file, start, stop, group, scale)]))
    return Duplicates(*np.hstack(found))


def _documents(
    files: Sequence[tuple[SourceFile, FileScan]], one_in: int
) -> Iterator[tuple[NDArray[np.uint64], Positions, Positions, Positions, Positions]]:
    """Yield the sampled documents of some files at a time: their hashes, files, starts, stops and scales.

    A plain file of several batches is known by its digest, and is always in the sample.
    """
    lengths = np.array([len(scan.hashes) for _, scan in files], np.int64)
    edges = np.flatnonzero(np.diff(lengths.cumsum() // _BLOCK_BYTES, prepend=-1))
    for first, last in pairwise([*edges.tolist(), len(files)]):
        records = np.frombuffer(b"".join(scan.hashes for _, scan in files[first:last]), HASHED)
        counts = lengths[first:last] // HASHED.itemsize
        firsts, file = counts.cumsum() - counts, np.repeat(np.arange(first, last), counts)
        edge = np.r_[0, records["size"].cumsum(dtype=np.int64)]
        start, stop = (each - np.repeat(edge[firsts], counts) for each in (edge[:-1], edge[1:]))
        hashes, scale = records["hash"].copy(), np.full(len(records), one_in)
        kept = is_sampled(hashes, one_in)
        for number in np.flatnonzero(counts > 1).tolist():
            source, scan = files[first + number]
            if source.plain:
                at = firsts[number]
                kept[at : at + counts[number]] = False
                kept[at], scale[at] = True, 1
                hashes[at], stop[at] = int(scan.digest[:16], 16), scan.text_bytes
        yield hashes[kept], file[kept], start[kept], stop[kept], scale[kept]
