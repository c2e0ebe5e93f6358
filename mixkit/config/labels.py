"""How one field divides a domain's rows: by its values, at edges, or at quantiles."""

import math
import re
from dataclasses import dataclass

from mixkit.errors import MixkitError

MOST_LABELS = 1000

NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_SPLIT = re.compile(rf"(.+?)(?::[qQ](\d{{1,9}}))?((?::{NUMBER})*)", re.DOTALL)


def spell_number(number: float) -> str:
    """Write a number in full, and a whole one without a point."""
    return repr(number).removesuffix(".0")


@dataclass(frozen=True)
class Split:
    """One entry of `split_by`: `FIELD`, `FIELD:EDGE:EDGE` or `FIELD:q4`.

    Quantiles whose edges have been found carry them: `FIELD:q2:0.37`.
    """

    field: str
    quantiles: int = 0
    edges: tuple[float, ...] = ()

    @classmethod
    def parse(cls, text: str) -> "Split":
        if not (found := _SPLIT.fullmatch(text)):
            raise MixkitError("expected a field's name, not an empty one.", setting="split_by")
        split = cls(found[1], int(found[2] or 0), tuple(map(float, found[3].split(":")[1:])))
        if found[2] and not (
            2 <= split.quantiles <= MOST_LABELS and len(split.edges) in (0, split.quantiles - 1)
        ):
            cause = f"{text!r} does not ask for 2 to {MOST_LABELS} quantiles."
            raise MixkitError(cause, f"For quartiles, write {split.field}:q4.", setting="split_by")
        if list(split.edges) != sorted(split.edges) or not all(map(math.isfinite, split.edges)):
            raise MixkitError(
                f"the edges in {text!r} do not rise.", "Put the lowest first.", setting="split_by"
            )
        return split

    def __str__(self) -> str:
        quantiles = [f"q{self.quantiles}"] if self.quantiles else []
        return ":".join([self.field, *quantiles, *map(spell_number, self.edges)])

    @property
    def ranges(self) -> list[str]:
        """Name each range, the lowest first. A value on an edge belongs to the range above it."""
        if self.quantiles:
            return [f"q{number:0{len(str(self.quantiles))}}" for number in range(1, self.quantiles + 1)]
        edges = list(map(spell_number, self.edges))
        between = (f"{low}-to-{high}" for low, high in zip(edges, edges[1:], strict=False))  # noqa: RUF007
        return [f"under-{edges[0]}", *between, f"{edges[-1]}-up"] if edges else []
