"""Measure how a domain's scores depend on the window size.

Windows of different sizes in different places differ more by place than by size. So every size is scored on
the same text, and counts the text that leads up to it.
"""

from collections.abc import Mapping, Sequence

from mixkit.anchors.placement import Layout, Visit, read_excerpts
from mixkit.anchors.results import AnchorProtocol, Figures, Scores
from mixkit.anchors.sampling import Probe, run_visits
from mixkit.anchors.statistics import summarise
from mixkit.anchors.windows import fit, score, split
from mixkit.runtime import Runtime


def sweep_sizes(
    layouts: Mapping[str, Layout], sizes: Sequence[int], protocol: AnchorProtocol, runtime: Runtime
) -> dict[str, tuple[Figures, ...]]:
    """Each domain at its own window size and at those of `sizes` that it has room for, smallest first."""
    if not sizes:
        return dict.fromkeys(layouts, ())
    sizes = sorted({*sizes, protocol.window})
    largest = {
        name: max(size for size in [0, *sizes] if size <= each.text_bytes) for name, each in layouts.items()
    }
    visits = {
        name: Probe(layouts[name], size).visits(protocol) if size else [] for name, size in largest.items()
    }
    return {
        name: tuple(map(summarise, zip(*windows, strict=True), sizes))
        for name, windows in run_visits(_sweep_visit, visits, runtime, sizes, protocol).items()
    }


def _sweep_visit(visit: Visit, sizes: list[int], protocol: AnchorProtocol) -> list[list[Scores]]:
    parts = (split(excerpt.text) for excerpt in read_excerpts(visit) if len(excerpt.text) == visit.size)
    return [
        [
            score(fit(counted[-(size * 3 // 4) :], protocol), scored[: protocol.window // 4], protocol)
            for size in sizes
            if size <= visit.size
        ]
        for counted, scored in parts
    ]
