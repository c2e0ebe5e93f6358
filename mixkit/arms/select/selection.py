"""Shares to parts of files: whole files first, and cuts only as fine as the tolerance needs."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from mixkit.arms.drift import total_variation
from mixkit.arms.manifest import SHARE_TOLERANCE
from mixkit.arms.select.chunks import Chunking, Level, draw_chunks, make_change
from mixkit.arms.select.pool import DomainPool
from mixkit.arms.select.slices import FileSlice, by_file, total
from mixkit.arms.select.subset import Sizes, choose
from mixkit.errors import MixkitError
from mixkit.runtime import Runtime
from mixkit.seeds import generator
from mixkit.units import format_size

_ACCEPTED = 0.95 * SHARE_TOLERANCE  # a piece can differ from its plan by a newline
_RELATIVE_ERROR, _ROUGH_ERROR = 0.05, 0.25
_SPECK = 200  # a domain asked for fewer bytes gets what comes nearest
_BLOCKS = 32
_DONORS = 8
_OTHER_SIZES = 32
_LOOSE = 0.1

Epochs = list[list[FileSlice]]
"""What a domain gives to an arm: a list of parts for each pass over its text."""


class TooCoarse(MixkitError):
    """The arm is too small for any cut of the text to give its shares."""


@dataclass(frozen=True)
class Order:
    """The arm that is wanted. Its size may move between `least` and `most` where that saves a cut."""

    pools: Mapping[str, DomainPool]
    shares: Mapping[str, float]
    size: int
    least: int
    most: int
    seed: int
    max_epochs: float
    grain: Chunking | None = None
    """For a run-sized arm: every file is this small, and is the same for all shares."""

    def target(self, name: str) -> float:
        return self.shares[name] * self.size

    def limit(self, name: str) -> float:
        return self.max_epochs * self.pools[name].available_bytes

    def tolerance(self, name: str) -> float:
        """Errors within these bytes, in every domain at once, still keep the arm within tolerance."""
        share = self.shares[name]
        even = _ACCEPTED / 2.1 * (share + 1 / len(self.shares))
        return self.size * min(even, _RELATIVE_ERROR / 2.5 * share)


@dataclass(frozen=True)
class _Menu:
    """What one domain offers: `repeats` whole passes over its text, then a choice among `parts`."""

    repeats: int
    parts: list[FileSlice]
    sizes: Sizes
    coins: int
    nested: bool = False

    @classmethod
    def of(cls, parts: Sequence[FileSlice], coins: Sequence[FileSlice], repeats: int) -> "_Menu":
        offered = [*parts, *coins]
        return cls(repeats, offered, np.array([part.size for part in offered], np.int64), len(coins))


def select(order: Order, runtime: Runtime) -> dict[str, Epochs]:
    """Parts whose sizes give the shares."""
    if chosen := next(filter(None, _ever_finer(order, runtime)), None):
        return chosen
    raise TooCoarse(
        f"No cut of this text gives the shares within {SHARE_TOLERANCE} in an arm of "
        f"{format_size(order.size)}: one word is too large a part of it. Use more text, or allow repeats "
        "with --max-epochs and a larger --size."
    )


def _ever_finer(order: Order, runtime: Runtime) -> Iterator[dict[str, Epochs] | None]:
    """Attempts, the gentlest first. A domain is cut more finely only while it misses its own bytes."""
    menus: dict[str, _Menu] = {}
    off = list(order.shares)
    for level in Level:
        menus |= {name: _menu(order, name, level, runtime) for name in off}
        yield _fit(order, menus, _RELATIVE_ERROR)
        amounts = _amounts(order, menus, _choices(order, menus, order.size))
        off = [name for name in menus if abs(amounts[name] - order.target(name)) > order.tolerance(name)]
        if level == Level.LINES:  # much is better than a cut inside a line
            yield _fit(order, menus, _ROUGH_ERROR)
            if total_variation(amounts, order.shares) > _ACCEPTED or order.grain:
                yield _loosely(order, level, _ROUGH_ERROR, runtime)
    yield _fit(order, menus, math.inf)
    yield _loosely(order, Level.WORDS, math.inf, runtime)


def _loosely(order: Order, level: Level, relative: float, runtime: Runtime) -> dict[str, Epochs] | None:
    """Let every domain adapt to the coarsest and, unless a run sets it, let the size move further."""
    if not order.grain:
        most = order.most if order.most == order.size else round(order.size * (1 + _LOOSE))
        order = replace(order, least=round(order.size * (1 - _LOOSE)), most=most)
    return _fit(order, {name: _menu(order, name, level, runtime, _LOOSE) for name in order.shares}, relative)


def _menu(order: Order, name: str, level: Level, runtime: Runtime, slack: float = 0) -> _Menu:
    domain_pool, target = order.pools[name], order.target(name)
    repeats = max(math.ceil((target - order.tolerance(name)) / domain_pool.available_bytes) - 1, 0)
    rest = max(round(target) - repeats * domain_pool.available_bytes, 1)
    if order.grain:
        return replace(_tiles(order, order.grain, name, level, runtime), repeats=repeats)
    if level == Level.WHOLE:
        everything = rest >= domain_pool.available_bytes - order.tolerance(name)
        return _Menu.of(
            domain_pool.parts if everything else _links(domain_pool, rest * order.most / order.size),
            (),
            repeats,
        )

    links = list(_fitting(_links(domain_pool, rest), rest - slack * target))
    linked = {part.file.path for part in links}
    if not (others := [part for part in domain_pool.parts if part.file.path not in linked]):
        return _Menu.of(links, (), repeats)
    need = max(round(rest + slack * target) - total(links), 1)
    block = max(need // _BLOCKS, 1)
    grain = Chunking(block, whole=block, donors=math.ceil(_DONORS * min(1, 2 * need / target)))
    drawn = draw_chunks(others, need, grain, level, generator(order.seed, "blocks", name), runtime)
    blocks, coins = make_change(drawn, grain, level, runtime)
    return _Menu.of(links + blocks, coins, repeats)


def _tiles(order: Order, grain: Chunking, name: str, level: Level, runtime: Runtime) -> _Menu:
    """The same for any shares, so the arms of a search share their pieces, and a larger share of a domain
    holds the text of a smaller one. Only a domain that needs no cut, or a fine one, swaps its blocks."""
    domain_pool, key = order.pools[name], (order.size, grain, level)
    if level == Level.WHOLE and domain_pool.available_bytes <= grain.block:
        return _Menu.of(
            domain_pool.parts, (), 0
        )  # it is repeated often, and each coin would be a link each time
    if key not in domain_pool.tiles:
        drawn = draw_chunks(
            domain_pool.parts, order.size, grain, level, generator(order.seed, "blocks", name), runtime
        )
        if level == Level.WHOLE and all(part.linkable for part in drawn):
            domain_pool.tiles[key] = drawn, []
        else:
            domain_pool.tiles[key] = make_change(drawn, grain, level, runtime)
    blocks, coins = domain_pool.tiles[key]
    return replace(_Menu.of(blocks, coins, 0), nested=bool(coins) and level < Level.LINES)


def _links(domain_pool: DomainPool, target: float) -> list[FileSlice]:
    """The files that may be linked. Where they are the lesser part of a domain, they get at most twice
    their share of it, so that a few small files never stand in for a large one."""
    links = [part for part in domain_pool.parts if part.size <= target and part.linkable]
    favoured = 2 * total(links) / domain_pool.available_bytes
    return links if favoured >= 1 else list(_fitting(links, favoured * target))


def _fitting(parts: Sequence[FileSlice], room: float) -> Iterator[FileSlice]:
    for part in parts:
        if part.size <= room:
            room -= part.size
            yield part


_Choices = dict[str, NDArray[np.bool_]]


def _fit(order: Order, menus: Mapping[str, _Menu], relative: float) -> dict[str, Epochs] | None:
    """The first choice that meets the tolerance, with no domain off by more than `relative` of its bytes."""
    for choices in _attempts(order, menus):
        amounts = _amounts(order, menus, choices)
        size = sum(amounts.values())
        if (
            order.least <= size <= max(order.most, order.size + sum(map(order.tolerance, menus)))
            and total_variation(amounts, order.shares) <= _ACCEPTED
            and all(0 < amounts[name] <= order.limit(name) for name in menus)
            and all(
                abs(amounts[name] / size / share - 1) <= relative
                for name, share in order.shares.items()
                if share * size > _SPECK
            )
        ):
            return {name: _epochs(order, name, menu, choices[name]) for name, menu in menus.items()}
    return None


def _attempts(order: Order, menus: Mapping[str, _Menu]) -> Iterator[_Choices]:
    """The wanted size first, then nearby ones, each followed by the size that suits its worst domain."""
    sizes = sorted(np.linspace(order.least, order.most, _OTHER_SIZES), key=lambda of: abs(of - order.size))
    for size in (order.size, *sizes):
        yield (choices := _choices(order, menus, size))
        amounts = _amounts(order, menus, choices)
        if not all(amounts.values()) or any(menu.nested for menu in menus.values()):
            return
        errors = {name: abs(amounts[name] - share * size) for name, share in order.shares.items()}
        worst = max(errors, key=errors.__getitem__)
        if order.least <= (suited := amounts[worst] / order.shares[worst]) <= order.most:
            yield _choices(order, menus, suited)


def _choices(order: Order, menus: Mapping[str, _Menu], size: float) -> _Choices:
    choices = {}
    for name, menu in menus.items():
        available, aim = order.pools[name].available_bytes, order.tolerance(name) / 2
        target = order.shares[name] * size
        if order.max_epochs % 1:  # a cap inside a pass must not be overshot
            target = min(target, order.limit(name) - aim)
        choices[name] = choose(
            menu.sizes, max(round(target) - menu.repeats * available, 0), aim, menu.coins, menu.nested
        )
    return choices


def _amounts(order: Order, menus: Mapping[str, _Menu], choices: _Choices) -> dict[str, int]:
    return {
        name: menu.repeats * order.pools[name].available_bytes + int(menu.sizes[choices[name]].sum())
        for name, menu in menus.items()
    }


def _epochs(order: Order, name: str, menu: _Menu, choice: NDArray[np.bool_]) -> Epochs:
    chosen = list(compress(menu.parts, choice))
    if order.grain:  # a domain that is repeated is smaller than the arm, so its menu holds all of it
        return [menu.parts] * menu.repeats + [chosen]
    return [list(order.pools[name].parts)] * menu.repeats + [by_file(chosen)]
