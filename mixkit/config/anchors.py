"""How domains are measured."""

from dataclasses import dataclass
from typing import Literal

from mixkit.config.settings import Count, Settings, Size
from mixkit.errors import MixkitError

CounterKind = Literal["kneser-ney", "backoff"]

MAX_ORDER = 8
MIN_WINDOW = 64


@dataclass(frozen=True)
class AnchorSettings(Settings):
    """How `mixkit anchors` samples and scores each domain."""

    window: Size = 2_000_000
    """Text bytes in a window, from 64 bytes to 512MiB."""
    windows: Count = 9
    """Windows for each domain that has room for them."""
    counter: CounterKind = "kneser-ney"
    """The n-gram model's smoothing. Backoff is not normalised, and reads higher."""
    order: Count = 5
    """Bytes in an n-gram, from 1 to 8."""
    front: bool = False
    """Measure one window at each domain's start."""

    def check(self) -> None:
        if self.order > MAX_ORDER:
            raise MixkitError(f"expected an order from 1 to {MAX_ORDER}, not {self.order}.", setting="order")
        if self.window < MIN_WINDOW:
            raise MixkitError(
                f"{self.window} bytes is too little to count and score.",
                f"Give at least {MIN_WINDOW}, or add a unit, as in {self.window}MB.",
                setting="window",
            )
