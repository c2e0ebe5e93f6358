"""Find the rewordings that arise where lines are dropped from a plain file and their neighbours meet.

Gaps that held-out text or a chunk leaves are not searched across. The build's own gate reports a rewording
that arises there.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from mixkit.corpus import FileScan, Match, Matcher, SourceFile, Span, read_slice
from mixkit.corpus.batch import plain_batch
from mixkit.corpus.scanning.matches import EXCERPT_BYTES

_REACH = 4096
"""No window is longer, in bytes."""


def matches_across(
    file: SourceFile, scan: FileScan, dropped: Sequence[Span], matcher: Matcher
) -> Iterator[Match]:
    """Search the text that is left around the sorted spans `dropped`, for the matches that bridge one."""
    parts: list[Span] = []
    firsts = [0]  # the parts that do not follow the one before them in what is left
    for before, after in pairwise([Span(0, 0), *dropped, Span(scan.text_bytes, scan.text_bytes)]):
        if after.start - before.stop > 2 * _REACH:
            parts += [Span(before.stop, before.stop + _REACH), Span(after.start - _REACH, after.start)]
            firsts.append(len(parts) - 1)
        elif after.start > before.stop:
            parts.append(Span(before.stop, after.start))
    if len(parts) < 2:
        return
    text = bytearray(read_slice(file, parts, scan.partitions))
    bounds = np.cumsum([0, *(part.size for part in parts)])
    for (start, stop), detail, *_ in matcher.inspect(
        plain_batch(np.frombuffer(text, np.uint8), bounds[[*firsts, -1]])
    ):
        first, last = bounds.searchsorted([start, stop - 1], "right") - 1
        if first < last:
            span = Span(
                int(parts[first].start + start - bounds[first]), int(parts[last].start + stop - bounds[last])
            )
            excerpt = text[start:stop][:EXCERPT_BYTES].decode(errors="replace")
            yield Match(span, detail, 0, Span(0, scan.text_bytes), excerpt)
