"""Compute the simple mixes that a recommendation is compared with.

Each is in the order of the domains given, and keeps the user's floors, caps and pins. None has the default
floor, and only UniMax minds how often the run repeats a domain.
"""

from collections.abc import Iterable, Mapping

import numpy as np

from mixkit.anchors.measurement import measure_domains
from mixkit.arms.select.prices import anchored_prices
from mixkit.compare.bounds import stated_bounds
from mixkit.config import Project, SearchSettings
from mixkit.config.search import USUAL_EPOCHS
from mixkit.corpus import Listing
from mixkit.errors import Message, MixkitError
from mixkit.runtime import Runtime
from mixkit.space import Array, Space


def simple_baselines(
    settings: SearchSettings, available: Mapping[str, int], left: Mapping[str, int] | None = None
) -> dict[str, Array]:
    """List the baselines that read no text: `uniform`, `by size` and `UniMax`.

    Without `target_bytes`, UniMax is for a run of the corpora's size that reads no text over four times.
    For a later stage, it minds what is `left`, as from `left_after`.
    """
    space, sizes = _space(settings, available), np.array(list(available.values()), float)
    if settings.target_bytes:
        unimax = stated_bounds(settings, left or available)
    else:
        caps = np.clip(USUAL_EPOCHS * sizes / sizes.sum(), space.lower, space.upper)
        unimax = Space(space.domains, space.lower, caps) if caps.sum() >= 1 else space
    return {"uniform": space.uniform(), "by size": space.project(sizes), "UniMax": unimax.uniform()}


def anchored_mix(project: Project, listings: Mapping[str, Listing], runtime: Runtime) -> Array | None:
    """Measure the anchors, and give the mix of their prices. Returns None, with a note, if that fails."""
    space = _space(project.search, listings)
    try:
        anchors = measure_domains(listings, project.anchors, project.seed, runtime)
        prices = anchored_prices(anchors, space.domains)
    except MixkitError as error:
        runtime.reporter.note(Message("There is no anchored baseline. ", error.cause))
        return None
    return space.project(space.mix(prices))


def _space(settings: SearchSettings, domains: Iterable[str]) -> Space:
    return Space.within(list(domains), settings.floor, settings.cap, settings.pin)
