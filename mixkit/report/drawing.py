"""What every chart shares: the style, rows that grow with the number of domains, and SVG output."""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import matplotlib.style
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mixkit.units import printable

BLUE, ORANGE, GREEN, GREY, PALE = "#0072b2", "#d55e00", "#00805e", "#6b7280", "#cfd4dc"
WIDE, HALF = 10.0, 4.9
"""Figure widths, in inches."""
MOST_ROWS = 40
"""A chart names no more domains than this. The tables have all."""

_ROW_INCHES = 0.27
_LONGEST_LABEL = 26
_STYLE = {
    "svg.fonttype": "none",  # text stays text, which the browser draws and can search
    "svg.hashsalt": "mixkit",  # the same data gives the same page
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": PALE,
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#eef0f3",
    "xtick.color": GREY,
    "ytick.color": GREY,
    "ytick.labelcolor": "#1f2430",
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
}


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")  # the browser does
        yield


def label(name: str) -> str:
    """Long names keep both ends, where they tend to differ. The tables give them whole."""
    name, end = printable(name), _LONGEST_LABEL // 2
    return name if len(name) <= _LONGEST_LABEL else f"{name[: end - 1]}…{name[-end:]}"


def plot(width: float, height: float, x: str, y: str = "") -> Axes:
    return Figure(figsize=(width, height)).add_subplot(xlabel=x, ylabel=y)


def both_ends(names: list[str]) -> list[str]:
    """Keep as many of the first and the last names as a chart has room for."""
    return names if len(names) <= MOST_ROWS else names[: MOST_ROWS // 2] + names[-MOST_ROWS // 2 :]


def rows(names: Sequence[str], among: int, width: float, x: str) -> Axes:
    """Make axes with name number `i` at height `i`, from the top. They say if `among` domains is more."""
    x += f" ({len(names)} of {among:,} domains)" if among > len(names) else ""
    axes = plot(width, 1.0 + _ROW_INCHES * len(names), x)
    axes.set_yticks(range(len(names)), [label(name) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.tick_params(axis="x", labeltop=len(names) > 20)
    return axes


def svg(axes: Axes) -> Markup:
    """Draw the figure, with a legend of what has a label."""
    handles, names = axes.get_legend_handles_labels()
    if legend := dict(zip(names, handles, strict=True)):
        axes.figure.legend(legend.values(), legend, loc="outside upper right", ncols=len(legend))
    drawn = io.StringIO()
    figure = axes.get_figure(root=True)
    assert figure
    figure.savefig(drawn, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return Markup(drawn.getvalue()[drawn.getvalue().index("<svg") :])


def largest_first(values: Mapping[str, float]) -> list[str]:
    return sorted(values, key=lambda name: -values[name])


def percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.00995 or not share else f"{share:.{2 if share >= 0.000995 else 3}%}"
