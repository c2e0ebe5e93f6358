"""Work out how much text an arm needs of each domain, which decides how much of a remote one is fetched."""

from collections.abc import Collection, Mapping

from mixkit.arms.manifest import Manifest
from mixkit.arms.select.pool import DataPool
from mixkit.arms.select.sizing import largest_size, too_small
from mixkit.arms.select.stages import usage, used_text
from mixkit.config import Arm
from mixkit.errors import Message, MixkitError

_TOKEN_MARGIN = 1.2  # the bytes of a token are an estimate too
_SURELY_TOO_LARGE = 1.5


def needed_bytes(
    pool: DataPool,
    shares: Mapping[str, float],
    arm: Arm,
    units: Mapping[str, float],
    stages: Collection[Manifest],
) -> dict[str, float]:
    """Give the text that each domain must have available, so that none is repeated while more is unfetched.

    An arm that the estimates show to be far too large is refused, before a whole domain is fetched for it.
    """
    pools = {name: pool.domains[name] for name in shares}
    if pool.is_sample:
        used = {
            name: [
                text for stage in stages if name in stage.domains for text in used_text(stage.domains[name])
            ]
            for name in pools
        }
        earlier = {
            name: sum(text.times * span.size for text in used[name] for span in text.spans) for name in pools
        }
    else:
        earlier = {name: each.earlier_bytes for name, each in usage(pools, stages).items()}
    room = {
        name: (arm.max_epochs * domain.domain_bytes - earlier[name]) / units[name]
        for name, domain in pools.items()
    }
    limiter, largest = largest_size(room, shares)
    size = arm.tokens or arm.size or min(largest, arm.run_bytes or largest)
    is_rough = pool.project.domains[limiter].chooses_rows  # a sample may hold few of its rows
    if size > _SURELY_TOO_LARGE * largest and pools[limiter].unfetched_bytes and not is_rough:
        error = too_small(
            limiter,
            pools[limiter].domain_bytes,
            earlier[limiter],
            shares[limiter],
            arm,
            largest,
            units[limiter],
        )
        raise MixkitError(Message(error.cause, " That size is an estimate."), error.remedy)
    margin = _TOKEN_MARGIN if arm.tokens else 1
    return {name: margin * share * size * units[name] + earlier[name] for name, share in shares.items()}
