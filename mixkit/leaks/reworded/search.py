"""Search one batch for rewordings: by their words alone, and then with a model for the weaker ones."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixkit.corpus import Batch, Span
from mixkit.corpus.batch import Bytes, Positions
from mixkit.leaks.reworded.embedding import Embedder, Vector
from mixkit.leaks.reworded.pairs import find_regions
from mixkit.leaks.reworded.scoring import Scores, score_windows
from mixkit.leaks.reworded.table import QuestionTable
from mixkit.leaks.reworded.words import find_words

_LEAST_CANDIDATE = -2.5
"""A window that scores 0 is a rewording. From this score up, it is one if the model confirms it."""
_LEAST_SIMILARITY, _SIMILARITY_PER_POINT = 0.7, 0.04
"""The similarity that confirms a window which scores 0, and how much more each point below that needs."""
_FEWEST_WORDS = 11
"""A shorter question is about one clause, and the model cannot tell it from a text that states its fact."""
_OTHER_QUESTIONS, _LEAST_BASELINE = 9, 0.15
_WORD = re.compile(rb"[0-9]+(?:[.,][0-9]+)*|[0-9A-Za-z\x80-\xff]{1,40}|.", re.DOTALL)


class Rewording(NamedTuple):
    """A span of a batch, and the number of the item that it rewords."""

    span: Span
    item: int


def find_rewordings(
    table: QuestionTable, texts: Sequence[str], embedder: Embedder | None, batch: Batch
) -> Iterator[Rewording]:
    """Find each span that rewords an item. Windows of one question that overlap make one span."""
    words = find_words(batch.data, batch.offsets)
    regions = find_regions(table.pairs, table.questions, words)
    windows, scores = score_windows(
        table.questions, batch.data, words, regions, _LEAST_CANDIDATE if embedder else 0.0
    )
    if not len(windows):
        return
    stops = batch.offsets[np.searchsorted(words.bounds, windows[:, 2], "right")]
    windows = np.column_stack([windows[:, 0], words.starts[windows[:, 1:]], stops])
    found = _joined(windows[scores >= 0])
    if embedder:
        sizes = table.questions.bounds[windows[:, 0] + 1] - table.questions.bounds[windows[:, 0]]
        weak = ~_inside(windows, found) & (sizes >= _FEWEST_WORDS)
        confirmed = _confirmed(table, texts, embedder, batch.data, windows[weak], scores[weak])
        found = _joined(np.vstack([found, *confirmed]))
    yield from (Rewording(_span(batch.data, row), int(table.sources[row[0], 0])) for row in found)


def _confirmed(
    table: QuestionTable,
    texts: Sequence[str],
    embedder: Embedder,
    data: Bytes,
    windows: Positions,
    scores: Scores,
) -> Iterator[Positions]:
    """Ask the model about each window that no confirmed one contains."""
    reach, ends = -1, _keys(windows, 2)
    for k in np.lexsort((-ends, _keys(windows, 1))):
        if ends[k] > reach:
            text = data[slice(*_span(data, windows[k]))].tobytes().decode(errors="ignore")
            needed = _LEAST_SIMILARITY - _SIMILARITY_PER_POINT * scores[k]
            if _similarity(table, texts, embedder, int(windows[k, 0]), text) >= needed:
                reach = ends[k]
                yield windows[k]


def _keys(windows: Positions, column: int) -> Positions:
    """Number the first or last words of windows so that those of different questions lie far apart."""
    return windows[:, 0] << 36 | windows[:, column]


def _joined(windows: Positions) -> Positions:
    """Sort rows of a question, a first and a last word's offset and a document's end; join overlaps."""
    windows = windows[np.argsort(_keys(windows, 1))]
    reach = np.maximum.accumulate(_keys(windows, 2))
    firsts = np.flatnonzero(_keys(windows, 1) > np.append(-1, reach)[:-1])
    joined: Positions = windows[firsts]
    joined[:, 2] = np.maximum.reduceat(windows[:, 2], firsts)
    return joined


def _inside(windows: Positions, joined: Positions) -> NDArray[np.bool_]:
    before = np.searchsorted(_keys(joined, 1), _keys(windows, 1), "right")
    inside: NDArray[np.bool_] = np.append(-1, _keys(joined, 2))[before] >= _keys(windows, 2)
    return inside


def _span(data: Bytes, window: Positions) -> Span:
    """From a window's first word to the end of its last."""
    _, start, last, stop = window.tolist()
    word = _WORD.match(data.data, last, stop)
    return Span(start, word.end() if word else stop)


def _similarity(
    table: QuestionTable, texts: Sequence[str], embedder: Embedder, question: int, text: str
) -> float:
    """Scale a text's cosine with a question so that the group's other questions get about 0, and a copy 1.

    A model that finds all texts alike, as an English one does in another language, thus confirms no more.
    """

    def embed(number: int) -> Vector:
        item, start, stop = table.sources[number]
        return embedder.embed(texts[item].encode(errors="replace")[start:stop].decode(errors="ignore"))

    after = np.searchsorted(table.group_bounds, question, "right")
    first, stop = table.group_bounds[after - 1 : after + 1]
    others = set(np.linspace(first, stop - 1, _OTHER_QUESTIONS, dtype=np.int64).tolist()) - {question}
    own = embed(question)
    baseline = max(_LEAST_BASELINE, float(np.median([own @ embed(other) for other in others] or 0)))
    return (float(own @ embedder.embed(text)) - baseline) / max(1 - baseline, 1e-6)
