"""Train each domain's expert, and score the tasks with it. Only the scores are kept, in the cache."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import xxhash

from mixkit.anchors.placement import DomainText, size_texts
from mixkit.benchmarks.scored_text import ScoredText
from mixkit.corpus import Listing, Matcher
from mixkit.errors import Message, MixkitError, Setting
from mixkit.experts.estimate import Estimate
from mixkit.experts.sampling import HALF_BYTES, DomainSample, as_task, cut_out_matches
from mixkit.experts.segments import ORDER, TaskSegments
from mixkit.leaks import EvalIndex
from mixkit.leaks.held_out import HeldOutMatcher
from mixkit.ngram import model as counter
from mixkit.runtime import Memo, Runtime
from mixkit.seeds import fingerprint
from mixkit.units import format_size, listed

MOST_DOMAINS = MOST_TASKS = 4096
_ITEM_MARGIN = 1024  # around a copy of an eval item, so that an answer too short to be found goes with it
_MOST_TOGETHER = 16  # each holds its whole sample while it waits for the others
_LITTLE_TEXT = 0.1


@dataclass(frozen=True)
class _ExpertScores:
    """What one expert gave the tasks."""

    bits: bytes
    """Each segment's bits per byte, in half precision."""
    draw_noise: list[float]
    trained_bytes: int


def estimate_losses(
    listings: Mapping[str, Listing],
    texts: Mapping[str, ScoredText | str],
    index: EvalIndex | None,
    held_out: Sequence[bytes],
    seed: int,
    runtime: Runtime,
) -> Estimate:
    """Estimate the loss on each task: a text, or the name of a domain whose sample gives up some for it.

    The experts see nothing that copies a task, an item of the eval sets' `index`, or the `held_out` texts.
    """
    if len(listings) > MOST_DOMAINS or len(texts) > MOST_TASKS:
        cause = f"{len(listings):,} domains and {len(texts):,} tasks are too many to estimate."
        raise MixkitError(cause, f"The limit is {MOST_DOMAINS:,} of each: join some.")
    domains, _ = size_texts(listings, runtime)
    runtime.workers.require_visible([each.files[0][0].path for each in domains.values()])
    own = {text for text in texts.values() if isinstance(text, str)}
    samples = {name: DomainSample.of(domain, seed, name in own) for name, domain in domains.items()}
    segments = TaskSegments.of(_task_texts(texts, samples, runtime))
    matchers: list[tuple[Matcher, int]] = [(index, _ITEM_MARGIN)] if index else []
    matchers.append((HeldOutMatcher([segments.text, *held_out]), 0))
    inputs = fingerprint(
        xxhash.xxh3_128_hexdigest(segments.scored.data), segments.segments.items, segments.bounds
    )
    scores = runtime.map(
        _score,
        list(samples.values()),
        segments,
        matchers,
        label="Fitting an n-gram model to each domain",
        memo=Memo(f"experts {inputs} {[matcher.key for matcher, _ in matchers]}", _ExpertScores),
        key=lambda each: each.key,
        group=_sharing_reads(samples.values(), runtime),
    )
    _note_samples(domains, samples, scores, runtime)
    bits = np.stack([np.frombuffer(each.bits, np.float16) for each in scores])
    noise = np.array([each.draw_noise for each in scores])
    return Estimate.of(tuple(domains), tuple(texts), segments, bits, noise)


def _sharing_reads(domains: Iterable[DomainSample], runtime: Runtime) -> Callable[[DomainSample], int | None]:
    """Deal the domains that divide files into groups that decode them once: one for each worker, or more."""
    divided = [each for each in domains if any(group.source[0].group for group in each.groups)]
    size = min(math.ceil(len(divided) / runtime.workers.slots), _MOST_TOGETHER)
    groups = {id(each): place // size for place, each in enumerate(divided)}
    return lambda each: groups.get(id(each))


def _task_texts(
    texts: Mapping[str, ScoredText | str], samples: Mapping[str, DomainSample], runtime: Runtime
) -> list[ScoredText]:
    names = [name for name, each in samples.items() if each.holds_out]
    snippets = runtime.map(
        DomainSample.held_out,
        [samples[name] for name in names],
        label="Sampling held-out text",
        memo=Memo("experts' held-out text", list[bytes]),
        key=lambda each: each.key,
        group=_sharing_reads(map(samples.__getitem__, names), runtime),
    )
    own = dict(zip(names, map(as_task, snippets), strict=True))
    found = {task: own[text] if isinstance(text, str) else text for task, text in texts.items()}
    if empty := [task for task, text in found.items() if not text.mask.any()]:
        remedy = Message("Give ", Setting("tasks", {"NAME": "PATH"}), ", or more text.")
        raise MixkitError(f"{listed(empty)}: there is too little text to score.", remedy)
    return list(found.values())


def _score(
    sample: DomainSample, segments: TaskSegments, matchers: Sequence[tuple[Matcher, int]]
) -> _ExpertScores:
    halves = [cut_out_matches(half, matchers) for half in sample.halves()]
    first, second = (
        segments.bits_per_byte(counter.train(half, ORDER).bits(segments.text)) for half in halves
    )
    bits = ((first + second) / 2).astype(np.float16)
    return _ExpertScores(
        bits.tobytes(), segments.task_means((first - second) / 2).tolist(), sum(map(len, halves))
    )


def _note_samples(
    domains: Mapping[str, DomainText],
    samples: Mapping[str, DomainSample],
    scores: Sequence[_ExpertScores],
    runtime: Runtime,
) -> None:
    sizes = {name: each.trained_bytes for name, each in zip(domains, scores, strict=True)}
    little = _LITTLE_TEXT * min(max(sizes.values()), 2 * HALF_BYTES)
    if small := [f"{name} ({format_size(size)})" for name, size in sizes.items() if size < little]:
        runtime.reporter.note(
            f"Without eval and held-out text, little is left to train on in {listed(small)}. "
            "The estimate undervalues such a domain."
        )
    if partly := [f"{name} ({each.reached:.1%})" for name, each in samples.items() if each.reached < 0.5]:
        runtime.reporter.note(
            f"Large compressed files are sampled from their first part only: {listed(partly)}. "
            "If their rows are sorted by kind, shuffle them or store them as Parquet."
        )
