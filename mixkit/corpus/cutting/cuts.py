"""Find where a file's text may be cut."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mixkit.corpus.batch import Batch, Span
from mixkit.corpus.files import SourceFile
from mixkit.corpus.formats.plain import starts_character
from mixkit.corpus.formats.problems import changed
from mixkit.corpus.ranges import overlaps, seek_points

_WORD_BYTES = 128


class TextUnits(NamedTuple):
    """The units of text that hold one offset, each inside the one before. Their ends are legal cuts."""

    document: Span
    """A row. In a plain file, which is one document, it is the line."""
    line: Span
    word: Span
    """For lines that are too long. Where a row is cut after a word, its space becomes the row's newline."""


def boundaries(file: SourceFile, offsets: Sequence[int], partitions: Sequence[int] = ()) -> list[TextUnits]:
    """Find the units around each offset, which must lie inside the text. `partitions` is the scan's."""
    wanted = sorted(set(offsets))
    found: dict[int, TextUnits] = {}
    seen, text = None, b""
    spans = (Span(offset, offset + 1) for offset in wanted)
    for index, batch, inside in overlaps(file, spans, seek_points(file, partitions), to_copy=file.plain):
        if batch is not seen:
            seen, text = batch, batch.data.tobytes()
        units = _units(file, batch, text, inside.start)
        found[wanted[index]] = TextUnits(*(unit.shifted(batch.start) for unit in units))
    if len(found) < len(wanted):
        raise changed(file)
    return [found[offset] for offset in offsets]


def _units(file: SourceFile, batch: Batch, text: bytes, at: int) -> tuple[Span, Span, Span]:
    if file.plain:
        line = Span(text.rfind(b"\n", 0, at) + 1, text.find(b"\n", at) + 1 or len(text))
        return line, line, line if file.reading.raw else _word(text, at, line, True)
    row = int(np.searchsorted(batch.offsets, at, "right")) - 1
    document = Span(*batch.offsets[row : row + 2].tolist())
    # A row holds a byte and its newline at least, so no cut comes before a blank line or after a first one.
    start, stop = at, max(at, document.start + 1)
    while start > document.start:
        start = text.rfind(b"\n", document.start + 1, start) + 1 or document.start
        if text[start] != 10 or start == document.start:
            break
        start -= 1
    stop = text.find(b"\n", stop) + 1
    while stop < document.stop and text[stop] == 10:
        stop += 1
    line = Span(start, stop)
    return document, line, _word(text, at, line, False)


def _word(text: bytes, at: int, line: Span, plain: bool) -> Span:
    """Find the word around a byte.

    Without a space nearby, a plain file is cut at any character, and a row after any ASCII one.
    In a row, no two cuts lie side by side, since the byte between them could not be a row.
    """

    def after_space(i: int) -> bool:
        return text[i - 1] == 32 and text[i] > 32

    def anywhere(i: int) -> bool:
        if plain:
            return starts_character(text[i]) and text[i] != ord(">")
        return (i - line.start) % 2 == 0 and 32 < text[i - 1] < 128 and text[i] > 32 and text[i - 2] > 32

    def nearest(positions: range, otherwise: int, reaches_end: bool) -> int:
        found = next(filter(after_space, positions), otherwise if reaches_end else None)
        return next(filter(anywhere, positions), otherwise) if found is None else found

    first, last = max(line.start + 2, at - _WORD_BYTES), min(line.stop - 2, at + _WORD_BYTES)
    return Span(
        nearest(range(min(at, line.stop - 2), first - 1, -1), line.start, first == line.start + 2),
        nearest(range(max(at + 1, line.start + 2), last + 1), line.stop, last == line.stop - 2),
    )
