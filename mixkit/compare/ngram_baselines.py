"""Measure the three baselines that a trained model should beat on a domain's held-out text."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from mixkit.anchors import AnchorProtocol
from mixkit.anchors.results import UNIFORM_BPB
from mixkit.anchors.windows import fit, score
from mixkit.arms.select.chunks import Boundary, Chunking, draw_chunks
from mixkit.arms.select.pool import DataPool
from mixkit.arms.select.slices import FileSlice, by_file, count_holding
from mixkit.runtime import Runtime
from mixkit.seeds import generator

BaselineName = Literal["none", "uniform", "unigram", "counter"]

_CHUNKS, _CHUNKED_FILES = 64, 16


@dataclass(frozen=True)
class NgramBaselines:
    """Three baselines, in bits per byte."""

    uniform: float
    unigram: float
    counter: float

    def highest_beaten(self, bpb: float) -> BaselineName:
        if bpb < self.counter:
            return "counter"
        return "unigram" if bpb < self.unigram else "uniform" if bpb < self.uniform else "none"


def held_out_baselines(
    pool: DataPool, texts: Mapping[str, bytes], protocol: AnchorProtocol, runtime: Runtime
) -> dict[str, NgramBaselines]:
    """Score each text with a counter that has counted as much of the domain's other text as an anchor's."""
    size = protocol.window * 3 // 4
    chunk = max(size // _CHUNKS, 1)
    chunking = Chunking(chunk, uncut=chunk, files=_CHUNKED_FILES, max_shift=chunk)
    jobs = []
    for name, text in texts.items():
        rng = generator(pool.project.seed, "ladder", name)
        drawn = draw_chunks(pool.domains[name].slices, size, chunking, Boundary.WORD, rng, runtime)
        jobs.append((by_file(drawn[: count_holding(drawn, size)]), text))
    return dict(zip(texts, runtime.map(_baselines, jobs, protocol, label="Measuring baselines"), strict=True))


def _baselines(job: tuple[list[FileSlice], bytes], protocol: AnchorProtocol) -> NgramBaselines:
    counted, text = job
    scores = score(fit(b"".join(each.read() for each in counted), protocol), text, protocol)
    return NgramBaselines(UNIFORM_BPB, scores.unigram_bpb, scores.bpb)
