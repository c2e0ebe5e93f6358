"""The simple mixes that a recommendation stands beside.

Each is in the order of the pool's domains, and keeps the user's floors, caps and pins. None has the default
floor, and only UniMax minds how often the run repeats a domain.
"""

import numpy as np

from mixkit.anchors.measurement import measure_domains
from mixkit.arms import DataPool, price_shares
from mixkit.compare.bounds import stated_bounds
from mixkit.config import Arm
from mixkit.errors import Message, MixkitError
from mixkit.runtime import Runtime
from mixkit.space import Array, Space

_USUAL_EPOCHS = 4  # up to here, repeated text is nearly as good as new (Muennighoff et al. 2023)


def baseline_mixes(pool: DataPool, runtime: Runtime) -> dict[str, Array]:
    """List the simple baselines, and `g x q` where the domains have anchored prices."""
    anchored = anchored_mix(pool, runtime)
    return simple_baselines(pool) | ({} if anchored is None else {"g x q": anchored})


def simple_baselines(pool: DataPool) -> dict[str, Array]:
    """List the baselines that read no text: `uniform`, `by size` and `UniMax`.

    Without `target_bytes`, UniMax is for a run of the corpora's size that reads no text over four times.
    """
    space = _space(pool)
    sizes = np.array([domain.text_bytes for domain in pool.domains.values()], float)
    if pool.project.search.target_bytes:
        unimax = stated_bounds(pool)
    else:
        caps = np.clip(_USUAL_EPOCHS * sizes / sizes.sum(), space.lower, space.upper)
        unimax = Space(space.domains, space.lower, caps) if caps.sum() >= 1 else space
    return {"uniform": space.uniform(), "by size": space.project(sizes), "UniMax": unimax.uniform()}


def anchored_mix(pool: DataPool, runtime: Runtime) -> Array | None:
    """Measure the anchors, and price each domain at g x q. Returns None, with a note, if that fails."""
    space, project = _space(pool), pool.project
    try:
        anchors = measure_domains(pool.listings, project.anchors, project.seed, runtime)
        shares = price_shares(Arm(), pool.domains, anchors).shares
    except MixkitError as error:
        runtime.reporter.note(Message("There is no g x q baseline. ", error.cause))
        return None
    return space.project(np.array([shares.get(name, 0.0) for name in space.domains]))


def _space(pool: DataPool) -> Space:
    settings = pool.project.search
    return Space.within(list(pool.domains), settings.floor, settings.cap, settings.pin)
