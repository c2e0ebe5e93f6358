"""What an arm is asked to be."""

from dataclasses import dataclass, field
from typing import Literal

from mixkit.config.settings import Default, Location, Positive, Settings, Share, Size, Tokens
from mixkit.errors import MixkitError

MOST_HELD_OUT = 0.05
_ONCE = Default(1)


@dataclass(frozen=True)
class Arm(Settings):
    """One mix to build. Give at most one of `price`, `shares` and `recommendation`."""

    price: Literal["anchored", "size", "uniform", "temperature", "unimax"] | None = None
    """The rule that sets the shares. Without another choice, `anchored`."""
    shares: dict[str, Share] = field(default_factory=dict)
    """Each domain's share. A sum within 0.01 of 1 is rescaled."""
    recommendation: Location | None = None
    """The file from `estimate`, `search` or `tradeoff`. It also gives the run's size, `max_epochs`, and its
    tasks as eval sets."""
    domains: tuple[str, ...] = ()
    """The only domains to use."""
    exclude: tuple[str, ...] = ()
    """Domains to leave out."""
    boost: dict[str, Positive] = field(default_factory=dict)
    """Factors on prices."""
    pin: dict[str, Share] = field(default_factory=dict)
    """Fixed shares. The other domains divide the rest."""
    cap: dict[str, Share] = field(default_factory=dict)
    """Largest shares. The excess goes to the other domains."""
    temperature: Positive = 2.0
    """For that price, shares follow size to the power 1 / `temperature`."""
    size: Size | None = None
    """Text bytes in all. Without it, the most that `max_epochs` allows."""
    run_bytes: Size | None = None
    """The text that a run will read. The shares must hold for that much."""
    max_epochs: Positive = _ONCE
    """How often the arm may hold a domain's text."""
    format: Literal["jsonl", "parquet", "text"] | None = None
    """Write every file in this format."""
    role: Literal["hypothesis", "control", "bet"] | None = None
    """Its place in `compare` and `plan`."""
    tokens: Tokens | None = None
    """The size in tokens. The shares are then in tokens too."""
    after: Location | None = None
    """The arm of the stage before."""
    duplicates: Literal["drop", "keep"] | None = None
    """For exact copies of a document. Unless set, a stream drops them and a folder keeps them."""

    @property
    def pricing(self) -> str:
        return self.price or ("given shares" if self.shares or self.recommendation else "anchored")

    def check(self) -> None:
        given = [key for key in ("price", "shares", "recommendation") if getattr(self, key)]
        if len(given) > 1:
            raise MixkitError(f"{' and '.join(given)} each set the shares.", "Keep one of them.")
        if self.tokens and self.size:
            raise MixkitError("size and tokens each set the size.", "Keep one of them.")
        if self.boost and self.shares:
            raise MixkitError(
                "it multiplies prices, and this arm's shares are given.", "Change those.", setting="boost"
            )
        if self.temperature != Arm.temperature and self.price != "temperature":
            raise MixkitError(
                'only the price "temperature" uses it.', "Set that, or remove it.", setting="temperature"
            )
        for name in self.pin:
            if name in self.boost or name in self.shares:
                raise MixkitError(
                    "a pinned share is final.",
                    "Remove the pin, or its boost or share.",
                    setting=f"pin.{name}",
                )


@dataclass(frozen=True)
class HeldOutSettings(Settings):
    """The validation set: the text of each domain that no arm holds."""

    share: Share = MOST_HELD_OUT
    """The most that a domain gives up. 0 holds nothing out."""
    max_size: Size = 1_000_000
    """How much of each domain is scored."""
    seed: int = 0
    """Apart from the project's, so that all arms hold out the same text."""

    def check(self) -> None:
        if self.share > MOST_HELD_OUT:
            raise MixkitError(
                f"{self.share} is more than a domain gives up.",
                f"Use at most {MOST_HELD_OUT}.",
                setting="share",
            )
