"""Caution about the ways in which a domain's anchor could mislead, each with a remedy."""

from collections.abc import Iterable, Iterator, Mapping

from mixkit.anchors.results import NOTHING_UNSEEN, AnchorProtocol, DomainAnchor, MeanScores
from mixkit.corpus import Caution
from mixkit.errors import Message, Setting
from mixkit.units import format_size

_FORMAT_GAP = 0.25
_FORMAT_SHARE = 0.01

USES = {
    "steady": "baseline",
    "ranking": "ranking only",
    "two-modes": "two baselines",
    "one-window": "unknown",
}
"""By a domain's verdict, what its BPB can be used as."""


def domain_findings(anchor: DomainAnchor, protocol: AnchorProtocol, price_window: int) -> Iterator[Caution]:
    """Caution about one domain's windows as a whole."""
    if protocol.front and anchor.window_bytes < anchor.text_bytes:
        yield Caution(
            "front-window",
            f"Only the first {format_size(anchor.window_bytes)} of {format_size(anchor.text_bytes)} "
            f"was measured, from {anchor.windows[0].file} on.",
            Message("Use ", Setting("front", False), " for figures that stand for the whole domain."),
        )
    if anchor.window_bytes < protocol.window:
        yield Caution(
            "small-domain",
            f"With less text than a {format_size(protocol.window)} window, BPB and unseen rate "
            f"are higher than they would be with more. All prices use {format_size(price_window)} windows.",
            "Pin the smallest, or leave it out, to price the others on more text.",
        )
    if anchor.modes:
        low, high = (f"{mode.share:.0%} of its bytes at {mode.bpb:.2f} BPB" for mode in anchor.modes)
        yield Caution(
            "two-modes",
            f"It holds two kinds of text: {low}, and {high}. The mean describes neither.",
            "Split the domain, or judge a model on each kind.",
        )
    if anchor.unseen < NOTHING_UNSEEN:
        yield Caution(
            "needs-pin",
            f"Nearly every {protocol.order}-gram was seen before, as in DNA, so its price is near zero.",
            "Pin its share to give it a place in an anchored arm.",
        )
    if anchor.is_noise:
        yield Caution(
            "not-learned",
            f"The n-gram model does no better than byte frequencies ({anchor.bpb:.2f} BPB against "
            f"{anchor.unigram_bpb:.2f}), as on base64 or hashes, so its high price means nothing.",
            "An anchored arm leaves it out, unless you pin its share.",
        )


def grouped(findings: Mapping[str, Iterable[Caution]]) -> Iterator[tuple[str, Caution]]:
    """Yield each caution once, after the names of the domains that it is about."""
    names: dict[Caution, list[str]] = {}
    for name, own in findings.items():
        for finding in own:
            names.setdefault(finding, []).append(name)
    return ((", ".join(own), finding) for finding, own in names.items())


def format_disagreement(
    name: str, share: float, scores: MeanScores, main_name: str, main: MeanScores
) -> Iterator[Caution]:
    """Caution if one format's BPB is far from that of the domain's largest format, at one window size."""
    low, high = sorted([scores, main], key=lambda each: each.bpb)
    beyond_spread = high.bpb > low.bpb_range[1] or low.bpb < high.bpb_range[0]
    if share >= _FORMAT_SHARE and high.bpb - low.bpb >= _FORMAT_GAP and beyond_spread:
        yield Caution(
            "formats-disagree",
            f"Its formats disagree: {name} ({share:.0%} of the text) reads {scores.bpb:.2f} BPB and "
            f"{main_name} {main.bpb:.2f}, at {format_size(scores.window_bytes)} windows.",
            "Check that both hold the text you mean, or make them two domains.",
        )
