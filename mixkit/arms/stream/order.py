"""Put a stream's documents in order, so that every part of it has the shares.

A document with the random key `u`, from 0 to 1, and `n` copies has them at the positions `(k + u) / n` of its
domain, which is as far apart as they can be. Each shard takes an equal amount of each domain's positions,
and merges the domains so that all advance at the same rate. A domain is then never off by more than about
one document, which is why a document's length is bounded.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from mixkit.arms.layouts import MOST_RANKS, PREFIX_TOLERANCE, Layout, checked_fraction
from mixkit.arms.stream.spill import KEY_BITS, Spill
from mixkit.corpus.batch import Positions
from mixkit.jit import kernel

_END = 1 << KEY_BITS
"""Positions are whole numbers below this."""
_BINS = 1 << 14
_LARGEST_SHARD, _LONGEST_DOCUMENT = 512_000_000, 16_000_000
_ROW_GROUP_BYTES = 1_000_000
_STAGGER, _GOLDEN = 0.8, 0.6180339887
_MARGIN = 1.25  # a size in tokens gives the text bytes only roughly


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
    run_bytes: int,
    amount: int,
    usual: Mapping[str, float],
    unit_bytes: Mapping[str, float],
) -> dict[str, int]:
    """Bound the text bytes in a document of each domain, so that the shares hold all along the stream.

    `usual` is each domain's mean document in bytes, and `unit_bytes` its bytes in one unit of `amount`.
    """
    shards = count_shards(layout, text_bytes)

    def allowed_error(ranks: int) -> float:
        """The errors of the sequences that one rank reads add like a random walk."""
        part = min(checked_fraction(text_bytes * scale, ranks) for scale in (1, _MARGIN))
        part = min(part, run_bytes / text_bytes) if run_bytes < text_bytes else part
        joins = part * shards / (ranks if layout.dealt == "shards" else 1)
        sequences = max(joins, 1) * (MOST_RANKS / ranks if layout.dealt == "row groups" else 1)
        return PREFIX_TOLERANCE * part * amount / ranks / math.sqrt(sequences)

    allowed = min(map(allowed_error, layout.ranks(shards)))
    # A domain with documents of length m is off by under m. Most bytes lie in documents well above the mean.
    # Hold the total variation's mean, plus the most that it strays from that, to what is allowed.
    typical, longest = np.array([4 * usual[name] / unit_bytes[name] for name in usual]), 1.4 * allowed
    while (lengths := np.minimum(typical, longest)).sum() / 5.7 + np.hypot.reduce(lengths) / 2 > allowed:
        longest *= 0.9
    # Some documents have far more tokens a byte than their domain.
    return {
        name: int(np.clip(longest * max(1, unit_bytes[name] / 2), 256, _LONGEST_DOCUMENT)) for name in usual
    }


def shard_edges(spills: Sequence[Spill], shards: int, in_tokens: bool) -> Positions:
    """Find the positions that divide a domain into equal amounts, one for each shard."""
    grid = np.arange(_BINS + 1) * (_END // _BINS)
    below = np.zeros(len(grid), np.int64)
    for spill in spills:
        amounts = spill.amounts(in_tokens)
        for times, rows, keys in spill.by_copies():
            sums = np.r_[0, amounts[rows].cumsum()]
            cycles, row = np.divmod(_copies_below(keys, times, grid), len(rows))
            below += cycles * sums[-1] + sums[row]
    edges = np.interp(np.linspace(0, below[-1], shards + 1), below, grid).astype(np.int64)
    edges[0], edges[-1] = 0, _END
    return edges


def copies_between(spill: Spill, start: int, stop: int) -> Iterator[tuple[Positions, Positions, Positions]]:
    """Yield the copies at these positions: their rows in the spill, which copy each is, and its position."""
    for times, rows, keys in spill.by_copies():
        repeat, row = np.divmod(np.arange(*_copies_below(keys, times, np.array([start, stop]))), len(rows))
        if len(row):
            yield rows[row], repeat, ((repeat << KEY_BITS) + keys[row]) // times


def interleave(amounts: Sequence[Positions], text_bytes: int, ranks: int, shard: int) -> list[Positions]:
    """Merge a shard's domains into row groups, each a list of indices into `amounts` laid end to end.

    Each of `ranks` gets a balanced stream of its own when the groups are dealt out in turn.
    """
    dealt = [np.empty(len(each), np.int64) for each in amounts]
    for domain, (each, owners) in enumerate(zip(amounts, dealt, strict=True)):
        _deal(each, np.zeros(ranks, np.int64), owners)
        owners[:] = (owners + shard + domain) % ranks  # so that a rare domain does not always go to one rank
    firsts, streams = np.cumsum([0, *map(len, amounts)]), []
    for rank in range(ranks):
        rows = [np.flatnonzero(owners == rank) for owners in dealt]
        sizes = [each[own] for each, own in zip(amounts, rows, strict=True)]
        places = np.concatenate(
            [_places(each, domain * _GOLDEN + rank / ranks) for domain, each in enumerate(sizes)]
        )
        indices = np.concatenate([first + own for first, own in zip(firsts, rows, strict=False)])
        streams.append(indices[np.argsort(places, kind="stable")])
    if ranks > 1 and not all(map(len, streams)):
        return interleave(amounts, text_bytes, 1, shard)
    groups = 64 * max(round(text_bytes / _ROW_GROUP_BYTES / 64), 1) // ranks
    groups = min(groups, *map(len, streams))
    return list(chain(*zip(*(np.array_split(stream, groups) for stream in streams), strict=True)))


def _places(amounts: Positions, phase: float) -> NDArray[np.float64]:
    """Place each of a domain's documents, from 0 to 1, by a point in it that `phase` chooses.

    By their middles, domains with equal shares and documents cut to one length would all fall due at once.
    """
    point = 0.5 + _STAGGER * ((phase + 0.5) % 1 - 0.5)
    return np.asarray((amounts.cumsum() - point * amounts) / max(amounts.sum(), 1))


def _copies_below(keys: Positions, times: int, positions: Positions) -> Positions:
    """Count the copies that lie below each position, of documents with these sorted keys."""
    cycles, within = np.divmod(positions * times, _END)
    below: Positions = cycles * len(keys) + keys.searchsorted(within)
    return below


@kernel
def _deal(amounts: Positions, loads: Positions, owners: NDArray[np.int64]) -> None:
    """Give each document to the rank that has the least so far."""
    for row in range(len(amounts)):
        least = 0
        for rank in range(len(loads)):
            least = rank if loads[rank] < loads[least] else least
        owners[row] = least
        loads[least] += amounts[row]
