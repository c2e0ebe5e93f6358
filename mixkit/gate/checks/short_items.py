"""Eval sets of which a pass says little, since most of their items cannot be recognised."""

from collections import Counter

from mixkit.gate.check import Defect, Need, Outcome, check
from mixkit.gate.evidence import Evidence
from mixkit.gate.tree import TOP

_FIX = (
    "If the items' text is in other fields, name them with `field` under [evals]. "
    "Otherwise check by other means that the corpus does not hold this set."
)


@check("short-items", Need.EVALS, Need.TEXT, severity="warning")
def short_items(evidence: Evidence) -> Outcome:
    """At least half of the items in each eval file have a question that is long enough to be found."""
    assert evidence.index
    sizes = evidence.index.sizes
    short = Counter(item.rpartition(":")[0] for item in evidence.index.too_short)
    defects = (
        Defect(
            TOP,
            f"In {label}, the questions of {number:,} of {sizes[label]:,} items are too short to look for, "
            "so the arm may hold them unnoticed.",
            _FIX,
        )
        for label, number in short.items()
        if 2 * number > sizes[label]
    )
    return Outcome(len(sizes), defects)
