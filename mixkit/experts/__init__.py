"""Estimate each task's loss under any mix, with no training run, from one counter for each domain."""

from mixkit.experts.estimate import Estimate
from mixkit.experts.optimum import best_mix
from mixkit.experts.scoring import estimate_losses

__all__ = ["Estimate", "best_mix", "estimate_losses"]
