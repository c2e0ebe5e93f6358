"""Draw the held-out text of a domain. It depends on the domain's own files and the settings alone.

From about 20 files up, that is whole files. With 10 to 20 it is about 48 chunks of one file, and with fewer,
of a third of the files. An arm must copy the rest of a file that gave up chunks, which is why so few do. Such
text stands for its domain only if the shards are alike.
"""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from mixkit.arms.select.chunks import Boundary, Chunking, draw_chunks
from mixkit.arms.select.slices import FileSlice, by_file, shuffled, total
from mixkit.config import HeldOutSettings
from mixkit.runtime import Runtime
from mixkit.seeds import generator

_LEAST_FILES = 8
_CHUNKS = 48
_MANY_FILES = 10
_LEAST_FOR_WORDS = 256


def draw_held_out(
    files: Sequence[FileSlice], settings: HeldOutSettings, runtime: Runtime, budget: int | None = None
) -> list[FileSlice]:
    """Draw whole files where one of a typical size can be spared, so that arms copy nothing; else chunks.

    Identical files give up the same text, and each counts against the share. One of them is returned.
    `budget` stands in for that share of the files' text, where they are only a part of the domain.
    """
    budget = int(settings.share * total(files)) if budget is None else budget
    if not budget:
        return []
    copies = Counter(each.scan.digest for each in files)
    distinct = list({each.scan.digest: each for each in shuffled(files, settings.seed, "held-out")}.values())
    typical = _median_by_bytes(files)
    if 2 * typical > budget:  # a few files must stand for the domain, so odd small ones come last
        distinct.sort(key=lambda each: 2 * each.size < typical)
    if any(typical <= 2 * each.size and each.size * copies[each.scan.digest] <= budget for each in distinct):
        return _take(distinct, copies, settings.max_size, budget, _LEAST_FILES)

    wanted = min(settings.max_size, budget)
    sizable = sum(2 * each.size >= typical for each in distinct)
    if sizable >= _MANY_FILES:  # an arm copies what is left of a chunked file, and could link all the others
        chunked, wanted = 1, min(wanted, math.ceil(0.75 * distinct[0].size))
    else:
        chunked = math.ceil(sizable / 3)
    size = max(wanted // _CHUNKS, 1)
    chunking = Chunking(size, uncut=size, files=chunked, max_shift=wanted / 4)
    boundaries = [Boundary.DOCUMENT]
    if wanted >= _LEAST_FOR_WORDS and all(each.file.plain or each.scan.documents == 1 for each in files):
        boundaries.append(Boundary.WORD)
    for boundary in boundaries:
        chunks = draw_chunks(
            distinct, wanted, chunking, boundary, generator(settings.seed, "held-out"), runtime
        )
        if taken := _take(chunks, copies, wanted, budget, 1):
            return by_file(taken)
    return []


def _median_by_bytes(files: Sequence[FileSlice]) -> int:
    """The size up to which files hold half of the text."""
    sizes = np.sort([each.size for each in files])
    return int(sizes[sizes.cumsum().searchsorted(sizes.sum() / 2)])


def _take(
    drawn: Sequence[FileSlice], copies: Counter[str], wanted: int, budget: int, least: int
) -> list[FileSlice]:
    """Take slices within `budget`, until there are `wanted` bytes and `least` slices."""
    taken: list[FileSlice] = []
    for each in drawn:
        if wanted <= 0 and len(taken) >= least:
            break
        if (cost := each.size * copies[each.scan.digest]) <= budget:
            taken.append(each)
            wanted, budget = wanted - each.size, budget - cost
    return taken
