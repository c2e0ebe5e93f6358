"""Measure each domain's n-gram baselines, unseen rate and price."""

import os
from collections.abc import Mapping, Sequence

from mixkit.anchors import Anchors
from mixkit.anchors.measurement import measure_domains
from mixkit.anchors.results import save
from mixkit.anchors.transfer import Target, read_target
from mixkit.benchmarks.remote_sets import set_on_disk
from mixkit.config import Domain, Project, Trainer, override
from mixkit.corpus import list_domains, split_domains
from mixkit.corpus.remote.view import for_anchors
from mixkit.errors import MixkitError, suggest
from mixkit.runtime import Runtime, using


def measure_anchors(
    project: Project,
    *,
    sweep: Sequence[int | str] = (),
    score_on: Mapping[str, Domain | str | None] | None = None,
    runtime: Runtime | None = None,
) -> Anchors:
    """Measure the project's domains by `project.anchors`, and save the result in the state folder.

    `sweep` lists more window sizes to measure at. `score_on` names other text on which each domain's counters
    are scored: a path, a `Domain`, or None for the project's domain or eval set of that name.
    """
    sizes = [override(project.anchors, window=size).window for size in sweep]
    with using(runtime) as runtime:
        runtime = for_anchors(project, runtime, sizes)
        project = split_domains(project, runtime)
        listings = list_domains(project.domains, project.trainer, runtime)
        targets = {name: _target(name, given, project, runtime) for name, given in (score_on or {}).items()}
        anchors = measure_domains(listings, project.anchors, project.seed, runtime, sizes, targets)
        save(anchors, runtime)
    return anchors


def _target(name: str, given: Domain | str | None, project: Project, runtime: Runtime) -> Target:
    """Read one text to score on. Each is listed by itself, since it may share files with a domain."""
    trainer = Trainer()
    if given is not None:
        domain = given if isinstance(given, Domain) else Domain((given,))
    elif name in project.domains:
        domain, trainer = project.domains[name], project.trainer
    elif name in project.evals:
        domain = Domain(set_on_disk(project.evals[name], runtime.state).path, project.evals[name].field)
    elif os.path.exists(name):
        domain = Domain((name,))
    else:
        known = suggest(name, [*project.domains, *project.evals])
        raise MixkitError(f"{name!r} is no domain or eval set to score on.", f"{known} Or give NAME=PATH.")
    return read_target(name, domain, trainer, project.seed, runtime)
