"""Catch eval sets of which a pass says little, since most of their items cannot be recognised."""

from collections import Counter

from mixkit.gate.check import Assertions, Need, check
from mixkit.gate.evidence import Evidence
from mixkit.gate.tree import TOP

_FIX = (
    "If the items' text is in other fields, name them with `field` under [evals]. "
    "Otherwise check by other means that the corpus does not hold this set."
)


@check("short-items", Need.EVALS, Need.TEXT, severity="warning")
def short_items(evidence: Evidence) -> Assertions:
    """At least half of each eval file's questions are long enough to look for."""
    assert evidence.index
    short = Counter(item.rpartition(":")[0] for item in evidence.index.too_short)
    for prefix, items in evidence.index.sizes.items():
        message = (
            f"In {prefix}, the questions of {short[prefix]:,} of {items:,} items are too short to look for, "
            "so the arm may hold them unnoticed."
        )
        yield short_items.finding(TOP, message, _FIX) if 2 * short[prefix] > items else None
