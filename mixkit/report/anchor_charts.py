"""Each domain's ladder, and g against q."""

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.text import Text

from mixkit.anchors import Anchors
from mixkit.anchors.results import UNIFORM_BPB
from mixkit.report.drawing import (
    BLUE,
    GREY,
    MOST_ROWS,
    ORANGE,
    PALE,
    WIDE,
    both_ends,
    label,
    largest_first,
    plot,
    rows,
    svg,
)

_LABEL_SIDES = (
    (6, 0, "left", "center"),
    (-6, 0, "right", "center"),
    (0, 5, "center", "bottom"),
    (0, -6, "center", "top"),
)


def hardest_first(anchors: Anchors) -> list[str]:
    return largest_first({name: domain.bpb for name, domain in anchors.domains.items()})


def ladders(anchors: Anchors) -> Markup:
    names = both_ends(hardest_first(anchors))
    axes = rows(names, len(anchors.domains), WIDE, "bits per byte")
    for place, name in enumerate(names):
        domain = anchors.domains[name]
        windows = [window.bpb for window in domain.windows]
        heights = place + np.linspace(-0.22, 0.22, len(windows) + 2)[1:-1]
        axes.plot([min(windows), UNIFORM_BPB], [place, place], color=PALE, lw=1)
        axes.plot(windows, heights, "o", ms=4.5, mew=0, alpha=0.55, color=BLUE, label="one window")
        means = [mode.bpb for mode in domain.modes] or [domain.bpb]
        color, kind = (
            (ORANGE, "two kinds of text")
            if domain.modes
            else ("black", f"{anchors.protocol.order}-gram mean")
        )
        axes.plot(means, [place] * len(means), "|", ms=14, mew=1.6, color=color, label=kind)
        axes.plot(domain.unigram_bpb, place, "D", ms=4.5, color=GREY, label="unigram")
        axes.plot(UNIFORM_BPB, place, "s", ms=4.5, mfc="white", color=GREY, label="uniform")
    axes.set_xlim(left=0)
    return svg(axes)


def hardness_against_novelty(anchors: Anchors) -> Markup:
    names = largest_first({name: domain.price for name, domain in anchors.domains.items()})
    points = np.array([(anchors.domains[name].unseen, anchors.domains[name].bpb) for name in names])
    axes = plot(WIDE, 3.4 + min(len(names), MOST_ROWS) / 20, "unseen rate", "bits per byte")
    axes.plot(*points.T, "o", color=BLUE, clip_on=False)
    axes.margins(0.12, 0.18)
    q, g = np.meshgrid(np.linspace(*axes.get_xlim(), 60), np.linspace(*axes.get_ylim(), 60))
    curves = axes.contour(q, g, q * g, 6, colors=PALE, linewidths=0.8, negative_linestyles="solid")
    axes.clabel(curves, fmt="%g", colors=GREY, fontsize=7)
    axes.grid(visible=False)
    _name_points(axes, names, points)
    return svg(axes)


def _name_points(axes: Axes, names: list[str], points: np.ndarray) -> None:
    """Put each name on a free side of its point. One with no free side is left to the table."""
    figure = axes.get_figure(root=True)
    assert figure
    figure.draw_without_rendering()
    dots = axes.transData.transform(points)
    placed: list[Text] = []
    for name, point in zip(names[:MOST_ROWS], points, strict=False):
        for x, y, across, along in _LABEL_SIDES:
            text = axes.annotate(label(name), point, (x, y), textcoords="offset points", ha=across, va=along)
            text.set_in_layout(False)
            box = text.get_window_extent().padded(2)
            fits = axes.bbox.containsx(box.x0) and axes.bbox.containsx(box.x1)
            if (
                fits
                and not box.count_contains(dots)
                and not box.count_overlaps([each.get_window_extent() for each in placed])
            ):
                placed.append(text)
                break
            text.remove()
