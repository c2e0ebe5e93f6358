"""Sample each domain's held-out text, to see what a mix does to the domains that no task scores."""

from collections.abc import Collection

import numpy as np

from mixkit.arms import DataPool, held_out_text
from mixkit.runtime import Runtime
from mixkit.search.proxies import ScoredText

PREFIX = "held-out/"
"""What a domain's name follows among a run's unscored metrics."""

_PARTS, _PART_BYTES = 30, 1024


def held_out_samples(pool: DataPool, runtime: Runtime, scored: Collection[str] = ()) -> dict[str, ScoredText]:
    """Take about 30 kB from all through the held-out text of each domain but those `scored` already."""
    if pool.domains.keys() <= set(scored):
        return {}
    samples = {}
    for name, text in held_out_text(pool, runtime).items():
        fresh = np.frombuffer(text.fresh or text.data, np.uint8)
        if name not in scored and len(fresh):
            data = b"".join(part[:_PART_BYTES].tobytes() for part in np.array_split(fresh, _PARTS))
            samples[PREFIX + name] = ScoredText(data, np.ones(len(data), bool))
    return samples
