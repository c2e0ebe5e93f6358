"""Read a stream's shards once, and search only the rows that are not known to be clean.

Every row is decoded from the written bytes and hashed. One with the hash of a clean row has the text of a
whole source document that these eval sets were sought in. Like a link, it can hold held-out text only where
the corpus repeats that. All other rows are searched for eval items, and for held-out text as pieces are.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import xxhash
from numpy.typing import NDArray

from mixkit import corpus
from mixkit.arms.held_out.copies import is_scored
from mixkit.arms.stream.clean_rows import hash_rows
from mixkit.corpus import Batch, FileScan, Match, Matcher, Positions, SourceFile, Span, Strings
from mixkit.corpus.duplicates.hashes import Hashes, hashes_of
from mixkit.leaks import EvalIndex
from mixkit.leaks.held_out import HeldOutMatcher
from mixkit.runtime import Runtime

_HELD_OUT = "held out"
"""The first part of such a match's detail. That of an eval item starts with a number."""


@dataclass(frozen=True, eq=False)
class ShardMatcher:
    """A `Matcher` for eval items and held-out text together, which passes over the clean rows."""

    index: EvalIndex | None
    held_out: HeldOutMatcher | None
    clean: Hashes = field(repr=False)
    """As `load_clean_rows` gives them."""
    apart: Hashes = field(repr=False)
    """Those of them that are from sources and places that need no search for held-out text."""
    repeated: NDArray[np.bool_] = field(repr=False)
    """The bytes of the held-out texts, end to end, that are not scored. A copy of those is no match."""
    is_final: bool
    """Whether held-out text has been handed out. Until then, a row from its recorded place holds none."""
    overlap = EvalIndex.overlap

    @cached_property
    def key(self) -> str:
        keys = [each and each.key for each in (self.index, self.held_out)]
        digests = [xxhash.xxh3_128_hexdigest(each.data) for each in (self.clean, self.apart, self.repeated)]
        return f"shard {keys} {self.is_final} {digests}"

    @property
    def id_fields(self) -> tuple[str, ...]:
        return self.index.id_fields if self.index else ()

    def inspect(self, batch: Batch) -> Iterator[Match]:
        from mixkit.leaks.match.sorted_hashes import are_among

        hashes = hash_rows(hashes_of(batch), batch.offsets)
        unknown = ~are_among(hashes, self.clean)
        if self.index:  # the hash says nothing of a row's other fields
            has_ids = np.diff(batch.ids.offsets) > len(self.id_fields) if batch.ids else False
            yield from _inspect(self.index, batch, unknown | has_ids)
        if self.held_out:
            unknown = ~are_among(hashes, self.apart)
            if unknown.any() and not self.is_final:
                unknown &= ~are_among(~hashes, self.apart)
            for match in _inspect(self.held_out, batch, unknown):
                if is_scored(self.repeated, Span(*map(int, match.detail))):
                    yield match._replace(detail=(_HELD_OUT, *match.detail))


def _inspect(matcher: Matcher, batch: Batch, chosen: NDArray[np.bool_]) -> Iterator[Match]:
    """Find the matches in the chosen documents."""
    if len(rows := np.flatnonzero(chosen)):
        some = only_rows(batch, rows)
        shifts = (batch.offsets[rows] - some.offsets[:-1]).tolist()
        for match in matcher.inspect(some):
            row = some.offsets.searchsorted(match.span.start, "right") - 1
            yield match._replace(span=match.span.shifted(shifts[row]))


def scan_shards(
    files: Sequence[SourceFile], runtime: Runtime, matcher: ShardMatcher
) -> tuple[list[FileScan], dict[str, FileScan]]:
    """Give each file's scan for eval items, with its documents' hashes, and its scan for held-out text."""
    leaks, held_out = [], {}
    for file, scan in zip(files, corpus.scan(files, runtime, matcher, hash_one_in=1), strict=True):
        copies = (
            each._replace(detail=each.detail[1:]) for each in scan.matches if each.detail[0] == _HELD_OUT
        )
        held_out[file.path] = replace(scan, matches=tuple(copies))
        leaks.append(
            replace(scan, matches=tuple(each for each in scan.matches if each.detail[0] != _HELD_OUT))
        )
    return leaks, held_out


def only_rows(batch: Batch, rows: Positions) -> Batch:
    """Make a batch of the documents with these indices."""
    from mixkit.corpus.copying import gather

    def taken(strings: Strings) -> Strings:
        return gather(strings.data, strings.offsets[rows], np.diff(strings.offsets)[rows])

    data, offsets = taken(Strings(batch.data, batch.offsets))
    return Batch(data, offsets, batch.rows[rows], ids=batch.ids and taken(batch.ids))
