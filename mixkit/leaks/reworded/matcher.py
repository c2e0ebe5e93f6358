"""Look for reworded items during a scan, and fold those that are also copies into the copies."""

import bisect
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING

import xxhash

from mixkit.config.leaks import LeakSettings
from mixkit.corpus import Batch, Match, merged
from mixkit.leaks.reworded.embedding import Embedder, load_embedder
from mixkit.seeds import code_digest, fingerprint
from mixkit.stored import encode

if TYPE_CHECKING:
    from mixkit.leaks.reworded.table import QuestionTable, SetSizes

REWORDED = "reworded"

_building = threading.Lock()


@dataclass(frozen=True, eq=False)
class RewordedMatcher:
    """The `Matcher` for reworded items. A match's detail is the item's number and `REWORDED`."""

    texts: Sequence[str] = field(repr=False)
    """What to look for of each item."""
    set_sizes: "SetSizes"
    embedder: Embedder | None = None
    overlap, id_fields = 32_000, ()

    @cached_property
    def key(self) -> str:
        texts = xxhash.xxh3_128_hexdigest(encode(self.texts))
        return fingerprint(code_digest(), texts, self.set_sizes, self.embedder and self.embedder.digest)

    def inspect(self, batch: Batch) -> Iterator[Match]:
        from mixkit.leaks.reworded.search import find_rewordings

        with _building:
            table = self._table
        for span, item in find_rewordings(table, self.texts, self.embedder, batch):
            yield Match(span, (item, REWORDED))

    @cached_property
    def _table(self) -> "QuestionTable":
        """Built at the first batch, so that a run which finds every scan cached never pays for it."""
        from mixkit.leaks.reworded.table import build_table

        return build_table(self.texts, self.set_sizes)


def reworded_matcher(
    texts: Sequence[str], set_sizes: "SetSizes", settings: LeakSettings
) -> RewordedMatcher | None:
    """Make the matcher that the settings ask for, if any."""
    if not settings.reworded:
        return None
    embedder = load_embedder(settings.reworded_model) if settings.reworded_model else None
    return RewordedMatcher(texts, set_sizes, embedder)


def fold_into_copies(matches: Iterable[Match]) -> list[Match]:
    """Widen each copy over the rewordings that it explains, and keep only the other rewordings.

    A copy also scores as a rewording: of its own item, and of any item that is nearly the same.
    """
    matches = sorted(matches, key=lambda match: match.span)
    copies = [match for match in matches if match.detail[1] == "text"]
    rest = [match for match in matches if match.detail[1] not in ("text", REWORDED)]
    starts = [copy.span.start for copy in copies]
    stops = [copy.span.stop for copy in copies]
    reach = list(accumulate(stops, max))
    for match in (match for match in matches if match.detail[1] == REWORDED):
        start, stop = match.span
        near = range(bisect.bisect_right(reach, start), bisect.bisect_left(starts, stop))
        shared = {k: min(stop, stops[k]) - max(start, starts[k]) for k in near if stops[k] > start}
        own = [k for k in shared if copies[k].detail[0] == match.detail[0]]
        if places := own or [k for k in shared if 2 * shared[k] >= stop - start]:
            copy = copies[places[0]]
            (span,), (document,) = merged([copy.span, match.span]), merged([copy.document, match.document])
            copies[places[0]] = copy._replace(span=span, document=document)
        else:
            rest.append(match)
    return copies + rest
