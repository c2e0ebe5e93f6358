"""Catch eval items inside the training text."""

from mixkit.gate.check import Assertions, Need, check, waivable
from mixkit.gate.evidence import Evidence
from mixkit.leaks import Leak

_FIX = (
    "Build the arm with this eval set, which leaves such documents out. "
    "If the match is harmless, waive it under [[waivers]] in mixkit.toml."
)
_REWORDED_FIX = (
    "Build the arm with this eval set and the same [leaks] settings, which leaves such documents out. "
    "If it is another question, waive it under [[waivers]] in mixkit.toml."
)
_FIELD_FIX = (
    "The match is in a field other than the one that seems to be the text. Remove the row or the field. "
    "If the trainer never reads that field, name the one that it reads: `field` under [domains]."
)


@check("eval-leak", Need.EVALS, Need.TEXT)
def eval_leak(evidence: Evidence) -> Assertions:
    """No document holds an eval item's id or text, whole, in part or reworded."""
    content = evidence.content
    yield from (None for name in content.scans if not content.leaks.get(name))
    for name, leaks in content.leaks.items():
        for leak in leaks:
            is_outside = leak.kind == "field" or (name, leak.item) in content.outside_text
            fix = _FIELD_FIX if is_outside else _REWORDED_FIX if leak.kind == "reworded" else _FIX
            yield waivable(
                eval_leak.finding(name, _message(leak), fix, leak.item), evidence.waivers_of(name, leak)
            )


def _message(leak: Leak) -> str:
    place = f"Row {leak.row:,}" if leak.row else f"The text at byte {leak.matches[0].span.start:,}"
    item = f"{leak.item} ({leak.own_id})" if leak.own_id else leak.item
    others = f" It is in {len(leak.matches):,} places in this file." if len(leak.matches) > 1 else ""
    if leak.kind == "id":
        return f"{place} has the id of {item}.{others}"
    verb = "rewords" if leak.kind == "reworded" else "matches"
    return f'{place} {verb} {item}: "{" ".join(leak.excerpt.split())}".{others}'
