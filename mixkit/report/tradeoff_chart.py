"""Chart what one group of tasks gives up for the other to gain."""

from markupsafe import Markup
from matplotlib.ticker import MaxNLocator

from mixkit.api.tradeoff import Tradeoff
from mixkit.report.drawing import BLUE, GREY, ORANGE, WIDE, label, plot, svg


def front(tradeoff: Tradeoff) -> Markup:
    gains = {
        point.weight: [loss - point.losses[name] for name, loss in tradeoff.uniform.items()]
        for point in tradeoff.points
    }
    axes = plot(WIDE, 3.4, *(f"gain of {label(name)}" for name in tradeoff.uniform))
    axes.axhline(0, color=GREY, lw=0.8)
    axes.axvline(0, color=GREY, lw=0.8)
    axes.plot(*zip(*gains.values(), strict=True), "o-", color=BLUE, label="best mix at each weight")
    axes.plot(*gains[tradeoff.at], "o", ms=13, mfc="none", mew=2, color=ORANGE, label="chosen")
    axes.plot(0, 0, "s", color="black", label="uniform")
    axes.margins(0.06, 0.1)
    axes.yaxis.set_major_locator(MaxNLocator(6))
    return svg(axes)
