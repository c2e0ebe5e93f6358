"""Find copies of held-out text in a scan: whole rows, long lines, and passages of about 25 words."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import xxhash

from mixkit.corpus import Batch, Match, Span
from mixkit.seeds import fingerprint

if TYPE_CHECKING:
    from mixkit.leaks.match.line_set import LineSet
    from mixkit.leaks.match.ngram_set import NgramSet

_LEAST_LINE, _LEAST_ROW = 60, 20


class HeldOutMatcher:
    """A `Matcher` for some texts. A match's detail is the span that it copies, in the texts end to end.

    Whatever it finds, `find_overlap` finds too. So text outside the overlap has no copy among the same files.
    """

    overlap, id_fields = 1024, ()

    def __init__(self, texts: Sequence[bytes]) -> None:
        self.texts = list(texts)
        self.key = f"held out {fingerprint([xxhash.xxh3_128_hexdigest(text) for text in texts])}"

    @cached_property
    def _sets(self) -> "tuple[NgramSet, LineSet]":
        """Built on first use, so that a scan which is all cached never pays for them."""
        from mixkit.leaks.match.line_set import LineSet
        from mixkit.leaks.match.ngram_set import NgramSet

        ngrams = NgramSet.from_texts(self.texts, sparse=True)
        return ngrams, LineSet.from_texts(ngrams.text.data, ngrams.text.offsets)

    def inspect(self, batch: Batch) -> Iterator[Match]:
        ngrams, lines = self._sets
        spans, places = lines.search(batch.data, batch.offsets, _LEAST_LINE, _LEAST_ROW)
        for here, there in ((spans, lines.spans[places]), ngrams.passages(batch.data, batch.offsets)):
            yield from map(Match, map(Span._make, here.tolist()), map(tuple, there.tolist()))
