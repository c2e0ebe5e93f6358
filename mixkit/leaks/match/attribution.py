"""Which item a stretch of text is a copy of, where items of one file differ only in a name or a number."""

import numpy as np
from numpy.typing import NDArray

from mixkit.corpus.batch import Bytes, Positions

Mask = NDArray[np.bool_]

_DIGITS = np.arange(ord("0"), ord("9") + 1)
_OVERHANG = 8
"""An edited copy may run this many symbols into the text around it by chance."""


def cuts_a_number(data: Bytes, edges: Positions) -> Mask:
    """Whether each byte offset lies between two digits: "room 17" is no copy of "room 1"."""
    before, after = (np.isin(np.take(data, at, mode="clip"), _DIGITS) for at in (edges - 1, edges))
    return before & after & (edges > 0) & (edges < len(data))


def outdone(files: Positions, starts: Positions, stops: Positions, unchanged: Mask) -> Mask:
    """The edited copies that lie within an unchanged copy of an item from the same eval file."""
    if not unchanged.any():
        return np.zeros_like(unchanged)
    apart = files * (stops.max() + 2 * _OVERHANG + 1)
    starts, stops = starts + apart, stops + apart
    order = np.flatnonzero(unchanged)[np.argsort(starts[unchanged])]
    reach = np.append(-_OVERHANG, np.maximum.accumulate(stops[order]))
    covered: Mask = reach[np.searchsorted(starts[order], starts + _OVERHANG, "right")] >= stops - _OVERHANG
    return covered & ~unchanged
