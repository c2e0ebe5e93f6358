"""Chart each domain's share along a stream, from its row index."""

import numpy as np
from markupsafe import Markup
from matplotlib.ticker import PercentFormatter

from mixkit.arms import Manifest
from mixkit.gate.row_index import load_row_index
from mixkit.report.drawing import BLUE, GREEN, ORANGE, PALE, WIDE, label, plot, svg
from mixkit.space import Array

PARTS = 20
_COLORS = (BLUE, "#e69f00", GREEN, "#cc79a7", "#56b4e9", ORANGE, "#7a68a6")


def shares_along(arm: str, manifest: Manifest) -> Array | None:
    """Compute each domain's share in each of `PARTS` equal parts. None without the arm's row index.

    The unit is the arm's own, and a document that spans several parts is divided among them.
    """
    listed = load_row_index(arm, manifest).files
    files = [listed[it.path] for it in manifest.shards if it.role == "training" and it.path in listed]
    if not files:
        return None
    amounts = [rows.tokens if manifest.settings.tokens else rows.text_bytes for rows in files]
    edges = np.linspace(0, sum(int(each.sum(dtype=np.int64)) for each in amounts), PARTS + 1)
    read, start = np.zeros((PARTS, len(manifest.domains))), 0
    for rows, sizes in zip(files, amounts, strict=True):
        ends = start + sizes.cumsum(dtype=np.int64)
        start, cuts = ends[-1], ends.searchsorted(edges)
        for part, own in enumerate(map(slice, cuts[:-1], cuts[1:] + 1)):
            within = np.minimum(ends[own], edges[part + 1]) - np.maximum(ends[own] - sizes[own], edges[part])
            read[part] += np.bincount(rows.domains[own], within.clip(0), len(manifest.domains))
    return np.asarray(read / edges[1])


def largest_gap(shares: Array, manifest: Manifest) -> float:
    """Find how far any domain is from its asked share in any part."""
    return float(abs(shares - [domain.asked for domain in manifest.domains.values()]).max())


def bands(shares: Array, manifest: Manifest) -> Markup:
    """Stack the largest domains' shares, and the rest as one band."""
    names, shown = list(manifest.domains), np.argsort(-shares.sum(0), kind="stable")[: len(_COLORS)]
    stack = [(label(names[at]), shares[:, at], color) for at, color in zip(shown, _COLORS, strict=False)]
    if rest := len(names) - len(shown):
        stack.append((f"{rest:,} more", 1 - shares[:, shown].sum(1), PALE))
    unit = "tokens" if manifest.settings.tokens else "text bytes"
    axes = plot(WIDE, 2.3, "position in the stream", f"share of {unit}")
    edges, below, drawn = np.linspace(0, 1, PARTS + 1), np.zeros(PARTS), []
    for _, own, color in stack:
        drawn.append(axes.stairs(below + own, edges, baseline=below, fill=True, color=color, alpha=0.85))
        below = below + own
    axes.figure.legend(drawn[::-1], [name for name, _, _ in stack[::-1]], loc="outside right upper")
    axes.set(xlim=(0, 1), ylim=(0, 1))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    return svg(axes)
