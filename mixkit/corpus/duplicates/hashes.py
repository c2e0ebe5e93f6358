"""Hash each document of a batch, so that exact copies can be found without reading them again."""

import numpy as np
from numpy.typing import NDArray

from mixkit.corpus.batch import Batch, Bytes, Positions

HASHED = np.dtype([("hash", "<u8"), ("size", "<u4")])
"""A document's hash and text bytes. A hash of 0 stands for some documents in a row that were not sampled."""

Hashes = NDArray[np.uint64]


def hash_documents(data: Bytes, offsets: Positions) -> Hashes:
    """Give each document a 64-bit hash, never 0. Whitespace at a document's two ends does not count."""
    from mixkit.corpus.duplicates.kernels import hash_each

    hashes = np.empty(len(offsets) - 1, np.uint64)
    hash_each(data, np.asarray(offsets, np.int64), hashes)
    return hashes


def is_sampled(hashes: Hashes, one_in: int) -> NDArray[np.bool_]:
    """Pick about one hash in so many. The copies of a document are all picked, or none is."""
    return (hashes > 0) & (hashes <= np.uint64((2**64 - 1) // one_in))


def hashes_of(batch: Batch) -> Hashes:
    """Hash a batch's documents, unless that has been done."""
    return hash_documents(batch.data, batch.offsets) if batch.hashes is None else batch.hashes


def hashed_records(batch: Batch, one_in: int = 1) -> bytes:
    """Make the `HASHED` records of a batch, whose sizes add up to its text bytes."""
    hashes, offsets = hashes_of(batch), batch.offsets
    if one_in > 1 and len(hashes) > 1:
        sampled = is_sampled(hashes, one_in)
        firsts = np.flatnonzero(sampled | np.r_[True, sampled[:-1]])
        hashes, offsets = (hashes * sampled)[firsts], np.append(offsets[firsts], offsets[-1])
    records = np.empty(len(hashes), HASHED)
    records["hash"], records["size"] = hashes, np.diff(offsets)
    return records.tobytes()
