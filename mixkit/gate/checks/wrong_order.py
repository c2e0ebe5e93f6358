"""Catch a stream whose shares hold as a whole, but not all along it."""

from mixkit.arms.layouts import PART_TOLERANCE, PREFIX_TOLERANCE
from mixkit.gate.check import REBUILD, Assertions, Need, check
from mixkit.gate.evidence import Evidence
from mixkit.gate.tree import TOP


@check("wrong-order", Need.ALL_TEXT)
def wrong_order(evidence: Evidence) -> Assertions:
    """Each rank gets every share within 0.01 after its first tenth, and within 0.02 in each tenth."""
    if not (evidence.stream and evidence.stream.labelled):
        return
    from mixkit.gate.stream_shares import rank_shares

    found = False
    for rank, ranks, fraction, prefix, part in rank_shares(evidence.stream, evidence.asked_by_domain):
        reader = f"rank {rank} of {ranks}" if ranks > 1 else "the trainer"
        for worst, tolerance, where in (
            (prefix, PREFIX_TOLERANCE, f"the first {prefix.place:.0%}"),
            (part, PART_TOLERANCE, f"the part from {part.place - fraction:.0%} to {part.place:.0%}"),
        ):
            if worst.gap <= tolerance:
                yield None
            elif not found:  # the other ranks would say the same
                found = True
                message = (
                    f"In {where} of what {reader} reads, "
                    f"the share of {worst.domain} is off by {worst.gap:.3f}."
                )
                yield wrong_order.finding(TOP, f"{message} The limit is {tolerance}.", REBUILD)
