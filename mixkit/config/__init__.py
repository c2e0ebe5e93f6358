"""Typed, strict settings: one module for each part of `mixkit.toml`."""

from mixkit.config.anchors import AnchorSettings
from mixkit.config.arms import Arm, HeldOutSettings
from mixkit.config.corpus import Domain, Trainer
from mixkit.config.evals import EvalSet, Waiver
from mixkit.config.leaks import LeakSettings
from mixkit.config.project import CONFIG_NAME, Project, Unconfigured, load_project, project_here
from mixkit.config.search import SearchSettings, Task
from mixkit.config.settings import override

__all__ = [
    "CONFIG_NAME",
    "AnchorSettings",
    "Arm",
    "Domain",
    "EvalSet",
    "HeldOutSettings",
    "LeakSettings",
    "Project",
    "SearchSettings",
    "Task",
    "Trainer",
    "Unconfigured",
    "Waiver",
    "load_project",
    "override",
    "project_here",
]
