"""The slice of each domain that no arm holds. It depends on the domain's own files and `held_out` alone."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from mixkit.arms.select.chunks import Chunking, Level, draw_chunks
from mixkit.arms.select.slices import FileSlice, by_file, shuffled, total
from mixkit.config import HeldOutSettings
from mixkit.runtime import Runtime
from mixkit.seeds import generator

_LEAST_FILES = 8
_BLOCKS = 48
_MANY_FILES = 10
_LEAST_FOR_WORDS = 256


def draw_held_out(parts: Sequence[FileSlice], settings: HeldOutSettings, runtime: Runtime) -> list[FileSlice]:
    """Whole files where one of a typical size can be spared, so that arms copy nothing; else blocks.

    Identical files give up the same text, and each counts against the share. One of them is returned.
    """
    budget = int(settings.share * total(parts))
    if not budget:
        return []
    copies = Counter(part.scan.digest for part in parts)
    distinct = list({part.scan.digest: part for part in shuffled(parts, settings.seed, "held-out")}.values())
    typical = _median_by_bytes(parts)
    if 2 * typical > budget:  # a few files must stand for the domain, so odd small ones come last
        distinct.sort(key=lambda part: 2 * part.size < typical)
    if any(typical <= 2 * of.size and of.size * copies[of.scan.digest] <= budget for of in distinct):
        return _take(distinct, copies, settings.max_size, budget, _LEAST_FILES)

    wanted = min(settings.max_size, budget)
    sizable = sum(2 * part.size >= typical for part in distinct)
    if sizable >= _MANY_FILES:  # an arm copies what is left of each donor, and could link all the others
        donors, wanted = 1, min(wanted, math.ceil(0.75 * distinct[0].size))
    else:
        donors = math.ceil(sizable / 3)
    block = max(wanted // _BLOCKS, 1)
    grain = Chunking(block, whole=block, donors=donors, reach=wanted / 4)
    levels = [Level.WHOLE]
    if wanted >= _LEAST_FOR_WORDS and all(part.file.plain or part.scan.documents == 1 for part in parts):
        levels.append(Level.WORDS)
    for level in levels:
        blocks = draw_chunks(distinct, wanted, grain, level, generator(settings.seed, "held-out"), runtime)
        if taken := _take(blocks, copies, wanted, budget, 1):
            return by_file(taken)
    return []


def _median_by_bytes(parts: Sequence[FileSlice]) -> int:
    """Half of the text lies in files up to this size."""
    sizes = np.sort([part.size for part in parts])
    return int(sizes[sizes.cumsum().searchsorted(sizes.sum() / 2)])


def _take(
    drawn: Sequence[FileSlice], copies: Counter[str], wanted: int, budget: int, least: int
) -> list[FileSlice]:
    taken: list[FileSlice] = []
    for part in drawn:
        if wanted <= 0 and len(taken) >= least:
            break
        if (cost := part.size * copies[part.scan.digest]) <= budget:
            taken.append(part)
            wanted, budget = wanted - part.size, budget - cost
    return taken
