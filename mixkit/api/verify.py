"""Run the gate on several arms."""

import os
from collections.abc import Sequence
from pathlib import Path

from mixkit.arms.known import ARMS_FOLDER
from mixkit.arms.paths import arm_path
from mixkit.arms.write.set_aside import SET_ASIDE
from mixkit.config import Project
from mixkit.gate import GateResult, verify_mixture
from mixkit.gate.run import real_arm_path
from mixkit.runtime import Runtime, using

__all__ = ["GateResult", "verify_arms", "verify_mixture"]


def verify_arms(
    project: Project,
    arms: Sequence[str | os.PathLike[str]],
    *,
    evals: Sequence[str | os.PathLike[str]] = (),
    run_bytes: int | str | None = None,
    structure_only: bool = False,
    reworded: bool | None = None,
    reworded_model: str | None = None,
    runtime: Runtime | None = None,
) -> list[GateResult]:
    """Run `verify_mixture` on each arm. A file that arms share is read once, and a wrong path fails first.

    An arm is given by its folder or its configured name. A manifest stands for its folder, so `arms/*` works.
    """
    given = [os.fspath(arm) for arm in arms]
    named = [arm for arm in given if not arm.rstrip("/").endswith(SET_ASIDE)] or given
    folders = dict.fromkeys(real_arm_path(arm_folder(project, arm)) for arm in named)
    with using(runtime) as running:
        return [
            verify_mixture(
                folder,
                project=project,
                evals=evals,
                run_bytes=run_bytes,
                structure_only=structure_only,
                reworded=reworded,
                reworded_model=reworded_model,
                runtime=running,
            )
            for folder in folders
        ]


def arm_folder(project: Project, arm: str) -> str | Path:
    """Find the folder that a path, a configured name or a manifest stands for."""
    if os.path.isdir(arm):
        return arm
    return ARMS_FOLDER / arm if arm in project.arms else arm_path(arm)
