"""Estimate each task's loss under any mix, with no training run, from one n-gram *expert* for each domain.

An expert sees which text resembles a task, and nothing of reasoning or quality. So two domains of one kind
look alike to it.
"""

from mixkit.experts.estimate import Estimate
from mixkit.experts.optimum import best_mix
from mixkit.experts.scoring import estimate_losses

__all__ = ["Estimate", "best_mix", "estimate_losses"]
