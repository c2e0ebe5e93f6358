"""Decide whether a higher or a lower value of a metric is better."""

import re

_REWARD = re.compile(r"(?<![a-z])(acc|accuracy|exact_match|em|f1|pass|win_?rate|bleu|rouge\w?)(?![a-z])")
_LOSS = re.compile(r"loss|bpb|bits|perplexity|ppl")


def higher_is_better(name: str, *stated: bool | None) -> bool | None:
    """Give the metric's direction: the first of `stated` that is not None, or else that of a loss.

    Returns None where no direction is stated and the name, such as `acc` or `pass@1`, is not that of a loss.
    """
    for direction in stated:
        if direction is not None:
            return direction
    return None if _REWARD.search(name.lower()) and not _LOSS.search(name.lower()) else False
