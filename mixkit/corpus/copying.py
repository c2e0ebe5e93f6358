"""Copy many ranges of bytes in one call, to select or reorder documents."""

import numpy as np

from mixkit.corpus.batch import Bytes, Positions, Strings
from mixkit.jit import kernel


def copy_ranges(source: Bytes, starts: Positions, sizes: Positions, out: Bytes, places: Positions) -> None:
    """Copy `sizes[i]` bytes from `source[starts[i]]` to `out[places[i]]`."""
    starts, sizes, places = (np.ascontiguousarray(each, np.int64) for each in (starts, sizes, places))
    if not _copy(source, starts, sizes, places, out):
        raise IndexError("a range lies outside its array")


def gather(source: Bytes, starts: Positions, sizes: Positions) -> Strings:
    """Lay these ranges of `source` end to end."""
    offsets = np.append(0, sizes.cumsum(dtype=np.int64))
    data = np.empty(offsets[-1], np.uint8)
    copy_ranges(source, starts, sizes, data, offsets[:-1])
    return Strings(data, offsets)


def as_lines(source: Bytes, starts: Positions, sizes: Positions, out: Bytes | None = None) -> Strings:
    """Lay these ranges end to end, with a newline after each that is not empty. `out` has room for that."""
    offsets = np.append(0, (sizes + (sizes > 0)).cumsum(dtype=np.int64))
    data = np.empty(offsets[-1], np.uint8) if out is None else out
    copy_ranges(source, starts, sizes, data, offsets[:-1])
    data[offsets[1:][sizes > 0] - 1] = ord("\n")
    return Strings(data, offsets)


@kernel
def _copy(source: Bytes, starts: Positions, sizes: Positions, places: Positions, out: Bytes) -> bool:
    for i in range(len(sizes)):
        taken, given = source[starts[i] : starts[i] + sizes[i]], out[places[i] : places[i] + sizes[i]]
        if len(taken) != sizes[i] or len(given) != sizes[i]:
            return False
        for at in range(len(taken)):
            given[at] = taken[at]
    return True
