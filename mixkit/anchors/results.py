"""Define the results of measuring anchors, and save and load them."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Literal

from mixkit import stored
from mixkit.config import AnchorSettings
from mixkit.config.anchors import CounterKind
from mixkit.corpus import Caution, DomainSummary
from mixkit.runtime import Runtime

UNIFORM_BPB = 8.0

AnchorVerdict = Literal["steady", "ranking", "two-modes", "one-window"]

_NOISE_RATIO, _NOISE_WINDOW, NOTHING_UNSEEN = 0.92, 10_000, 0.005
_NAME, _KIND, _VERSION = "anchors.json", "anchors", 1


@dataclass(frozen=True)
class AnchorProtocol:
    """The settings that a measurement was made with."""

    counter: CounterKind
    order: int
    window: int
    windows: int
    front: bool
    seed: int

    @property
    def settings(self) -> AnchorSettings:
        return AnchorSettings(**{each.name: getattr(self, each.name) for each in fields(AnchorSettings)})


@dataclass(frozen=True)
class Scores:
    """A counter's BPB and unseen rates on text that it was not trained on."""

    bpb: float
    unigram_bpb: float
    unseen: float
    """The share of n-grams that the counted text never holds."""
    unseen_contexts: float


@dataclass(frozen=True)
class Window(Scores):
    """One window's place and scores."""

    start: int
    """Text bytes into the domain. An estimate where the domain's size is one."""
    size: int
    file: str
    """The file in which the window starts, `offset` text bytes in."""
    offset: int
    files: int
    """How many files it takes text from."""
    formats: dict[str, int]
    """Its text bytes from each format."""


@dataclass(frozen=True)
class MeanScores(Scores):
    """The mean over a set of windows of one size."""

    window_bytes: int
    window_count: int
    bpb_range: tuple[float, float]
    bpb_interval: tuple[float, float] | None
    """The 95% confidence interval of the mean. One window gives none."""

    @property
    def is_noise(self) -> bool:
        """Whether the text is new to the counter, yet context hardly helps it, as with base64 or hashes."""
        return (
            self.window_bytes >= _NOISE_WINDOW
            and self.unseen >= NOTHING_UNSEEN
            and self.bpb > _NOISE_RATIO * self.unigram_bpb
        )


@dataclass(frozen=True)
class Mode:
    """One of the two groups that a bimodal domain's BPB falls into."""

    bpb: float
    share: float
    """Of the domain's text bytes."""


@dataclass(frozen=True)
class FormatScores(MeanScores):
    """The mean scores of one format's files."""

    files: int
    text_bytes: int


@dataclass(frozen=True)
class DomainAnchor(MeanScores, DomainSummary):
    """All that was measured of one domain."""

    files_digest: str
    """A hash of the names and text sizes of the files that were measured."""
    price: float
    """BPB x unseen rate, at `Anchors.price_window`."""
    uniform_bpb: float
    verdict: AnchorVerdict
    modes: tuple[Mode, ...]
    harder_than: tuple[str, ...]
    """The domains that the data shows to have a lower BPB."""
    findings: tuple[Caution, ...]
    """Why the figures could mislead, with the `cautions` about the files among them."""
    formats: dict[str, FormatScores]
    windows: tuple[Window, ...]
    sweep: tuple[MeanScores, ...]
    """The figures for counters of several sizes on the same scored text, where asked for."""
    scored_on: dict[str, MeanScores]
    """This domain's counters on other text, where asked for."""


@dataclass(frozen=True)
class Anchors:
    """One measurement of several domains."""

    protocol: AnchorProtocol
    price_window: int
    """The one window size at which every domain is priced: the protocol's, or the smallest domain's size."""
    domains: dict[str, DomainAnchor]


def save(anchors: Anchors, runtime: Runtime) -> None:
    """Keep the anchors in the state folder. One that cannot be written costs the record, not the result."""
    try:
        stored.save(runtime.state / _NAME, anchors, _KIND, _VERSION)
    except OSError as error:
        runtime.reporter.note(f"The anchors were not saved in {runtime.state}: {error.strerror}.")


def load_saved(state: Path) -> Anchors | None:
    """Load the last measurement in a state folder, if there is one."""
    path = state / _NAME
    return stored.load(path, Anchors, _KIND, _VERSION) if path.exists() else None
