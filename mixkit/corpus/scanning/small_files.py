"""Scan many small files at once.

Only the usual file is done here: sound, and without a match. Any other is left to the full scan, which has
the words for a fault and places each match.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import pairwise

import xxhash

from mixkit.corpus.duplicates.hashes import HASHED, hashed_records
from mixkit.corpus.files import SourceFile, Unreadable
from mixkit.corpus.formats.compression import BUFFER_BYTES
from mixkit.corpus.formats.opening import first_bytes
from mixkit.corpus.formats.signatures import signature
from mixkit.corpus.scanning.file_scan import FileScan
from mixkit.corpus.scanning.matches import Matcher

_SMALL_BYTES = BUFFER_BYTES // 4
_TURN_S = 0.005
_turn = threading.Lock()


def scan_small_files(
    files: Mapping[int, SourceFile], matcher: Matcher | None, hashed: bool = False
) -> dict[int, FileScan]:
    """Scan those of the files that can be done together, and return their scans under the same keys."""
    alike: dict[object, list[int]] = defaultdict(list)
    for key, file in files.items():
        if file.stamp.size < _SMALL_BYTES and (handler := file.handler).can_join(file):
            alike[handler, file.reading].append(key)
    scans: dict[int, FileScan] = {}
    for keys in alike.values():
        waiting = keys[::-1]
        while waiting:
            if contents := _load(files, waiting):
                with suppress(Unreadable):
                    scans.update(_scan_together(files[keys[0]], contents, matcher, hashed))
    return scans


def _load(files: Mapping[int, SourceFile], waiting: list[int]) -> dict[int, bytes]:
    """Take files off `waiting` until they nearly fill a buffer.

    Threads take turns, because handing the GIL to and fro at each system call doubles the cost. A turn is
    short, so that reads from a slow disk still overlap.
    """
    contents, size = {}, 0
    held, until = _turn.acquire(), time.monotonic() + _TURN_S
    try:
        while waiting and size < BUFFER_BYTES - _SMALL_BYTES - 1:
            key = waiting.pop()
            data, is_whole = first_bytes(files[key], _SMALL_BYTES)
            if is_whole and signature(data) == files[key].format.handler.signature:
                contents[key], size = data, size + len(data) + 1
            if held and time.monotonic() > until:
                held = False
                _turn.release()
    finally:
        if held:
            _turn.release()
    return contents


def _scan_together(
    like: SourceFile, contents: dict[int, bytes], matcher: Matcher | None, hashed: bool
) -> Iterator[tuple[int, FileScan]]:
    if not (joined := like.handler.join(like, list(contents.values()), matcher.id_fields if matcher else ())):
        return
    batch, keys, empty = joined.batch, list(contents), joined.empty.tolist()
    bounds, documents, text = batch.offsets[joined.bounds], joined.bounds.tolist(), batch.data.data
    starts = [match.span.start for match in matcher.inspect(batch)] if matcher and len(text) else []
    unusual = {*(bounds.searchsorted(starts, "right") - 1).tolist(), *joined.loose}
    records = hashed_records(batch) if hashed else b""
    for i, (start, stop) in enumerate(pairwise(bounds.tolist())):
        if i not in unusual:
            count, digest = documents[i + 1] - documents[i], xxhash.xxh3_128_hexdigest(text[start:stop])
            hashes = records[documents[i] * HASHED.itemsize : documents[i + 1] * HASHED.itemsize]
            yield (
                keys[i],
                FileScan(stop - start, count, joined.stored_bytes[i], digest, empty[i], hashes=hashes),
            )
