"""Measure each domain's anchor: train and score the counter on windows of its text."""

from mixkit.anchors.measurement import measure
from mixkit.anchors.results import AnchorProtocol, Anchors, DomainAnchor, MeanScores, Mode, Window, load_saved

__all__ = [
    "AnchorProtocol",
    "Anchors",
    "DomainAnchor",
    "MeanScores",
    "Mode",
    "Window",
    "load_saved",
    "measure",
]
