"""Decide how large an arm is, and how small its files must be for a run to get the shares."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from mixkit.arms.drift import MAX_DRIFT, run_drift
from mixkit.arms.select.chunks import NEAR_CHUNKS, Chunking
from mixkit.arms.select.pool import DomainPool
from mixkit.arms.select.selection import Epochs, Request, select
from mixkit.config import Arm
from mixkit.errors import Message, MixkitError, Setting
from mixkit.runtime import Runtime
from mixkit.units import format_size

_LEEWAY = 0.01  # how far a given size may move where that saves a copy
_LARGEST_LEEWAY = 0.05  # and how far the largest arm may shrink
_RUN_MARGIN = 1.002  # a run must not reach the arm's end, or it would start a second epoch
_ACCEPTED_DRIFT = 0.85 * MAX_DRIFT
_MOST_COPIED_RUNS = 2
_CHUNKS, _MOST_CHUNKS, _LEAST_CHUNK, _CHUNKED_FILES = 256, 50_000, 64, 16
_MOST_REPEATED_FILES = 2_000_000


@dataclass(frozen=True)
class Selection:
    """The text of an arm, whatever layout it is then written in."""

    domains: dict[str, Epochs]
    limited_by: str | None
    notes: tuple[str, ...] = ()


def select_text(
    pools: Mapping[str, DomainPool], shares: Mapping[str, float], arm: Arm, seed: int, runtime: Runtime
) -> Selection:
    """Select an arm of the given size, or of its run's size, or the largest that the domains can give."""
    limits = {name: arm.max_epochs * pools[name].available_bytes / share for name, share in shares.items()}
    limiter = min(limits, key=limits.__getitem__)
    largest, run = int(min(limits[limiter], 2**62)), arm.run_bytes
    if arm.size and arm.size > largest + 1:
        raise _too_small(limiter, pools[limiter].available_bytes, shares[limiter], arm.size, largest)

    def request_for(wanted: float, shrink: float = _LEEWAY) -> Request:
        size = max(min(round(wanted), largest), 1)
        _check_links(pools, shares, size)
        max_size = min(round(size * (1 + _LEEWAY)), largest)
        return Request(pools, shares, size, round(size * (1 - shrink)), max_size, seed, arm.max_epochs)

    if not run:
        request = request_for(arm.size) if arm.size else request_for(largest, _LARGEST_LEEWAY)
        return Selection(select(request, runtime), None if arm.size else limiter)
    request = request_for(arm.size or run * _RUN_MARGIN)
    limited_by = limiter if not arm.size and request.size == largest else None
    notes = []
    if not run <= request.size <= run * _RUN_MARGIN + 1:
        if domains := _select_for_partial_epoch(request, run, runtime):
            return Selection(domains, limited_by, _repeat_notes(request.size, run))
        request = request_for(run * _RUN_MARGIN / math.ceil(run * _RUN_MARGIN / request.size))
        notes.append(
            f"The arm is {format_size(request.size)}, so that a run of {format_size(run)} reads all of it. "
            "A larger one would give that run its shares only if much more of it were copied in small pieces."
        )
    least = math.ceil(request.size / _RUN_MARGIN) if request.size < largest else request.min_size
    most = min(round(least * (1 + _ACCEPTED_DRIFT)), largest)
    request = _chunked(replace(request, min_size=least, max_size=most), request.size / _CHUNKS)
    return Selection(select(request, runtime), limited_by, (*notes, *_repeat_notes(request.size, run)))


def _select_for_partial_epoch(request: Request, run: int, runtime: Runtime) -> dict[str, Epochs] | None:
    """Select an arm inside which the run ends: as links if that will do, else in ever smaller chunks."""
    chunk = request.size / _CHUNKS
    while True:
        domains = select(request, runtime)
        sizes = {name: [each.size for epoch in epochs for each in epoch] for name, epochs in domains.items()}
        drift = run_drift(sizes, request.shares, run).mean
        if drift <= _ACCEPTED_DRIFT:
            return domains
        if request.chunking:
            chunk *= 0.7 * (_ACCEPTED_DRIFT / drift) ** 2  # drift goes with the root of the chunks' size
        if request.size > _MOST_COPIED_RUNS * run or chunk < max(request.size / _MOST_CHUNKS, _LEAST_CHUNK):
            return None
        request = _chunked(request, chunk)


def _chunked(request: Request, chunk: float) -> Request:
    """Ask for files of about `chunk` bytes. They interleave the domains, so no one is read for long."""
    size = max(int(chunk), _LEAST_CHUNK)
    chunking = Chunking(size, uncut=3 * size, files=_CHUNKED_FILES, max_shift=NEAR_CHUNKS * size)
    return replace(request, chunking=chunking, keep_prefix=True)


def _repeat_notes(size: int, run: int) -> tuple[str, ...]:
    note = (
        f"A run of {format_size(run)} reads this arm {run / size:.3g} times, so it repeats all of its text."
    )
    return (note,) if run > size * (1 + _LEEWAY) else ()


def _check_links(pools: Mapping[str, DomainPool], shares: Mapping[str, float], size: int) -> None:
    links = sum(
        max(size * shares[name] / pool.available_bytes - 1, 0) * len(pool.slices)
        for name, pool in pools.items()
    )
    if links > _MOST_REPEATED_FILES:
        raise MixkitError(
            f"An arm of {format_size(size)} would take {links:,.0f} links to repeated files, and the "
            f"limit is {_MOST_REPEATED_FILES:,}.",
            Message("Give a smaller ", Setting("size"), " or ", Setting("max_epochs"), "."),
        )


def _too_small(name: str, available: int, share: float, size: int, largest: int) -> MixkitError:
    epochs = Setting("max_epochs", math.ceil(100 * share * size / available) / 100)
    return MixkitError(
        f"Domain {name} is too small: a share of {share:.4g} of {format_size(size)} is "
        f"{format_size(share * size)}, and it has {format_size(available)} besides what is held out or "
        "dropped.",
        Message(
            "Give ",
            Setting("size", largest),
            " or less, lower its share, or allow repeats with ",
            epochs,
            ".",
        ),
    )
