"""Anchors as tables."""

from mixkit.anchors import Anchors, DomainAnchor, MeanScores
from mixkit.anchors.cautions import grouped
from mixkit.anchors.statistics import STEADY_SPREAD
from mixkit.cli import inspect, terminal
from mixkit.errors import Message
from mixkit.units import format_size

_VERDICTS = {
    "steady": "steady: a bar",
    "ranking": "only for ranking",
    "two-modes": "two modes",
    "one-window": "one window: unknown",
}


def show(anchors: Anchors, each_window: bool = False) -> None:
    inspect.show(dict(anchors.domains))
    _ladder(anchors)
    _spread(anchors.domains)
    _formats(anchors.domains)
    if each_window:
        _windows(anchors.domains)
    _sweep(anchors.domains)
    _scored_on(anchors.domains)
    _ranking(anchors.domains)
    for names, finding in grouped({name: anchor.findings for name, anchor in anchors.domains.items()}):
        terminal.say(Message(f"{names}: {finding.message} ", finding.fix), color="yellow")


def _between(bounds: tuple[float, float] | None) -> str:
    return f"{bounds[0]:.3f} to {bounds[1]:.3f}" if bounds else "-"


def _sampled(figures: MeanScores) -> str:
    return f"{figures.window_count} x {format_size(figures.window_bytes)}"


def _ladder(anchors: Anchors) -> None:
    protocol = anchors.protocol
    terminal.table(
        ["domain", "uniform", "unigram", f"{protocol.order}-gram g", "unseen q", "new contexts", "price"],
        (
            [
                name,
                f"{anchor.uniform_bpb:.3f}",
                f"{anchor.unigram_bpb:.3f}",
                " / ".join(f"{mode.bpb:.2f}" for mode in anchor.modes) or f"{anchor.bpb:.3f}",
                f"{anchor.unseen:.4f}",
                f"{anchor.unseen_contexts:.4f}",
                f"{anchor.price:.4f}",
            ]
            for name, anchor in anchors.domains.items()
        ),
        title=f"Bits per byte ({protocol.counter}). "
        f"The price is g x q at {format_size(anchors.price_window)} windows.",
    )


def _spread(domains: dict[str, DomainAnchor]) -> None:
    terminal.table(
        ["domain", "verdict", "windows", "range of g", "95% for the mean"],
        (
            [
                name,
                _VERDICTS[each.verdict],
                _sampled(each),
                _between(each.bpb_range),
                _between(each.bpb_interval),
            ]
            for name, each in domains.items()
        ),
        title=f"How far to trust g. A steady domain's windows lie within {STEADY_SPREAD} of each other.",
        align="ll",
    )


def _formats(domains: dict[str, DomainAnchor]) -> None:
    rows = [
        [
            name,
            format_name,
            f"{part.text_bytes / anchor.text_bytes:.1%}",
            _sampled(part),
            f"{part.bpb:.3f}",
            _between(part.bpb_range),
            f"{part.unseen:.4f}",
        ]
        for name, anchor in domains.items()
        if len(anchor.formats) > 1
        for format_name, part in anchor.formats.items()
    ]
    if rows:
        headers = ["domain", "format", "of text", "windows", "g", "range of g", "q"]
        terminal.table(headers, rows, title="Each format by itself.", align="ll")


def _windows(domains: dict[str, DomainAnchor]) -> None:
    terminal.table(
        ["domain", "starts in", "at byte", "files", "unigram", "g", "q"],
        (
            [
                name,
                each.file,
                f"{each.offset:,}",
                each.files,
                f"{each.unigram_bpb:.3f}",
                f"{each.bpb:.3f}",
                f"{each.unseen:.4f}",
            ]
            for name, anchor in domains.items()
            for each in anchor.windows
        ),
        title="Each window.",
        align="ll",
    )


def _sweep(domains: dict[str, DomainAnchor]) -> None:
    rows = [
        [
            name,
            _sampled(step),
            f"{step.bpb:.3f}",
            f"{step.bpb - anchor.sweep[-1].bpb:+.3f}",
            f"{step.unseen:.4f}",
        ]
        for name, anchor in domains.items()
        for step in anchor.sweep
    ]
    if rows:
        headers = ["domain", "windows", "g", "above the largest", "q"]
        terminal.table(headers, rows, title="By window size, each scored on the same text.")


def _scored_on(domains: dict[str, DomainAnchor]) -> None:
    rows = [
        [
            name,
            target,
            _sampled(each),
            f"{each.unigram_bpb:.3f}",
            f"{each.bpb:.3f}",
            _between(each.bpb_range),
            f"{each.unseen:.4f}",
        ]
        for name, anchor in domains.items()
        for target, each in anchor.scored_on.items()
    ]
    if rows:
        headers = ["fitted on", "scored on", "windows", "unigram", "g", "range of g", "q"]
        terminal.table(
            headers, rows, title="The bar for a model that is trained on one, on the other.", align="ll"
        )


def _ranking(domains: dict[str, DomainAnchor]) -> None:
    if len(domains) < 2:
        return
    ranked = sorted(
        (name for name in domains if domains[name].harder_than), key=lambda name: -domains[name].bpb
    )
    for name in ranked:
        terminal.say(f"{name} is harder than {', '.join(domains[name].harder_than)}.")
    if sum(len(domains[name].harder_than) for name in ranked) < len(domains) * (len(domains) - 1) // 2:
        terminal.say(f"The windows separate no {'other ' if ranked else ''}pair of domains.")
