"""Gather runs that a search can learn from before its first: the counter's, and the user's earlier ones."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from mixkit.config import Project, Task, Trainer
from mixkit.errors import MixkitError
from mixkit.gate import VerifiedArm
from mixkit.runtime import Memo, Runtime
from mixkit.search.arm_builder import ArmBuilder
from mixkit.search.proxies import Proxy, ScoredText, make_proxy
from mixkit.search.report import Setup
from mixkit.search.setup import texts_digest
from mixkit.search.surrogates import Runs
from mixkit.search.tasks import held_out_texts, scored_texts
from mixkit.seeds import fingerprint, generator
from mixkit.space import Array, Space

_LARGEST_RUN = 2_000_000  # enough for the counter to rank mixes, in a few hundredths of a second
_LOSSES = Memo("counter prior", list[dict[str, float]])


def earlier_runs(project: Project, domains: Sequence[str], runtime: Runtime) -> Runs | None:
    """Read the user's earlier runs, with their shares in the order of `domains`."""
    if not (paths := project.search.earlier_runs):
        return None
    if len(paths) > 2:
        remedy = "Give a report, or a table of ratios and one of metrics."
        raise MixkitError(f"{len(paths)} files are too many.", remedy, setting="earlier_runs")
    from mixkit.search.tables.reader import read_runs  # loads polars

    earlier = read_runs(paths[0], paths[1] if paths[1:] else None, tasks=project.tasks)
    for note in earlier.notes:
        runtime.reporter.note(note)
    return earlier.runs.reordered(domains)


def counter_texts(tasks: dict[str, Task], builder: ArmBuilder) -> dict[str, ScoredText]:
    """Choose what the counter scores in place of a trainer's metrics: the tasks' files, or held-out text."""
    if tasks:
        with suppress(MixkitError):  # a trainer's tasks need no text that mixkit can score
            return scored_texts(tasks, builder.pool, builder.runtime)
    return held_out_texts(builder.pool, builder.runtime)


def counter_mixes(space: Space, seed: int) -> Array:
    """Draw mixes from all over the space, enough to fit a prior on."""
    rng, each = generator(seed, "prior"), min(space.dimensions + 4, 32)
    draws = np.vstack([space.sample(each, concentration, rng) for concentration in (0.7, 3.0)])
    return np.vstack([space.uniform(), *map(space.drop_tiny_shares, draws)])


def counter_runs(
    builder: ArmBuilder, space: Space, seed: int, texts: dict[str, ScoredText], setup: Setup, folder: Path
) -> Runs | None:
    """Score a few dozen small arms with the counter. The losses are cached, so resuming costs nothing."""
    if not texts:
        return None
    runtime, mixes = builder.runtime, counter_mixes(space, seed)
    key = fingerprint(setup, list(map(space.ratio, mixes)), texts_digest(texts))
    losses = runtime.cache.get(_LOSSES, [key])[0]
    if losses is None:
        run_bytes = min(builder.run_bytes, _LARGEST_RUN)
        counter = make_proxy(Project(trainer=Trainer(step_bytes=run_bytes)), texts)
        arms = []
        with runtime.reporter.progress("Arms for the counter's prior", len(mixes)) as advance:
            for index, mix in enumerate(mixes):
                arms.append(builder.arm(space.ratio(mix), run_bytes, folder / str(index) / "arm"))
                advance(1)
        losses = runtime.map(_losses, arms, counter, seed, label="Counter's prior")
        runtime.cache.put(_LOSSES, [(key, losses)])
        shutil.rmtree(folder)
    return Runs(
        space.domains, tuple(texts), mixes, np.array([[run[name] for name in texts] for run in losses])
    )


def _losses(arm: VerifiedArm, counter: Proxy, seed: int) -> dict[str, float]:
    return {name: metric.value for name, metric in counter.run(arm, 1, seed, arm.path.parent).items()}
