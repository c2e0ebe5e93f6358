"""Find held-out text by its content, in files that were added or changed after it was drawn."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixkit.arms.held_out.sets import HeldOutSet
from mixkit.arms.select.chunks import look_up
from mixkit.arms.select.slices import FileSlice
from mixkit.corpus import FileScan, SourceFile, Span, TextUnits, refuse, scan
from mixkit.leaks.held_out import HeldOutMatcher
from mixkit.runtime import Runtime

_MOSTLY_SCORED = 160  # bytes of a long copy; of a short one, half
_BOILERPLATE_COPIES = 4
_UNIT_FACTOR, _UNIT_BYTES = 4, 1000


class HeldOutCopy(NamedTuple):
    """A span of a file that has the text of a span of a `HeldOutSet`."""

    span: Span
    row: int
    set_index: int
    """The set's index."""
    original: Span
    scored: bool
    """False for a copy of text that is in the overlap, and so is not scored."""


def is_scored(in_corpus: NDArray[np.bool_], span: Span) -> bool:
    """Say whether much of a span is scored. The edges of the overlap can always be off by a few words."""
    return span.size - int(np.count_nonzero(in_corpus[span.start : span.stop])) >= min(
        span.size / 2, _MOSTLY_SCORED
    )


def scan_for_copies(
    sets: Sequence[HeldOutSet],
    files: Sequence[SourceFile],
    runtime: Runtime,
    scan: Callable[[Sequence[SourceFile], Runtime, HeldOutMatcher], list[FileScan]] = scan,
) -> list[tuple[FileScan, list[HeldOutCopy]]]:
    """Scan each file for the text of these sets, in one cached pass."""
    starts = np.array(list(accumulate((len(each.text) for each in sets), initial=0)))

    def copies(found: FileScan) -> Iterator[HeldOutCopy]:
        for match in found.matches:
            place = Span(*map(int, match.detail))
            number = int(starts.searchsorted(place.start, "right")) - 1
            original = place.shifted(-int(starts[number]))
            yield HeldOutCopy(
                match.span, match.row, number, original, is_scored(sets[number].in_corpus, original)
            )

    matcher = HeldOutMatcher([text for each in sets for text in each.texts])
    return [(found, list(copies(found))) for found in scan(files, runtime, matcher)]


def find_held_out_copies(
    sets: Sequence[HeldOutSet], files: Sequence[FileSlice], runtime: Runtime
) -> list[list[FileSlice]]:
    """Find, for each set, the text that an arm must leave out of the files that the set does not know.

    That is every copy of text whose score is final. Of other text, it is the copies that are not so many as
    to be boilerplate: those join the overlap.
    """
    known = [set(each.known) for each in sets]
    new = [each for each in files if any(each.scan.digest not in digests for digests in known)]
    if not new:
        return [[] for _ in sets]
    results = scan_for_copies(sets, [each.file for each in new], runtime)
    refuse(found.error for found, _ in results)
    found = [
        (each, copy)
        for each, (_, copies) in zip(new, results, strict=True)
        for copy in copies
        if each.scan.digest not in known[copy.set_index]
    ]
    times = Counter[tuple[int, Span]]()
    for _, copy in found:  # the scan joins the equal copies in neighbouring rows
        times[copy.set_index, copy.original] += max(1, copy.span.size // (_UNIT_FACTOR * copy.original.size))
    wanted = [
        (each, copy)
        for each, copy in found
        if (copy.scored and sets[copy.set_index].overlap is not None)
        or times[copy.set_index, copy.original] <= _BOILERPLATE_COPIES
    ]
    around = look_up(((each, {copy.span.start, copy.span.stop - 1}) for each, copy in wanted), runtime)
    spans: list[dict[str, list[Span]]] = [{} for _ in sets]
    for each, copy in wanted:
        units = around[each.file.id]
        widened = _widened(copy.span, units[copy.span.start], units[copy.span.stop - 1])
        spans[copy.set_index].setdefault(each.file.id, []).append(widened)
    return [[each.only(own[each.file.id]) for each in new if each.file.id in own] for own in spans]


def _widened(span: Span, first: TextUnits, last: TextUnits) -> Span:
    """Widen a copy to whole documents, or to whole lines or words where those would take far more text."""
    units = [Span(start.start, stop.stop) for start, stop in zip(first, last, strict=True)]
    return next((unit for unit in units if unit.size <= _UNIT_FACTOR * span.size + _UNIT_BYTES), units[-1])
