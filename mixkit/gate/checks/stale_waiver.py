"""Catch waivers that accept nothing, and would hide a later leak."""

from mixkit.gate.check import Assertions, Need, check
from mixkit.gate.evidence import Evidence
from mixkit.gate.tree import TOP


@check("stale-waiver", Need.TEXT, severity="warning")
def stale_waiver(evidence: Evidence) -> Assertions:
    """Every waiver matches a leak in the arm."""
    used = {waiver for name in evidence.eval_links for waiver in evidence.waivers_of(name)}
    for name, leaks in evidence.content.leaks.items():
        used.update(waiver for leak in leaks for waiver in evidence.waivers_of(name, leak))
    fix = "Correct it, or delete it from mixkit.toml if no other arm needs it."
    for waiver in evidence.waivers:
        what = " in ".join(filter(None, (waiver.item, waiver.file)))
        message = f'The waiver of {what} ("{waiver.reason}") matches no leak in this arm.'
        yield None if waiver in used else stale_waiver.finding(TOP, message, fix)
