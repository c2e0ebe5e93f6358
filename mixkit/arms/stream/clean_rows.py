"""Remember the hashes of a stream's clean rows, so that the gate need not search their text a second time.

A clean row is a whole document of a source, in which the scan of that source found no eval item. What a
matcher finds depends on a document's text alone, so it would find nothing in a row that has the same hash.
The hashes of the other rows are kept inverted. They show only that a row is text from its recorded place.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from mixkit.arms.manifest import UsedText
from mixkit.corpus import FileScan, Matcher, Positions, merged
from mixkit.corpus.duplicates.hashes import Hashes
from mixkit.runtime import Cache, Memo
from mixkit.seeds import fingerprint


def hash_rows(of_documents: Hashes, offsets: Positions) -> Hashes:
    """Add to the documents' hashes the lengths of their rows, which each end in a newline."""
    return of_documents + np.diff(offsets).astype(np.uint64)


def without_matches(scan: FileScan, starts: Positions, stops: Positions) -> np.typing.NDArray[np.bool_]:
    """Mark the spans of a file that overlap no document with a match."""
    edges = np.array(merged(match.document for match in scan.matches), np.int64).reshape(-1, 2)
    return np.equal(edges[:, 1].searchsorted(starts, "right"), edges[:, 0].searchsorted(stops))


def save_clean_rows(cache: Cache, matcher: Matcher | None, hashes: Mapping[UsedText, Hashes]) -> None:
    """Keep the hashes of each text's rows. `matcher` is the one that the sources were scanned with."""
    cache.put(_memo(matcher), ((_key(text), each.tobytes()) for text, each in hashes.items()))


def load_clean_rows(cache: Cache, matcher: Matcher | None, texts: Sequence[UsedText]) -> Hashes:
    """Give the distinct hashes that are kept for any of these texts, sorted."""
    found = cache.get(_memo(matcher), list(map(_key, texts)))
    hashes = np.sort(np.frombuffer(b"".join(filter(None, found)), np.uint64))
    return np.delete(hashes, np.flatnonzero(hashes[1:] == hashes[:-1]))


def _memo(matcher: Matcher | None) -> Memo[bytes]:
    return Memo(f"clean rows {matcher and matcher.key}", bytes)


def _key(text: UsedText) -> str:
    return fingerprint(text.digest, text.spans)
