"""Order made-up document lengths as a build does, with no text, and measure them as the gate does."""

from functools import partial

import numpy as np

from mixkit.arms.layouts import PART_TOLERANCE, PREFIX_TOLERANCE
from mixkit.arms.stream import order
from mixkit.gate.row_index import RowIndex
from mixkit.gate.stream import Rows, Stream
from mixkit.gate.stream_shares import rank_shares

SHARES = {
    "equal": lambda count, rng: np.ones(count),
    "zipf": lambda count, rng: 1 / np.arange(1, count + 1),
    "halving": lambda count, rng: 0.5 ** np.arange(count) + 0.001,
    "one large": lambda count, rng: np.r_[rng.choice([1, 3, 10]) * count, np.ones(count - 1)],
    "few large": lambda count, rng: np.where(np.arange(count) < 3, count, 1),
    "random": lambda count, rng: rng.dirichlet(np.full(count, 0.5)) + 0.001,
}
LENGTHS = {
    "at the limit": lambda count, longest, rng: np.full(count, longest),
    "near the limit": lambda count, longest, rng: longest * rng.uniform(0.95, 1, count),
    "short or long": lambda count, longest, rng: longest * rng.choice([0.02, 1], count, p=[0.8, 0.2]),
    "uniform": lambda count, longest, rng: longest * rng.random(count),
    "heavy tail": lambda count, longest, rng: np.minimum(longest / 20 * (1 + rng.pareto(1, count)), longest),
}


def _amount_below(keys, sums, positions):
    return sums[keys.searchsorted(positions)]


def worst_gaps(layout, size, weights, kinds, rng):
    """Give the worst gap of any rank in a prefix and in a part, each as a multiple of its tolerance."""
    amounts = {f"{k:04}": int(size * weight / weights.sum()) for k, weight in enumerate(weights)}
    size, names = sum(amounts.values()), list(amounts)
    longest = order.longest_documents(layout, size, None, amounts, dict.fromkeys(names, 1))
    lengths, keys = [], []
    for name, amount in amounts.items():
        drawn = LENGTHS[rng.choice(kinds)](20 * amount // longest[name] + 60, longest[name], rng)
        lengths.append(np.diff(np.unique(np.r_[0, np.ceil(drawn).cumsum()].clip(0, amount))).astype(np.int64))
        keys.append(np.sort(rng.choice(1 << 32, len(lengths[-1]), replace=False)))
    below = [
        partial(_amount_below, own, np.r_[0, each.cumsum()]) for own, each in zip(keys, lengths, strict=True)
    ]
    edges, files = order.shard_edges(below, order.count_shards(layout, size)), {}
    for shard in range(edges.shape[1] - 1):
        held = [
            each[slice(*own.searchsorted(at[shard : shard + 2]))]
            for each, own, at in zip(lengths, keys, edges, strict=True)
        ]
        sizes, domains = np.concatenate(held), np.repeat(range(len(held)), list(map(len, held)))
        if len(sizes):
            groups = order.interleave(held, int(sizes.sum()), layout.ranks(1)[-1], shard)
            columns = (each[np.concatenate(groups)].astype(np.int32) for each in (domains, sizes, sizes))
            files[str(shard)] = Rows(names, *columns, list(map(len, groups)))
    stream = Stream(layout, False, list(files), [], {}, files, [], RowIndex())
    assert stream.totals(False) == amounts
    found = rank_shares(stream, {name: amount / size for name, amount in amounts.items()})
    return np.max([(it.prefix.gap / PREFIX_TOLERANCE, it.part.gap / PART_TOLERANCE) for it in found], axis=0)
