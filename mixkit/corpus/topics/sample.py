"""Draw the documents on which topics are fitted, fairly from the whole of a domain.

A document counts for the square root of its size. By documents alone a few long books would get no topic,
though they are much of the text, and by bytes alone they would get most.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixkit.corpus.batch import Span
from mixkit.corpus.duplicates.hashes import hash_documents
from mixkit.corpus.files import SourceFile
from mixkit.corpus.reader import Partition, read, split_on_disk
from mixkit.corpus.topics.terms import READ_BYTES
from mixkit.runtime import Runtime
from mixkit.seeds import generator

SAMPLED_DOCUMENTS = 16_000
_READ_ON_DISK, _LEAST_PARTITIONS = 2_000_000_000, 128
_SPARE = 2  # the size on disk tells only roughly how many documents are due from a file


class Sample(NamedTuple):
    """The starts of distinct documents, and how much of the domain each stands for."""

    texts: list[bytes]
    weights: NDArray[np.float64]


class _ChosenPartition(NamedTuple):
    """A file or a partition, the documents wanted of it, and the chance that it had to be read."""

    file: SourceFile
    on_disk: Span | None
    documents: int
    chance: float


class _Drawn(NamedTuple):
    """A document. Those of the highest priority are kept."""

    priority: float
    weight: float
    hash: int
    text: bytes


def sample_documents(files: Sequence[SourceFile], seed: int, runtime: Runtime) -> Sample:
    """Draw up to `SAMPLED_DOCUMENTS`. Of a large domain, only some files and partitions are read."""
    runtime.workers.require_visible([file.path for file in files])
    found = runtime.map(
        _draw,
        list(_choose_partitions(files, seed)),
        seed,
        label="Sampling for topics",
        cost=lambda partition: partition.on_disk.size if partition.on_disk else partition.file.stamp.size,
    )
    distinct = sorted({each.hash: each for each in chain(*found)}.values())
    drawn = _highest(distinct, SAMPLED_DOCUMENTS)
    return Sample([each.text for each in drawn], np.array([each.weight for each in drawn]))


def _choose_partitions(files: Sequence[SourceFile], seed: int) -> Iterator[_ChosenPartition]:
    """Choose what to read, with chances that follow the size on disk."""
    partitions = [(file, span) for file in files for span in ([None] if file.plain else split_on_disk(file))]
    sizes = np.array(
        [
            (span.size if span else file.stamp.size) * (file.rows.share if file.rows else 1)
            for file, span in partitions
        ]
    ).clip(1)
    plain = np.array([file.plain for file, _ in partitions], bool)
    due = SAMPLED_DOCUMENTS * sizes / max(sizes.sum(), 1)
    chances = (
        due
        * np.maximum(_READ_ON_DISK / sizes, _LEAST_PARTITIONS).clip(max=SAMPLED_DOCUMENTS)
        / SAMPLED_DOCUMENTS
    )
    if plain.any():  # only the start of such a file is read
        roots = np.sqrt(sizes[plain])
        chances[plain] = due[plain].sum() * roots / roots.sum()
    chances = np.ones(len(partitions)) if len(partitions) <= _LEAST_PARTITIONS else chances.clip(max=1)
    for index in np.flatnonzero(generator(seed, "topics").random(len(partitions)) < chances).tolist():
        yield _ChosenPartition(
            *partitions[index], int(np.ceil(_SPARE * due[index] / chances[index])), float(chances[index])
        )


def _draw(partition: _ChosenPartition, seed: int) -> list[_Drawn]:
    """Draw from a partition by priority sampling (Duffield et al.), with hashes as the random numbers."""
    file, kept, least = partition.file, list[_Drawn](), 0.0
    salt = np.uint64(2 * int(generator(seed, "topics", "documents").integers(1 << 63, dtype=np.uint64)) + 1)
    for batch in islice(read(file, (), Partition(partition.on_disk)), 1 if file.plain else None):
        starts, sizes = batch.offsets, np.diff(batch.offsets)
        hashes = hash_documents(batch.data, starts)
        weights = np.sqrt(sizes.clip(file.stamp.size * file.plain))
        priorities = weights * 2.0**64 / (hashes * salt)
        for row in np.flatnonzero(priorities > least).tolist():
            text = batch.data[starts[row] : starts[row + 1]][:READ_BYTES].tobytes()
            kept.append(_Drawn(priorities[row], weights[row], int(hashes[row]), text))
        if len(kept) > 2 * partition.documents + 1:
            kept = sorted(set(kept))[-partition.documents - 1 :]
            least = kept[0].priority if len(kept) > partition.documents else 0
    return [
        each._replace(priority=each.priority / partition.chance, weight=each.weight / partition.chance)
        for each in _highest(sorted(set(kept)), partition.documents)
    ]


def _highest(drawn: list[_Drawn], count: int) -> list[_Drawn]:
    """Keep the last `count` of sorted documents, with weights that also stand for the others."""
    threshold = drawn[-count - 1].priority if len(drawn) > count else 0
    return [each._replace(weight=max(each.weight, threshold)) for each in drawn[-count:]]
