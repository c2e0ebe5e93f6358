"""Catch a row index that does not describe the stream beside it."""

from mixkit.gate.check import REBUILD, Assertions, Need, check
from mixkit.gate.evidence import Evidence
from mixkit.gate.tree import TOP


@check("wrong-index", Need.MANIFEST, Need.TEXT)
def wrong_index(evidence: Evidence) -> Assertions:
    """A stream's row index matches its shards."""
    if stream := evidence.stream:
        yield wrong_index.finding(TOP, stream.index.problem, REBUILD) if stream.index.problem else None
        wrong = dict.fromkeys(stream.unlike_index, "Its documents are not those that the row index lists.")
        yield from wrong_index.each(dict.fromkeys([*stream.rows, *wrong]), wrong, REBUILD)
