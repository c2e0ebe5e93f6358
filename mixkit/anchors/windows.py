"""Train the counter on one window's text, and score it."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from mixkit.anchors.placement import WindowText
from mixkit.anchors.results import AnchorProtocol, Scores, Window

if TYPE_CHECKING:
    from mixkit.ngram.model import Model


def split(text: bytes) -> tuple[memoryview, memoryview]:
    """Split a window into the part that trains the counter and the part that is scored."""
    cut = len(text) * 3 // 4
    return memoryview(text)[:cut], memoryview(text)[cut:]


def fit(text: bytes | memoryview, protocol: AnchorProtocol) -> Model:
    """Train the counter that the protocol names."""
    from mixkit.ngram.model import train  # numba takes longer to load than saved anchors do

    return train(text, protocol.order, protocol.counter)


def score(model: Model, text: bytes | memoryview, protocol: AnchorProtocol) -> Scores:
    """Score a text. Its first bytes end no whole n-gram, so the rates and the backoff rule skip them."""
    bits, matched = model.score(text)
    lead = protocol.order - 1
    whole = len(text) - lead
    return Scores(
        bpb=float(bits[lead if protocol.counter == "backoff" else 0 :].sum()) / len(text),
        unigram_bpb=model.unigram_bits(text) / len(text),
        unseen=int(np.count_nonzero(matched[lead:] <= lead)) / whole if whole > 0 else 1.0,
        unseen_contexts=int(np.count_nonzero(matched[lead - 1 : -1] < lead)) / whole if whole > 0 else 1.0,
    )


def measure_window(window_text: WindowText, protocol: AnchorProtocol) -> Window:
    """Train on the start of a window and score the rest."""
    counted, scored = split(window_text.text)
    formats: Counter[str] = Counter()
    for file, size in window_text.sources:
        formats[file.format.name] += size
    return Window(
        **vars(score(fit(counted, protocol), scored, protocol)),
        start=window_text.place.start,
        size=len(window_text.text),
        file=window_text.sources[0][0].name,
        offset=window_text.place.offset,
        files=len(window_text.sources),
        formats=dict(formats),
    )


def score_snippets(snippets: list[bytes], protocol: AnchorProtocol) -> list[float]:
    """Measure each snippet's BPB, by one counter that was trained on the first 75% of them all.

    A window's own counter cannot show modes: where a run of filler starts in the scored part, the filler is
    new to it and reads above 8 BPB.
    """
    counted, scored = zip(*map(split, snippets), strict=True)
    bits = fit(b"".join(counted), protocol).bits(b"".join(scored))
    ends = np.cumsum([len(part) for part in scored])
    return [float(part.mean()) for part in np.split(bits, ends[:-1])]
