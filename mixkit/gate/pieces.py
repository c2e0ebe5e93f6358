"""Check that pieces have the very text of their sources' spans, which costs less than searching them."""

from collections.abc import Mapping, Sequence

import xxhash

from mixkit import corpus
from mixkit.arms import ArmFile
from mixkit.corpus import FileScan, SourceFile, Span
from mixkit.corpus.ranges import overlaps, seek_points
from mixkit.corpus.reader import text_digest
from mixkit.leaks import EvalIndex
from mixkit.runtime import Memo, Runtime
from mixkit.seeds import fingerprint

_IS_TRUE = Memo("true piece", bool)

_Piece = tuple[SourceFile, tuple[Span, ...], FileScan]


def true_pieces(
    pieces: Mapping[str, tuple[ArmFile, SourceFile, FileScan]],
    sources: Mapping[tuple[str, str], SourceFile],
    index: EvalIndex | None,
    runtime: Runtime,
) -> set[str]:
    """Name the pieces that equal their spans of an unchanged source. `index` finds a build's scans cached.

    `sources` are by path and recorded digest, since each label of a file has its own.
    """
    origins = {name: (record.source, record.source_digest) for name, (record, *_) in pieces.items()}
    needed = sorted(sources.keys() & origins.values())
    scans = dict(zip(needed, corpus.scan([sources[each] for each in needed], runtime, index), strict=True))
    keys = {
        name: (key := sources[origins[name]].key) and fingerprint(key, record.spans, found.digest)
        for name, (record, _, found) in pieces.items()
        if origins[name] in scans and scans[origins[name]].digest == record.source_digest
    }
    known = dict(zip(keys, runtime.cache.get(_IS_TRUE, list(keys.values())), strict=True))
    waiting: dict[tuple[str, str], list[str]] = {}
    for name in (name for name in keys if known[name] is None):
        waiting.setdefault(origins[name], []).append(name)
    jobs = [
        (
            sources[origin],
            scans[origin],
            [(pieces[name][1], pieces[name][0].spans, pieces[name][2]) for name in names],
        )
        for origin, names in waiting.items()
    ]
    results = runtime.map(
        _compare,
        jobs,
        label="Checking cut files",
        cost=lambda job: job[0].stamp.size,
        group=lambda job: job[0].group,
    )
    fresh = {
        name
        for names, own in zip(waiting.values(), results, strict=True)
        for name, same in zip(names, own, strict=True)
        if same
    }
    runtime.cache.put(_IS_TRUE, ((keys[name], True) for name in fresh))
    return fresh | {name for name in keys if known[name]}


def _compare(job: tuple[SourceFile, FileScan, Sequence[_Piece]]) -> list[bool]:
    source, found, pieces = job
    digests = {spans: xxhash.xxh3_128() for _, spans, _ in pieces}
    ordered = sorted((span, spans) for spans in digests for span in spans)
    try:
        for number, batch, inside in overlaps(
            source, (span for span, _ in ordered), seek_points(source, found.partitions)
        ):
            span, spans = ordered[number]
            ends_row = (
                not source.plain and batch.start + inside.stop == span.stop
            )  # a cut's last byte is a newline
            digests[spans].update(batch.data.data[inside.start : inside.stop - ends_row])
            digests[spans].update(b"\n" * ends_row)
        return [
            digests[spans].hexdigest() == (text_digest(file) if scan.partitions else scan.digest)
            for file, spans, scan in pieces
        ]
    except corpus.Unreadable:  # one has changed just now
        return [False] * len(pieces)
