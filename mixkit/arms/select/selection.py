"""Choose the slices that give each domain its share.

Each domain offers candidates in a random order: whole files, then chunks. The arm takes a subset of them
that adds up to the domain's bytes. A domain that misses is cut at the next finer boundary.

The steps, of which the first that is close enough ends the search:

1. Link whole files, and swap a few to close the gap. A corpus of many files ends here, with no byte copied.
2. Cut what is missing between documents, in about 32 chunks from up to 8 files.
3. Cut between lines, also inside long documents.
4. Let the size move by up to 10%, unless a run sets it.
5. Cut inside a line, as a genome on one line needs.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from mixkit.arms.drift import total_variation
from mixkit.arms.manifest import SHARE_TOLERANCE
from mixkit.arms.select.chunks import Boundary, Chunking, draw_chunks, halve_last
from mixkit.arms.select.pool import DomainPool
from mixkit.arms.select.slices import FileSlice, by_file, total
from mixkit.arms.select.subset import Mask, Sizes, choose_subset
from mixkit.errors import Message, MixkitError, Setting
from mixkit.runtime import Runtime
from mixkit.runtime.shared_reads import run_together
from mixkit.seeds import generator
from mixkit.units import format_size

_ACCEPTED = 0.95 * SHARE_TOLERANCE  # a piece can differ from its plan by a newline
_RELATIVE_ERROR = 0.05  # how far a domain may be from its own bytes
_RELAXED_ERROR, _RELAXED_SIZE = 0.25, 0.1
_FEW_BYTES = 200  # a domain that is asked for fewer gets what comes nearest
_CHUNKS, _CHUNKED_FILES = 32, 8
_SIZES_TRIED = 33

Epochs = list[list[FileSlice]]
"""What a domain gives to an arm: its slices in each pass over its text."""


class TooCoarse(MixkitError):
    """The arm is too small for any cut of the text to give its shares."""


@dataclass(frozen=True)
class SelectionGoal:
    """The arm to select. Its size may move between `min_size` and `max_size` where that saves a cut."""

    pools: Mapping[str, DomainPool]
    shares: Mapping[str, float]
    size: int
    min_size: int
    max_size: int
    seed: int
    limits: Mapping[str, float]
    """The most bytes that each domain may give."""
    required: Mapping[str, Epochs]
    """Passes that come before any choice from the pools."""
    relative_error: float = _RELATIVE_ERROR
    chunking: Chunking | None = None
    """For a run-sized arm, in which each chunk is a file."""
    keep_prefix: bool = False
    """Take chunks in the order drawn, so that a larger share holds nearly all the text of a smaller."""

    def target(self, name: str) -> float:
        return self.shares[name] * self.size

    def required_bytes(self, name: str) -> int:
        return sum(map(total, self.required.get(name, ())))

    def tolerance(self, name: str) -> float:
        """The bytes by which a domain may miss. All domains may do so at once, and the shares still hold."""
        share = self.shares[name]
        return self.size * min(
            _ACCEPTED / 2.1 * (share + 1 / len(self.shares)), _RELATIVE_ERROR / 2.5 * share
        )


@dataclass(frozen=True)
class _Candidates:
    """What one domain offers: `repeats` whole passes over its text, then any subset of `slices`."""

    repeats: int
    slices: list[FileSlice]
    sizes: Sizes
    small: int
    """How many slices at the end are halved chunks."""


def select(goal: SelectionGoal, runtime: Runtime) -> dict[str, Epochs]:
    """Select each domain's slices, cut at the coarsest boundary at which the shares hold."""

    def offer(domains: Iterable[str], boundary: Boundary) -> dict[str, _Candidates]:
        names = list(domains)
        found = run_together(lambda name: _candidates(goal, name, boundary, runtime), names)
        return dict(zip(names, found, strict=True))

    if chunking := goal.chunking:
        required = {
            name: [
                draw_chunks(each, total(each), chunking, Boundary.DOCUMENT, _rng(goal, name), runtime)
                for each in passes
            ]
            for name, passes in goal.required.items()
        }
        goal = replace(goal, required=required)
    offered: dict[str, _Candidates] = {}
    missing = list(goal.shares)
    for boundary in (Boundary.FILE, Boundary.DOCUMENT, Boundary.LINE):
        offered |= offer(missing, boundary)
        if found := _fit(goal, offered):
            return found
        _, amounts = _take(goal, offered, goal.size)
        missing = [name for name in amounts if abs(amounts[name] - goal.target(name)) > goal.tolerance(name)]
    # Rather than cut inside a line, let the size move further, and every domain follow it.
    if found := _fit(_relaxed(goal, _RELAXED_ERROR), offer(goal.shares, Boundary.LINE)):
        return found
    if found := _fit(_relaxed(goal, math.inf), offered | offer(missing, Boundary.WORD)):
        return found
    raise TooCoarse(
        f"No cut of this text gives the shares within {SHARE_TOLERANCE} in an arm of "
        f"{format_size(goal.size)}: one word is too large a part of it.",
        Message(
            "Use more text, or allow repeats with ",
            Setting("max_epochs"),
            " and a larger ",
            Setting("size"),
            ".",
        ),
    )


def _relaxed(goal: SelectionGoal, relative_error: float) -> SelectionGoal:
    """Widen the goal's range of sizes, unless a run sets it. The largest arm can only shrink."""
    goal, room = replace(goal, relative_error=relative_error), round(goal.size * _RELAXED_SIZE)
    if goal.chunking:
        return replace(goal, keep_prefix=False)
    max_size = goal.size + room if goal.max_size > goal.size else goal.size
    return replace(goal, min_size=goal.size - room, max_size=max_size)


def _fit(goal: SelectionGoal, offered: Mapping[str, _Candidates]) -> dict[str, Epochs] | None:
    """Find subsets that give the shares: at the wanted size, or else at the nearest that is allowed."""
    if not all(each.slices or each.repeats or goal.required.get(name) for name, each in offered.items()):
        return None
    fixed = goal.keep_prefix and any(each.small for each in offered.values())
    sizes = np.linspace(goal.min_size, goal.max_size, 0 if fixed else _SIZES_TRIED)
    for size in sorted({goal.size, *sizes}, key=lambda size: abs(size - goal.size)):
        taken, amounts = _take(goal, offered, size)
        if _holds(goal, amounts):
            return {name: _epochs(goal, name, offered[name], taken[name]) for name in offered}
    return None


def _candidates(goal: SelectionGoal, name: str, boundary: Boundary, runtime: Runtime) -> _Candidates:
    pool, tolerance = goal.pools[name], goal.tolerance(name)
    target = max(goal.target(name) - goal.required_bytes(name), 1)
    repeats = max(math.ceil((target - tolerance) / pool.available_bytes) - 1, 0)
    rest = max(round(target) - repeats * pool.available_bytes, 1)
    small: list[FileSlice] = []
    if goal.chunking:
        slices, small = _shared_chunks(goal, goal.chunking, name, boundary, runtime)
    elif boundary == Boundary.FILE:
        needs_all = rest >= pool.available_bytes - tolerance
        slices = list(pool.slices) if needs_all else _links(pool, rest * goal.max_size / goal.size)
    else:
        slices = _fitting(_links(pool, rest), rest)
        linked, need = {each.file.path for each in slices}, max(rest - total(slices), 1)
        if others := [each for each in pool.slices if each.file.path not in linked]:
            size = max(need // _CHUNKS, 1)
            chunking = Chunking(size, size, math.ceil(_CHUNKED_FILES * min(1, 2 * need / target)))
            drawn = draw_chunks(others, need, chunking, boundary, _rng(goal, name), runtime)
            chunks, small = halve_last(drawn, chunking, boundary, runtime)
            slices += chunks
    slices = slices + small
    return _Candidates(repeats, slices, np.array([each.size for each in slices], np.int64), len(small))


def _shared_chunks(
    goal: SelectionGoal, chunking: Chunking, name: str, boundary: Boundary, runtime: Runtime
) -> tuple[list[FileSlice], list[FileSlice]]:
    """Draw a run-sized arm's chunks, and its halved ones, without regard to the shares.

    So the arms of a search share their pieces.
    """
    pool, key = goal.pools[name], (goal.size, chunking, boundary)
    if boundary == Boundary.FILE and pool.available_bytes <= chunking.size:
        return list(pool.slices), []  # it is repeated often, and each chunk would be a link each time
    if key not in pool.chunk_cache:
        drawn = draw_chunks(pool.slices, goal.size, chunking, boundary, _rng(goal, name), runtime)
        uncut = boundary == Boundary.FILE and all(each.linkable for each in drawn)
        pool.chunk_cache[key] = (drawn, []) if uncut else halve_last(drawn, chunking, boundary, runtime)
    return pool.chunk_cache[key]


def _rng(goal: SelectionGoal, name: str) -> np.random.Generator:
    return generator(goal.seed, "blocks", name)


def _links(pool: DomainPool, target: float) -> list[FileSlice]:
    """List the files that may be linked.

    Where they hold less than half of a domain they get at most twice their share of it, so that a few
    small files never stand in for a large one.
    """
    links = [each for each in pool.slices if each.size <= target and each.linkable]
    most = 2 * total(links) / pool.available_bytes
    return links if most >= 1 else _fitting(links, most * target)


def _fitting(slices: Sequence[FileSlice], room: float) -> list[FileSlice]:
    """Take each slice in turn that still fits in `room` bytes."""
    taken = []
    for each in slices:
        if each.size <= room:
            room -= each.size
            taken.append(each)
    return taken


def _take(
    goal: SelectionGoal, offered: Mapping[str, _Candidates], size: float
) -> tuple[dict[str, Mask], dict[str, int]]:
    """Take each domain's subset for an arm of `size` bytes. Return the subsets, and each domain's bytes."""
    taken, amounts = {}, {}
    for name, candidates in offered.items():
        target, aim = goal.shares[name] * size, goal.tolerance(name) / 2
        required, available = goal.required_bytes(name), goal.pools[name].available_bytes
        if (goal.limits[name] - required) % available:  # a cap inside a pass must not be overshot
            target = min(target, goal.limits[name] - aim)
        repeated = required + candidates.repeats * available
        rest = max(round(target) - repeated, 0)
        taken[name] = choose_subset(candidates.sizes, rest, aim, candidates.small, goal.keep_prefix)
        amounts[name] = repeated + int(candidates.sizes[taken[name]].sum())
    return taken, amounts


def _holds(goal: SelectionGoal, amounts: Mapping[str, int]) -> bool:
    """Whether these bytes give the shares, at a size and with relative errors that the goal allows."""
    size = sum(amounts.values())
    return (
        goal.min_size <= size <= max(goal.max_size, goal.size + sum(map(goal.tolerance, amounts)))
        and total_variation(amounts, goal.shares) <= _ACCEPTED
        and all(0 < amount <= goal.limits[name] for name, amount in amounts.items())
        and all(
            abs(amounts[name] / size / share - 1) <= goal.relative_error
            for name, share in goal.shares.items()
            if share * size > _FEW_BYTES
        )
    )


def _epochs(goal: SelectionGoal, name: str, candidates: _Candidates, taken: Mask) -> Epochs:
    last = list(compress(candidates.slices, taken))
    first = goal.required.get(name, [])
    if goal.chunking:  # a domain that is repeated is smaller than the arm, so its chunks hold all of it
        return first + [candidates.slices] * candidates.repeats + [last]
    return first + [list(goal.pools[name].slices)] * candidates.repeats + [by_file(last)]
