"""Gather whatever a project has so far: its search, estimate, trade-off, arms, overlap and anchors."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from mixkit.anchors import Anchors, load_saved
from mixkit.api.estimate import ESTIMATE_NAME, EstimatedMix, load_estimate
from mixkit.api.inspect import last_overlap
from mixkit.api.tradeoff import TRADEOFF_NAME, Tradeoff, load_tradeoff
from mixkit.arms import Manifest, load_manifest
from mixkit.arms.paths import PathLike
from mixkit.config import Project
from mixkit.errors import MixkitError
from mixkit.gate import Verdict, VerifyRequest, load_requests, verify_mixture
from mixkit.gate.run import real_arm_path
from mixkit.overlap import DomainOverlap
from mixkit.runtime import Runtime
from mixkit.search.recommendation import RECOMMENDATION_NAME, Recommendation, load_recommendation
from mixkit.search.report import REPORT_NAME, RunRecord, read_report

T = TypeVar("T")


@dataclass(frozen=True)
class ArmOverview:
    """One arm, with its manifest and the gate's verdict where it has those."""

    name: str
    manifest: Manifest | None
    verdict: Verdict | None
    problem: str | None
    """Why the gate could not run, where there is no verdict."""

    @property
    def after(self) -> str | None:
        """The name of the stage before it."""
        after = self.manifest.settings.after if self.manifest else None
        return after and os.path.relpath(real_arm_path(after))


@dataclass(frozen=True)
class SearchOverview:
    """A search's finished runs, and its recommendation."""

    rows: tuple[RunRecord, ...]
    recommendation: Recommendation | None
    """None until the search has ended."""


@dataclass(frozen=True)
class Overview:
    """All that the HTML report shows."""

    anchors: Anchors | None
    arms: tuple[ArmOverview, ...]
    search: SearchOverview | None
    estimate: EstimatedMix | None
    tradeoff: Tradeoff | None
    overlap: dict[str, DomainOverlap]


def gather_overview(
    project: Project,
    arms: Sequence[PathLike],
    search: PathLike | None,
    estimate: PathLike | None,
    tradeoff: PathLike | None,
    runtime: Runtime,
) -> Overview:
    """Collect what the report shows. Each arm goes through the gate again, so that no verdict is stale."""
    known = {request.arm: request for request in load_requests(runtime.state)}
    folders = [str(real_arm_path(arm)) for arm in arms] or known
    checked = tuple(_check(known.get(folder, VerifyRequest(folder)), project, runtime) for folder in folders)
    checked = _stages_in_order(checked)
    priced_from = (arm.manifest.anchors for arm in checked if arm.manifest and arm.manifest.anchors)
    return Overview(
        load_saved(runtime.state) or next(priced_from, None),
        checked,
        _search(search),
        _given_or_here(load_estimate, estimate, ESTIMATE_NAME),
        _given_or_here(load_tradeoff, tradeoff, TRADEOFF_NAME),
        last_overlap(runtime),
    )


def _stages_in_order(arms: Sequence[ArmOverview]) -> tuple[ArmOverview, ...]:
    """Put each stage right after the arm that it follows, and keep the order otherwise."""
    places = {arm.name: place for place, arm in enumerate(arms)}

    def from_first_stage(arm: ArmOverview) -> list[int]:
        chain = [places[arm.name]]
        while (place := places.get(arms[chain[0]].after or "")) is not None and place not in chain:
            chain.insert(0, place)
        return chain

    return tuple(sorted(arms, key=from_first_stage))


def _given_or_here(load: Callable[[PathLike], T], given: PathLike | None, usual: str) -> T | None:
    return load(given or usual) if given or os.path.exists(usual) else None


def _check(request: VerifyRequest, project: Project, runtime: Runtime) -> ArmOverview:
    name, manifest = os.path.relpath(request.arm), None
    with suppress(MixkitError):  # the gate reports a manifest that is missing or damaged
        manifest = load_manifest(request.arm)
    try:
        verdict = verify_mixture(
            request.arm,
            project=project,
            evals=request.evals,
            run_bytes=request.run_bytes,
            structure_only=request.structure_only,
            reworded=request.reworded,
            reworded_model=request.reworded_model,
            runtime=runtime,
        )
    except MixkitError as error:
        return ArmOverview(name, manifest, None, str(error))
    return ArmOverview(name, manifest, verdict, None)


def _search(given: PathLike | None) -> SearchOverview | None:
    beside = Path(given or REPORT_NAME).with_name(RECOMMENDATION_NAME)
    recommendation = load_recommendation(beside) if beside.exists() else None
    report = Path(given or (recommendation.report if recommendation else REPORT_NAME))
    if not given and not report.exists():
        return None
    rows = tuple(sorted(read_report(report), key=lambda row: row.run))
    if recommendation and (recommendation.report, recommendation.runs) != (report.name, len(rows)):
        recommendation = None  # of another search, or of this one before it was given more runs
    return SearchOverview(rows, recommendation)
