"""How large an arm is, and how small its files must be for a run of a given size to get the shares."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from mixkit.arms.drift import MAX_DRIFT, run_drift
from mixkit.arms.select.chunks import NEAR_BLOCKS, Chunking
from mixkit.arms.select.pool import DomainPool
from mixkit.arms.select.selection import Epochs, Order, select
from mixkit.config import Arm
from mixkit.errors import MixkitError
from mixkit.runtime import Runtime
from mixkit.units import format_size

_LEEWAY = 0.01  # how far a given size may move where that saves a copy
_FREE_LEEWAY = 0.05  # and how far the largest arm may shrink
_RUN_MARGIN = 1.002  # a run must not reach the arm's end, or it would start a second epoch
_ACCEPTED_DRIFT = 0.85 * MAX_DRIFT
_MOST_COPIED_RUNS = 2
_PIECES, _MOST_PIECES, _LEAST_PIECE = 256, 50_000, 64
_DONORS = 16
_MOST_REPEATED_FILES = 2_000_000


@dataclass(frozen=True)
class Sized:
    chosen: dict[str, Epochs]
    limited_by: str | None = None
    notes: tuple[str, ...] = ()


def choose_text(
    pools: Mapping[str, DomainPool], shares: Mapping[str, float], arm: Arm, seed: int, runtime: Runtime
) -> Sized:
    """The arm's text: of its size, or of its run's size, or the most that the domains can give."""
    limits = {name: arm.max_epochs * pools[name].available_bytes / share for name, share in shares.items()}
    limiter = min(limits, key=limits.__getitem__)
    largest, run = int(min(limits[limiter], 2**62)), arm.run_bytes
    if arm.size and arm.size > largest + 1:
        raise MixkitError(_too_small(limiter, pools[limiter], shares[limiter], arm.size, largest))

    def order(size: float) -> Order:
        size = max(min(round(size), largest), 1)
        repeated = sum(
            max(size * shares[name] / of.available_bytes - 1, 0) * len(of.parts) for name, of in pools.items()
        )
        if repeated > _MOST_REPEATED_FILES:
            raise MixkitError(
                f"An arm of {format_size(size)} would take {repeated:,.0f} links to repeated files, and the "
                f"limit is {_MOST_REPEATED_FILES:,}. Give a smaller --size or --max-epochs."
            )
        most = min(round(size * (1 + _LEEWAY)), largest)
        return Order(pools, shares, size, round(size * (1 - _LEEWAY)), most, seed, arm.max_epochs)

    if not run and arm.size:
        return Sized(select(order(arm.size), runtime))
    if not run:
        least = round(largest * (1 - _FREE_LEEWAY))
        return Sized(select(replace(order(largest), least=least), runtime), limiter)
    wanted = order(arm.size or run * _RUN_MARGIN)
    limited_by = limiter if not arm.size and wanted.size == largest else None
    notes = []
    if not run <= wanted.size <= run * _RUN_MARGIN + 1:
        if chosen := _any_size(wanted, run, runtime):
            return Sized(chosen, limited_by, _wrap_notes(wanted.size, run))
        wanted = order(run * _RUN_MARGIN / math.ceil(run * _RUN_MARGIN / wanted.size))
        notes.append(
            f"The arm is {format_size(wanted.size)}, so that a run of {format_size(run)} reads all of it. "
            "A larger one would give that run its shares only if much more of it were copied in small pieces."
        )
    least = min(wanted.size, math.ceil(wanted.size / _RUN_MARGIN)) if wanted.size < largest else wanted.least
    wanted = replace(
        wanted,
        least=least,
        most=min(round(least * (1 + _ACCEPTED_DRIFT)), largest),
        grain=_grain(wanted.size / _PIECES),
    )
    return Sized(select(wanted, runtime), limited_by, (*notes, *_wrap_notes(wanted.size, run)))


def _any_size(order: Order, run: int, runtime: Runtime) -> dict[str, Epochs] | None:
    """An arm of which the run reads a part: as links if that will do, else in ever smaller pieces."""
    piece = order.size / _PIECES
    while True:
        chosen = select(order, runtime)
        sizes = {name: [part.size for epoch in epochs for part in epoch] for name, epochs in chosen.items()}
        drift = run_drift(sizes, order.shares, run).mean
        if drift <= _ACCEPTED_DRIFT:
            return chosen
        if order.grain:
            piece *= 0.7 * (_ACCEPTED_DRIFT / drift) ** 2  # drift goes with the root of the pieces' size
        if order.size > _MOST_COPIED_RUNS * run or piece < max(order.size / _MOST_PIECES, _LEAST_PIECE):
            return None
        order = replace(order, grain=_grain(piece))


def _grain(piece: float) -> Chunking:
    """Small files also interleave the domains, so that the trainer never reads one of them for long."""
    block = max(int(piece), _LEAST_PIECE)
    return Chunking(block, whole=3 * block, donors=_DONORS, reach=NEAR_BLOCKS * block)


def _wrap_notes(size: int, run: int) -> tuple[str, ...]:
    if run <= size * (1 + _LEEWAY):
        return ()
    times = run / size
    return (f"A run of {format_size(run)} reads this arm {times:.3g} times, so it repeats all of its text.",)


def _too_small(name: str, domain_pool: DomainPool, share: float, size: int, largest: int) -> str:
    epochs = math.ceil(100 * share * size / domain_pool.available_bytes) / 100
    return (
        f"Domain {name} is too small: a share of {share:.4g} of {format_size(size)} is "
        f"{format_size(share * size)}, and it has {format_size(domain_pool.available_bytes)} besides what "
        f"is held out or dropped. Give --size {largest} or less, lower its share, or allow repeats with "
        f"--max-epochs {epochs:g}."
    )
