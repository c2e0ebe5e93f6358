"""Chart how a search went, and how well its surrogate predicted."""

from collections.abc import Sequence

import numpy as np
from markupsafe import Markup
from matplotlib.ticker import MaxNLocator

from mixkit.report.drawing import BLUE, GREEN, GREY, HALF, ORANGE, PALE, plot, svg
from mixkit.search.report import RunRecord
from mixkit.search.surrogates.posterior import Z90


def progress(runs: Sequence[RunRecord]) -> Markup:
    axes = plot(HALF, 3.2, "run", "score (lower is better)")
    scores = np.array([row.score if row.ok else np.nan for row in runs], float)
    axes.step(
        [row.run for row in runs], np.fmin.accumulate(scores), where="post", color="black", lw=1, label="best"
    )
    for row, score in zip(runs, scores, strict=True):
        if np.isnan(score):
            axes.plot(row.run, 0.97, "x", color=ORANGE, transform=axes.get_xaxis_transform(), label="failed")
        elif row.source == "confirm":
            axes.plot(row.run, score, "o", color=GREEN, label="confirming")
        elif row.predicted is None:
            axes.plot(row.run, score, "o", color=GREY, mfc="white", label="initial")
        else:
            axes.plot(row.run, score, "o", color=BLUE, label="proposed")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return svg(axes)


def calibration(runs: Sequence[RunRecord]) -> Markup | None:
    """Chart predicted against measured scores. Returns None where no run had a prediction."""
    found = [(row.score, row.predicted, row.predicted_sd or 0) for row in runs if row.ok]
    predictions = np.array([each for each in found if each[1] is not None], float)
    if not predictions.size:
        return None
    measured, predicted, sd = predictions.T
    axes = plot(HALF, 3.2, "measured score", "predicted before the run")
    axes.errorbar(measured, predicted, Z90 * sd, fmt="o", color=BLUE, elinewidth=1, label="90% interval")
    axes.axline((measured[0], measured[0]), slope=1, color=PALE, zorder=1, label="exact")
    axes.xaxis.set_major_locator(MaxNLocator(5))
    return svg(axes)
