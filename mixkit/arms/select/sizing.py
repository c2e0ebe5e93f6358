"""Decide how large an arm is, and how small its files must be for a run to get the shares.

A trainer that reads one file at a time gets only a few domains in a short run on large files. So an arm for a
given run is just larger than the run, in about 256 files. A larger size is kept only if links give the run
its shares, or if it is at most twice the run and smaller pieces do.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from mixkit.arms.drift import MAX_DRIFT, run_drift
from mixkit.arms.select.chunks import NEAR_CHUNKS, Chunking
from mixkit.arms.select.pool import DomainPool
from mixkit.arms.select.selection import Epochs, SelectionGoal, select
from mixkit.arms.select.stages import Usage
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
    pools: Mapping[str, DomainPool],
    shares: Mapping[str, float],
    arm: Arm,
    used: Mapping[str, Usage],
    seed: int,
    runtime: Runtime,
) -> Selection:
    """Select an arm of the given size, or of its run's size, or the largest that the domains can give."""
    room = {name: arm.max_epochs * pools[name].available_bytes - used[name].earlier_bytes for name in shares}
    (limiter, largest), run = largest_size(room, shares), arm.run_bytes
    if not largest or (arm.size or 0) > largest + 1:
        available, earlier = pools[limiter].available_bytes, used[limiter].earlier_bytes
        raise too_small(limiter, available, earlier, shares[limiter], arm, largest)

    def goal_for(wanted: float, shrink: float = _LEEWAY) -> SelectionGoal:
        size = max(min(round(wanted), largest), 1)
        _check_links(pools, shares, size)
        max_size = min(round(size * (1 + _LEEWAY)), largest)
        # A later stage takes the least used text whole, as far as that goes, and selects from the next.
        staged = {
            name: used[name].passes_before(size * shares[name]) for name in shares if used[name].earlier_bytes
        }
        rest = {name: replace(pools[name], slices=tuple(slices)) for name, (_, slices) in staged.items()}
        whole = {name: passes for name, (passes, _) in staged.items()}
        return SelectionGoal(
            {**pools, **rest}, shares, size, round(size * (1 - shrink)), max_size, seed, room, whole
        )

    if not run:
        goal = goal_for(arm.size) if arm.size else goal_for(largest, _LARGEST_LEEWAY)
        return Selection(select(goal, runtime), None if arm.size else limiter)
    goal = goal_for(arm.size or run * _RUN_MARGIN)
    limited_by = limiter if not arm.size and goal.size == largest else None
    notes = []
    if not run <= goal.size <= run * _RUN_MARGIN + 1:
        if domains := _select_for_partial_epoch(goal, run, runtime):
            return Selection(domains, limited_by, repeat_notes(goal.size, run))
        goal = goal_for(run * _RUN_MARGIN / math.ceil(run * _RUN_MARGIN / goal.size))
        notes.append(
            f"The arm is {format_size(goal.size)}, so that a run of {format_size(run)} reads all of it. "
            "A larger one would give that run its shares only if much more of it were copied to small files."
        )
    least = math.ceil(goal.size / _RUN_MARGIN) if goal.size < largest else goal.min_size
    most = min(round(least * (1 + _ACCEPTED_DRIFT)), largest)
    goal = _chunked(replace(goal, min_size=least, max_size=most), goal.size / _CHUNKS)
    return Selection(select(goal, runtime), limited_by, (*notes, *repeat_notes(goal.size, run)))


def _select_for_partial_epoch(goal: SelectionGoal, run: int, runtime: Runtime) -> dict[str, Epochs] | None:
    """Select an arm inside which the run ends: as links if that will do, else in ever smaller chunks."""
    chunk = goal.size / _CHUNKS
    while True:
        domains = select(goal, runtime)
        sizes = {name: [each.size for epoch in epochs for each in epoch] for name, epochs in domains.items()}
        drift = run_drift(sizes, goal.shares, run).mean
        if drift <= _ACCEPTED_DRIFT:
            return domains
        if goal.chunking:
            chunk *= 0.7 * (_ACCEPTED_DRIFT / drift) ** 2  # drift goes with the root of the chunks' size
        if goal.size > _MOST_COPIED_RUNS * run or chunk < max(goal.size / _MOST_CHUNKS, _LEAST_CHUNK):
            return None
        goal = _chunked(goal, chunk)


def _chunked(goal: SelectionGoal, chunk: float) -> SelectionGoal:
    """Ask for files of about `chunk` bytes. They interleave the domains, so no one is read for long."""
    size = max(int(chunk), _LEAST_CHUNK)
    chunking = Chunking(size, uncut=3 * size, files=_CHUNKED_FILES, max_shift=NEAR_CHUNKS * size)
    return replace(goal, chunking=chunking, keep_prefix=True)


def repeat_notes(size: int, run: int) -> tuple[str, ...]:
    """Say so if a run reads an arm of this size more than once."""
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


def largest_size(room: Mapping[str, float], shares: Mapping[str, float]) -> tuple[str, int]:
    """Find the domain that runs out first, given what each can still give, and the arm's size by then."""
    limiter = min(shares, key=lambda name: room[name] / shares[name])
    return limiter, int(min(max(room[limiter], 0) / shares[limiter], 2**62))


def too_small(
    name: str, available: int, earlier: int, share: float, arm: Arm, largest: int, unit_bytes: float = 1
) -> MixkitError:
    """Word the refusal of an arm that needs more epochs of a domain than it may hold."""
    unit, size = ("tokens", arm.tokens) if arm.tokens else ("size", arm.size or 1)
    needed = share * size * unit_bytes
    epochs = Setting(
        "max_epochs", math.floor(100 * (needed + earlier) / available + 1 + bool(arm.tokens)) / 100
    )
    whole = f"{size:,} tokens is about" if arm.tokens else f"{format_size(size)} is"
    asked = f"a share of {share:.4g} of {whole} {format_size(needed)}, and " if arm.tokens or arm.size else ""
    stages = f" The earlier stages have read {earlier / available:.3g} epochs of it." if earlier else ""
    smaller = (
        Message("Give ", Setting(unit, largest), " or less, lower its share") if largest else "Leave it out"
    )
    return MixkitError(
        f"Domain {name} is too small: "
        f"{asked}it has {format_size(available)} besides what is held out or dropped.{stages}",
        Message(
            smaller,
            ", or allow repeats with ",
            epochs if arm.tokens or arm.size else Setting("max_epochs"),
            ".",
        ),
    )
