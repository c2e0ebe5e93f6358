"""Draw sample points evenly from a domain's text bytes, and keep hashes of the text at each."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mixkit.corpus import FileSize, Partition, SourceFile, Span, read
from mixkit.corpus.batch import Positions, joined
from mixkit.corpus.reader import split_on_disk
from mixkit.leaks.match.bloom import Hashes
from mixkit.overlap.shingles import distinct, shingles_of
from mixkit.seeds import generator

SKETCH = 256
_PASSAGE = 24
_LEAST_SHINGLES = 4
_JITTER = generator(0, "overlap").random(4093)


class DomainPartition(NamedTuple):
    """A file or a partition of one domain."""

    domain: int
    file: SourceFile
    on_disk: Span | None
    number: int
    """Rises through the domain. The partitions of a plain file, which is one document, have the same."""
    start: float
    """About how much of the domain's text lies before it."""
    step: float
    """The text bytes for each sample point of the domain."""

    @property
    def disk_bytes(self) -> int:
        return self.on_disk.size if self.on_disk else self.file.disk_bytes


class SampledDocument(NamedTuple):
    """A document in which sample points lie. Of a large plain file, it is one batch."""

    place: tuple[int, int]
    """Its partition's number and its text offset there."""
    sketch: Hashes
    """Its lowest hashes, a random sample of its shingles. A very short one has one hash for all of it."""
    passages: list[Hashes]
    """For each point, the hashes of the 400 or so symbols around it."""


def domain_partitions(
    domain: int, files: Sequence[SourceFile], sizes: Sequence[FileSize], points: int
) -> Iterator[DomainPartition]:
    """List what there is to read of a domain that is to get about so many sample points."""
    step, start, number = max(sum(size.text_bytes for size in sizes) / points, 1), 0.0, 0
    for file, size in zip(files, sizes, strict=True):
        spans = split_on_disk(file)
        for span in spans:
            yield DomainPartition(domain, file, span, number, start, step)
            start += size.text_bytes * (span.size / file.stamp.size if span else 1)
            number += not file.plain
        number += file.plain


def sample_partition(partition: DomainPartition) -> list[SampledDocument]:
    """Read the documents at a partition's sample points. Each `step` of the text has one, at random."""
    if partition.file.verbatim and not len(_points(partition, 0, partition.disk_bytes)):
        return []
    found = []
    for batch in read(partition.file, (), Partition(partition.on_disk)):
        if not len(points := _points(partition, batch.start, batch.stop) - batch.start):
            continue
        rows, owners = np.unique(batch.offsets.searchsorted(points, "right") - 1, return_inverse=True)
        starts, stops = batch.offsets[rows], batch.offsets[rows + 1]
        hashes, bounds = shingles_of(
            *joined([batch.data[a:b].tobytes() for a, b in zip(starts, stops, strict=True)])
        )
        for number, (start, stop) in enumerate(zip(starts.tolist(), stops.tolist(), strict=True)):
            own = hashes[bounds[number] : bounds[number + 1] - 1]
            if len(sketch := distinct(own)) < _LEAST_SHINGLES:
                own = sketch = hashes[bounds[number + 1] - 1 :][:1]
            middles = (points[owners == number] - start) * len(own) // (stop - start)
            firsts = (middles - _PASSAGE // 2).clip(0, max(len(own) - _PASSAGE, 0))
            passages = [own[first : first + _PASSAGE].copy() for first in firsts.tolist()]
            place = partition.number, 0 if partition.file.plain else batch.start + start
            found.append(SampledDocument(place, sketch[:SKETCH].copy(), passages))
    return found


def _points(partition: DomainPartition, start: int, stop: int) -> Positions:
    """List the sample points between two text offsets of a partition."""
    steps = np.arange(
        int((partition.start + start) / partition.step), int((partition.start + stop) / partition.step) + 1
    )
    points = np.floor((steps + _JITTER[steps % len(_JITTER)]) * partition.step - partition.start).astype(
        np.int64
    )
    within: Positions = points[(points >= start) & (points < stop)]
    return within
