"""Measure how far a stream's shares are off, for each rank, in all that it has read and in each part."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixkit.arms.layouts import checked_fraction
from mixkit.gate.row_index import Numbers
from mixkit.gate.stream import Stream
from mixkit.jit import kernel

Floats = NDArray[np.float64]


class Worst(NamedTuple):
    """The largest gap between a domain's share and the one asked for."""

    gap: float
    domain: str
    place: float
    """The fraction of the rank's text that has been read by then."""


class RankShares(NamedTuple):
    rank: int
    ranks: int
    fraction: float
    """The size of a part, and of the shortest prefix that counts."""
    prefix: Worst
    part: Worst


def rank_shares(stream: Stream, asked: Mapping[str, float]) -> Iterator[RankShares]:
    """Measure each rank of each number of ranks that the trainer can deal this stream to."""
    names = list(dict.fromkeys([*stream.names, *asked]))
    shares, text_bytes = (
        np.array([asked.get(name, 0.0) for name in names]),
        sum(stream.totals(False).values()),
    )
    labels = [stream.labels(file) for file in stream.training]
    for ranks in stream.layout.ranks(len(labels)):
        fraction = checked_fraction(text_bytes, ranks)
        for rank in range(ranks if fraction <= 1 else 0):
            blocks = labels[rank::ranks]
            if stream.layout.dealt == "row groups":
                ends = (np.cumsum(stream.rows[file].groups)[:-1] for file in stream.training)
                groups = (
                    zip(*(np.split(each, at) for each in both), strict=True)
                    for both, at in zip(labels, ends, strict=True)
                )
                blocks = [block for each in groups for block in list(each)[rank::ranks]]
            domains, amounts = (
                np.concatenate([block[k] for block in blocks] or [labels[0][k][:0]]) for k in (0, 1)
            )
            total, worst = int(amounts.sum(dtype=np.int64)), np.zeros((2, 3))
            if total:
                _worst_gaps(domains, amounts, shares, fraction * total, np.zeros((2, len(names))), worst)
            else:  # this rank gets nothing
                worst[:, :2] = shares.max(), shares.argmax()
            found = (
                Worst(gap, names[int(domain)], place / max(total, 1)) for gap, domain, place in worst.tolist()
            )
            yield RankShares(rank, ranks, fraction, *found)


@kernel
def _worst_gaps(
    domains: Numbers, amounts: Numbers, shares: Floats, part: float, read: Floats, worst: Floats
) -> None:
    """Put the gap, domain and place of the worst prefix in `worst[0]`, and of the worst part in `worst[1]`.

    `read` holds each domain's amount so far, and at the end of the last part. Between two documents of a
    domain its share only falls, so it is furthest off at the start or the end of one, or of the prefixes.
    """
    place, mark = 0.0, part
    for row in range(len(domains)):
        own, end = domains[row], place + amounts[row]
        while mark <= end + 1e-3:
            for domain in range(len(shares)):
                so_far = read[0, domain] + (mark - place if domain == own else 0)
                for kind, share in enumerate((so_far / mark, (so_far - read[1, domain]) / part)):
                    if abs(share - shares[domain]) > worst[kind, 0]:
                        worst[kind, 0], worst[kind, 1], worst[kind, 2] = (
                            abs(share - shares[domain]),
                            domain,
                            mark,
                        )
                read[1, domain] = so_far
            mark += part
        for at, so_far in ((place, read[0, own]), (end, read[0, own] + amounts[row])):
            if at >= part and abs(so_far / at - shares[own]) > worst[0, 0]:
                worst[0, 0], worst[0, 1], worst[0, 2] = abs(so_far / at - shares[own]), own, at
        read[0, own] += amounts[row]
        place = end
