"""Anchors as tables."""

from mixkit.anchors import Anchors, DomainAnchor, MeanScores
from mixkit.anchors.cautions import USES, grouped
from mixkit.anchors.statistics import STEADY_SPREAD
from mixkit.cli import inspect, terminal
from mixkit.errors import Message
from mixkit.units import format_size


def show(anchors: Anchors, each_window: bool = False) -> None:
    _baselines(anchors)
    _formats(anchors.domains)
    if each_window:
        _windows(anchors.domains)
    _sweep(anchors.domains)
    _scored_on(anchors.domains)
    inspect.show_left_out(anchors.domains)
    for names, finding in grouped({name: anchor.findings for name, anchor in anchors.domains.items()}):
        terminal.say(Message(f"{names}: {finding.message} ", finding.fix), color="yellow")


def _between(bounds: tuple[float, float] | None) -> str:
    return f"{bounds[0]:.3f} to {bounds[1]:.3f}" if bounds else "-"


def _sampled(figures: MeanScores) -> str:
    return f"{figures.window_count} x {format_size(figures.window_bytes)}"


def _baselines(anchors: Anchors) -> None:
    order, window = anchors.protocol.order, format_size(anchors.price_window)
    terminal.table(
        ["domain", "unigram", f"{order}-gram", "range of windows", "use as", "unseen rate", "price"],
        (
            [
                name,
                f"{anchor.unigram_bpb:.3f}",
                " / ".join(f"{mode.bpb:.2f}" for mode in anchor.modes) or f"{anchor.bpb:.3f}",
                _between(anchor.bpb_range) if anchor.window_count > 1 else "one window",
                USES[anchor.verdict],
                f"{anchor.unseen:.4f}",
                f"{anchor.price:.4f}",
            ]
            for name, anchor in anchors.domains.items()
        ),
        title="N-gram baselines in bits per byte (BPB). A uniform guess scores 8.",
        align="lrrrl",
    )
    terminal.say(
        f"The price is {order}-gram BPB x unseen rate, on {window} windows. It sets the anchored mix."
    )
    terminal.say(f"A BPB is a baseline for trained models if its windows agree within {STEADY_SPREAD}.")
    terminal.say()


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
        headers = ["domain", "format", "of text", "windows", "BPB", "range of BPB", "unseen rate"]
        terminal.table(headers, rows, title="Each format by itself", align="ll")


def _windows(domains: dict[str, DomainAnchor]) -> None:
    terminal.table(
        ["domain", "starts in", "at byte", "files", "unigram", "BPB", "unseen rate"],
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
        title="Each window",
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
        headers = ["domain", "windows", "BPB", "above the largest", "unseen rate"]
        terminal.table(headers, rows, title="By window size, each scored on the same text")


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
        headers = ["fitted on", "scored on", "windows", "unigram", "BPB", "range of BPB", "unseen rate"]
        terminal.table(
            headers,
            rows,
            title="Baselines for a model that is trained on one text and scored on another",
            align="ll",
        )
