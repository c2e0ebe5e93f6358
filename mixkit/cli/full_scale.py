"""Show what a mix is worth at the target size."""

from collections.abc import Callable

from mixkit.cli.terminal import say, table
from mixkit.search.extrapolation import FullScaleLift


def show(found: FullScaleLift, basis: str, spell: Callable[[float], str]) -> None:
    """`basis` is that of the lifts at the sizes that were run, and `spell` writes a size."""
    lifts = [
        *((each.size, each.lift, basis) for each in found.sizes),
        (found.target, found.lift, "extrapolated"),
    ]
    table(
        ["size", "gain", "90% interval", ""],
        (
            [spell(size), f"{it.mean:+.3g}", f"{it.low:+.3g} to {it.high:+.3g}", how]
            for size, it, how in lifts
        ),
        title="The gain as runs grow",
        align="rrrl",
    )
    if saved := found.training_saved:
        low = f"{saved.low:.0%}" if saved.low > -1 else "under -100%"
        say(f"That saves {saved.mean:.0%} of the training ({low} to {saved.high:.0%}).")
