"""Models that predict each task's loss from a mix, with their own uncertainty."""

from mixkit.search.surrogates.model import Surrogate
from mixkit.search.surrogates.posterior import Z90, Interval, Lift, Posterior, intervals
from mixkit.search.surrogates.runs import Runs

__all__ = ["Z90", "Interval", "Lift", "Posterior", "Runs", "Surrogate", "intervals"]
