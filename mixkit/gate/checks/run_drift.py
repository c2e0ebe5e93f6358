"""Catch an arm whose shares hold as a whole, but not for the part of it that a run reads."""

import numpy as np

from mixkit import arms
from mixkit.gate.check import Assertions, Need, check
from mixkit.gate.evidence import Evidence
from mixkit.gate.stream import Stream
from mixkit.gate.tree import TOP
from mixkit.units import format_size


@check("run-drift", Need.ALL_TEXT)
def run_drift(evidence: Evidence) -> Assertions:
    """A run of `--run-bytes` gets the shares within 0.02, on average over shuffles."""
    for size in evidence.run_sizes:
        if evidence.stream and not evidence.stream.labelled:
            return
        drift = (
            _in_order(evidence.stream, evidence.asked_by_domain, size)
            if evidence.stream
            else arms.run_drift(evidence.sizes, evidence.asked, size)
        )
        message = (
            f"A run of {format_size(size)} takes {drift.mean:.1%} of its bytes from the wrong domain on "
            f"average ({drift.worst:.1%} at worst), and misses {drift.missed_domains:.1f} of "
            f"{len(evidence.asked)} domains. The limit is {arms.MAX_DRIFT:.0%}."
        )
        fix = "Build the arm for a run of that size, which cuts its files small enough."
        yield run_drift.finding(TOP, message, fix) if drift.mean > arms.MAX_DRIFT else None


def _in_order(stream: Stream, asked: dict[str, float], run_bytes: int) -> arms.Drift:
    """Count what a run gets that reads a stream from its start, and again from there if it ends."""
    epochs, left = divmod(run_bytes, sum(stream.totals(False).values()))
    read = epochs * np.array(list(stream.totals(stream.in_tokens).values()), float)
    for file in stream.training:
        (domains, amounts), sizes = stream.labels(file), stream.rows[file].text_bytes
        taken = np.clip((left - sizes.cumsum(dtype=np.int64)) / sizes + 1, 0, 1)
        read, left = (
            read + np.bincount(domains, amounts * taken, len(read)),
            left - int(sizes.sum(dtype=np.int64)),
        )
    got = dict(zip(stream.names, read.tolist(), strict=True))
    off = arms.total_variation(got, asked)
    return arms.Drift(off, off, sum(not got.get(name) for name in asked))
