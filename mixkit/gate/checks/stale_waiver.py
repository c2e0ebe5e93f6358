"""Waivers that accept nothing, and would hide a later leak."""

from mixkit.gate.check import Defect, Need, Outcome, check
from mixkit.gate.evidence import Evidence
from mixkit.gate.tree import TOP


@check("stale-waiver", Need.TEXT, severity="warning")
def stale_waiver(evidence: Evidence) -> Outcome:
    """Every waiver matches a leak in the arm."""
    used = {waiver for name in evidence.reaches for waiver in evidence.waivers_of(name)}
    for name, leaks in evidence.content.leaks.items():
        used.update(waiver for leak in leaks for waiver in evidence.waivers_of(name, leak))
    defects = (
        Defect(
            TOP,
            f"The waiver of {' in '.join(filter(None, (waiver.item, waiver.file)))} "
            f'("{waiver.reason}") matches no leak in this arm.',
            "Correct it, or delete it from mixkit.toml if no other arm needs it.",
        )
        for waiver in evidence.waivers
        if waiver not in used
    )
    return Outcome(len(evidence.waivers), defects)
