"""Measure how a domain's scores depend on the window size.

Windows of different sizes in different places differ more by place than by size. So every size is scored on
the same text, and counts the text that leads up to it.
"""

from collections.abc import Mapping, Sequence

from mixkit.anchors.placement import DomainText, WindowGroup, read_windows
from mixkit.anchors.results import AnchorProtocol, MeanScores, Scores
from mixkit.anchors.sampling import WindowRequest, map_groups
from mixkit.anchors.statistics import summarise
from mixkit.anchors.windows import fit, score, split
from mixkit.runtime import Runtime


def sweep_sizes(
    domain_texts: Mapping[str, DomainText], sizes: Sequence[int], protocol: AnchorProtocol, runtime: Runtime
) -> dict[str, tuple[MeanScores, ...]]:
    """Score each domain at its own window size and at those of `sizes` that fit in it, smallest first."""
    if not sizes:
        return dict.fromkeys(domain_texts, ())
    sizes = sorted({*sizes, protocol.window})
    largest = {
        name: max(size for size in [0, *sizes] if size <= each.text_bytes)
        for name, each in domain_texts.items()
    }
    window_groups = {
        name: WindowRequest(domain_texts[name], size).window_groups(protocol) if size else []
        for name, size in largest.items()
    }
    return {
        name: tuple(map(summarise, zip(*windows, strict=True), sizes))
        for name, windows in map_groups(_sweep_group, window_groups, runtime, sizes, protocol).items()
    }


def _sweep_group(window_group: WindowGroup, sizes: list[int], protocol: AnchorProtocol) -> list[list[Scores]]:
    parts = (
        split(window_text.text)
        for window_text in read_windows(window_group)
        if len(window_text.text) == window_group.size
    )
    return [
        [
            score(fit(counted[-(size * 3 // 4) :], protocol), scored[: protocol.window // 4], protocol)
            for size in sizes
            if size <= window_group.size
        ]
        for counted, scored in parts
    ]
