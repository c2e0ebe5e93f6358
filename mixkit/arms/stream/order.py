"""Put a stream's documents in order, so that every part of it has the shares.

A document with the random key `u`, from 0 to 1, and `n` copies has them at the positions `(k + u) / n` of its
domain, which is as far apart as they can be. Each shard takes an equal amount of each domain's positions,
and merges the domains by fair queueing. However many there are, none is then off by more than about one
document, which is why a document's length is bounded.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from mixkit.arms.drift import MAX_DRIFT
from mixkit.arms.layouts import LONGEST_DOCUMENT, MOST_RANKS, PREFIX_TOLERANCE, Layout, checked_fraction
from mixkit.arms.stream.spill import KEY_BITS, Spill
from mixkit.corpus.batch import Positions
from mixkit.jit import kernel

Floats = NDArray[np.float64]
AmountBelow = Callable[[Positions], Positions]
"""Gives a domain's amount below each position."""

_END = 1 << KEY_BITS
"""Positions are whole numbers below this."""
_SEARCH_BITS = 8
_LARGEST_SHARD, _SHORTEST_CUT = 512_000_000, 256
_ROW_GROUP_BYTES = 1_000_000
_HEADROOM, _TOGETHER = 0.9, 0.75
"""How much of the tolerance is used, and by how much of their bounds several sequences are off at once."""
_BYTES_MARGIN, _TOKENS_MARGIN = 1.001, 1.25  # a size in tokens gives the text bytes only roughly


def count_shards(layout: Layout, text_bytes: int) -> int:
    """Choose 1, 2, 4 or a multiple of 8 shards, so that ranks get equally many. A huge arm's are larger."""
    size = min(max(layout.shard_bytes, text_bytes // 256), _LARGEST_SHARD)
    for shards, most in ((1, 200_000), (2, 2.5 * size), (4, 5 * size)):
        if text_bytes < most:
            return shards
    return MOST_RANKS * math.ceil(text_bytes / size / MOST_RANKS)


def longest_documents(
    layout: Layout,
    text_bytes: int,
    run_bytes: int | None,
    amounts: Mapping[str, int],
    unit_bytes: Mapping[str, float],
) -> dict[str, int]:
    """Bound the text bytes in a document of each domain, so that the shares hold all along the stream.

    It may be nearly as long as the error that the tolerance allows in the shortest part that is checked. A
    domain that has most of the stream may have longer ones, since a document moves it ahead by only
    `1 - share` of its length. `unit_bytes` is a domain's bytes in one unit of `amounts`.
    """
    shards, amount = count_shards(layout, text_bytes), sum(amounts.values())
    margin = _TOKENS_MARGIN if text_bytes != amount else _BYTES_MARGIN

    def allowed_error(ranks: int) -> float:
        """Leave room for the rounding of each shard in a part, and for each sequence that a rank reads."""
        part = min(checked_fraction(text_bytes * scale, ranks) for scale in (1, margin))
        part = min(part, run_bytes / text_bytes) if run_bytes else part
        shards_in_part = min(part, 1) * shards / (ranks if layout.dealt == "shards" else 1)
        sequences = MOST_RANKS / ranks if layout.dealt == "row groups" else 1
        rounded = shards_in_part if layout.dealt else min(shards_in_part, 1)  # neighbours' errors cancel
        return PREFIX_TOLERANCE * part * amount / ranks / (1 + rounded) / max(1, _TOGETHER * sequences)

    allowed = min(map(allowed_error, layout.ranks(shards)))
    if run_bytes and run_bytes != text_bytes:  # a run's drift adds up the errors of all domains
        allowed = min(allowed, 2 * MAX_DRIFT * amount * run_bytes / text_bytes / len(amounts))

    def longest(name: str) -> int:
        if amounts[name] == amount:
            return LONGEST_DOCUMENT
        units = _HEADROOM * allowed * max(1, amount / (amount - amounts[name]) / 2)
        # Some documents have far more tokens a byte than their domain.
        return int(np.clip(units * max(1, unit_bytes[name] / 2), _SHORTEST_CUT, LONGEST_DOCUMENT))

    return {name: longest(name) for name in amounts}


def shard_edges(domains: Sequence[AmountBelow], shards: int) -> Positions:
    """Find, for each domain, the positions that divide it into equal amounts, one for each shard.

    The documents that lie across an edge go before it by the largest remainder method, so that many domains'
    roundings do not add up. The largest domain's, which may be far longer, goes to the nearer side.
    """
    totals = [int(below(np.array([_END]))[0]) for below in domains]
    found = [
        _across(below, total * np.arange(1, shards) / shards)
        for below, total in zip(domains, totals, strict=True)
    ]
    positions, before, after = (np.array(each).T for each in zip(*found, strict=True))
    edges, largest = [np.zeros(len(domains), np.int64)], np.argmax(totals)
    for position, inside, outside in zip(positions, before, after, strict=True):
        sizes, taken = inside + outside, position < edges[-1]
        taken[largest] = inside[largest] > outside[largest]
        missing = np.delete(inside - sizes * taken, largest).sum()
        for domain in np.argsort(outside / sizes.clip(1), kind="stable"):
            if domain != largest and not taken[domain] and sizes[domain] < 2 * missing:
                taken[domain], missing = True, missing - sizes[domain]
        edges.append(position + taken)
    return np.array([*edges, np.full(len(domains), _END)]).T


def _across(below: AmountBelow, amounts: Floats) -> tuple[Positions, Floats, Floats]:
    """Find the documents in which these amounts are reached: their positions, and how much lies each side."""
    rows, low = np.arange(len(amounts)), np.zeros(len(amounts), np.int64)
    for shift in range(KEY_BITS - _SEARCH_BITS, -1, -_SEARCH_BITS):
        grid = low[:, None] + (np.arange((1 << _SEARCH_BITS) + 1) << shift)
        excess = below(grid) - amounts[:, None]
        cell = np.count_nonzero(excess[:, 1:-1] <= 0, axis=1)
        low = grid[rows, cell]
    return low, -excess[rows, cell], excess[rows, cell + 1]


def amount_below(spills: Sequence[Spill], in_tokens: bool, positions: Positions) -> Positions:
    """Add up the tokens or text bytes of a domain's copies that lie below each position."""
    below = np.zeros_like(positions)
    for spill in spills:
        amounts = spill.amounts(in_tokens)
        for times, rows, keys in spill.by_copies():
            sums = np.append(0, amounts[rows].cumsum())
            cycles, row = np.divmod(_copies_below(keys, times, positions), len(rows))
            below += cycles * sums[-1] + sums[row]
    return below


def copies_between(spill: Spill, start: int, stop: int) -> Iterator[tuple[Positions, Positions, Positions]]:
    """Yield the copies at these positions: their rows in the spill, which copy each is, and its position."""
    for times, rows, keys in spill.by_copies():
        repeat, row = np.divmod(np.arange(*_copies_below(keys, times, np.array([start, stop]))), len(rows))
        if len(row):
            yield rows[row], repeat, ((repeat << KEY_BITS) + keys[row]) // times


def interleave(amounts: Sequence[Positions], text_bytes: int, ranks: int, shard: int) -> list[Positions]:
    """Merge a shard's domains into row groups, each a list of indices into `amounts` laid end to end.

    Each of `ranks` gets a balanced sequence of its own when the groups are dealt out in turn.
    """
    every, firsts = np.concatenate(amounts), np.cumsum([0, *map(len, amounts)])
    owners, sequences = (_owners(amounts, ranks) + shard) % ranks, []
    for rank in range(ranks):
        rows = np.flatnonzero(owners == rank)
        if ranks > 1 and not len(rows):
            return interleave(amounts, text_bytes, 1, shard)
        sequences.append(rows[_merged(every[rows], np.unique(rows.searchsorted(firsts)))])
    groups = 64 * max(round(text_bytes / _ROW_GROUP_BYTES / 64), 1) // ranks
    groups = min(groups, *map(len, sequences))
    return list(chain(*zip(*(np.array_split(each, groups) for each in sequences), strict=True)))


def _owners(amounts: Sequence[Positions], ranks: int) -> Positions:
    """Give each document a rank. The rank that has least so far gets the most of the next domain."""
    owners, held = [np.zeros(len(each), np.int64) for each in amounts], np.zeros(ranks, np.int64)
    for domain in np.argsort([each.sum() for each in amounts], kind="stable") if ranks > 1 else ():
        loads, rank_of = np.zeros((2, ranks), np.int64)
        _deal(amounts[domain], loads, owners[domain])
        rank_of[np.argsort(-loads, kind="stable")] = np.argsort(held, kind="stable")
        held[rank_of] += loads
        owners[domain] = rank_of[owners[domain]]
    return np.concatenate(owners)


def _merged(amounts: Positions, firsts: Positions) -> Positions:
    """Order documents so that every domain keeps its share. `firsts` bounds each domain's in `amounts`.

    A document that is due at its start leaves no domain off by more than about one. One that is due at its
    middle usually halves that, but has no such bound. The better of the two orders is taken.
    """
    totals = np.add.reduceat(amounts, firsts[:-1])
    shares, orders = totals / totals.sum(), np.empty((2, len(amounts)), np.int64)
    lag = float((np.maximum.reduceat(amounts, firsts[:-1]) * (1 - shares)).max())
    errors = [
        _merge(amounts, firsts[:-1].copy(), firsts[1:], shares, lag, due_at, np.zeros(len(shares)), order)
        for due_at, order in zip((0.5, 0.0), orders, strict=True)
    ]
    return np.asarray(orders[np.argmin(errors)])


def _copies_below(keys: Positions, times: int, positions: Positions) -> Positions:
    """Count the copies that lie below each position, of documents with these sorted keys."""
    cycles, within = np.divmod(positions * times, _END)
    below: Positions = cycles * len(keys) + keys.searchsorted(within)
    return below


@kernel
def _deal(amounts: Positions, loads: Positions, owners: Positions) -> None:
    """Give each document to the rank that has the least so far."""
    for row in range(len(amounts)):
        least = 0
        for rank in range(len(loads)):
            least = rank if loads[rank] < loads[least] else least
        owners[row] = least
        loads[least] += amounts[row]


@kernel
def _merge(
    amounts: Positions,
    nexts: Positions,
    stops: Positions,
    shares: Floats,
    lag: float,
    due_at: float,
    taken: Floats,
    order: Positions,
) -> float:
    """Fill `order` by worst-case fair weighted fair queueing, and give the most that any domain is off.

    A document is due once its domain would not be ahead after the fraction `due_at` of it. Of those, the one
    goes first whose domain would soonest be `lag` behind. If none is due, the one that is nearest goes.
    """
    place = worst = 0.0
    for at in range(len(order)):
        due, deadline, nearest, least_lead = -1, np.inf, -1, np.inf
        for domain in range(len(shares)):
            if nexts[domain] < stops[domain]:
                size, share = amounts[nexts[domain]], shares[domain]
                lead = taken[domain] - share * place + due_at * size * (1 - share)
                if lead < least_lead:
                    nearest, least_lead = domain, lead
                end = (taken[domain] + lag) / share + size
                if lead <= 0 and end < deadline:
                    due, deadline = domain, end
        domain = due if due >= 0 else nearest
        size, behind = amounts[nexts[domain]], shares[domain] * place - taken[domain]
        worst = max(worst, behind, size * (1 - shares[domain]) - behind)
        order[at], place = nexts[domain], place + size
        taken[domain] += size
        nexts[domain] += 1
    return worst
