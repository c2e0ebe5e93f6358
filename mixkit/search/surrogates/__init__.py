"""Predict each task's loss from a mix, with its uncertainty.

Each task's loss is standardised, and gets a Bayesian average over several hypotheses. `families` lists those
with their priors, `laws` gives their forms, `inference` weighs them by their evidence, and `posterior`
predicts. A Matern-3/2 process over the roots of the shares takes up what a law misses. The score's variance
uses the correlation of the tasks' leave-one-out errors, since similar tasks err together.

With fewer runs than domains, only the few domains that matter most can be found. The noise is taken to have
one size for each task, and intervals are least reliable far from the runs.
"""

from mixkit.search.surrogates.model import Surrogate
from mixkit.search.surrogates.posterior import Z90, Interval, Lift, Posterior, intervals
from mixkit.search.surrogates.runs import Runs

__all__ = ["Z90", "Interval", "Lift", "Posterior", "Runs", "Surrogate", "intervals"]
