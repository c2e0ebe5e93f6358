"""Load the bytes that a run reads from an arm: whole files, one at a time, in a new order each epoch."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from mixkit import corpus
from mixkit.corpus import SourceFile
from mixkit.gate import VerifiedArm
from mixkit.search.proxies.interface import RunFailed
from mixkit.seeds import generator


def load(arm: VerifiedArm, run_bytes: int, seed: int) -> NDArray[np.uint8]:
    """Load the run's bytes, in the order in which it reads them."""
    return _text(list(_reads(arm, run_bytes, seed)))


def load_distinct(
    arm: VerifiedArm, run_bytes: int, seed: int
) -> tuple[NDArray[np.uint8], NDArray[np.uint32] | None]:
    """Load the run's bytes without repeats and, if there were any, how many times it reads each byte."""
    same: dict[tuple[int, int], list[tuple[SourceFile, int]]] = defaultdict(list)
    for file, size in _reads(arm, run_bytes, seed):
        same[file.stamp.device, file.stamp.inode].append((file, size))
    text = _text([reads[0] for reads in same.values()])  # only the run's last read can be partial
    if len(text) == run_bytes:
        return text, None
    counts, lengths = [], []
    for reads in same.values():
        counts += [len(reads), len(reads) - 1]
        lengths += [reads[-1][1], reads[0][1] - reads[-1][1]]
    return text, np.repeat(np.array(counts, np.uint32), lengths)


def _reads(arm: VerifiedArm, run_bytes: int, seed: int) -> Iterator[tuple[SourceFile, int]]:
    files = [file for files in arm.domains.values() for file in files if arm.text_bytes[file.path]]
    rng = generator(seed, "drain")  # the label fixes the order, and so the scores in stored reports
    while run_bytes:
        for index in rng.permutation(len(files)):
            size = min(run_bytes, arm.text_bytes[files[index].path])
            yield files[index], size
            if not (run_bytes := run_bytes - size):
                break


def _text(reads: list[tuple[SourceFile, int]]) -> NDArray[np.uint8]:
    text = np.empty(sum(size for _, size in reads), np.uint8)
    start = 0
    for file, size in reads:
        data = corpus.read_text(file, 0, size)
        if len(data) != size:
            raise RunFailed("changed since the gate read it.", "Build the arm again.", path=file.path)
        text[start : start + size] = np.frombuffer(data, np.uint8)
        start += size
    return text
