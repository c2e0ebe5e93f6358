"""What a search knows before its first run: the counter's scores, and the user's earlier runs.

A prior is one more hypothesis for the surrogate, so it gives way where the proxy's runs contradict it.
"""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from mixkit.config import Project, Task, Trainer
from mixkit.errors import MixkitError
from mixkit.gate import VerifiedArm
from mixkit.runtime import Memo, Runtime
from mixkit.search.arm_builder import ArmBuilder
from mixkit.search.journal import Setup
from mixkit.search.proxies import Proxy, ScoredText, make_proxy
from mixkit.search.samplers.bayesian import BayesianSampler
from mixkit.search.setup import texts_digest
from mixkit.search.surrogates import Runs
from mixkit.search.tables.reader import read_runs
from mixkit.search.tasks import held_out_texts, scored_texts
from mixkit.seeds import fingerprint

_LARGEST_RUN = 2_000_000  # enough for the counter to rank mixes, in a few hundredths of a second
_SCORES = Memo("counter prior", list[dict[str, float]])


def with_prior(strategy: BayesianSampler, runs: Runs | None) -> BayesianSampler:
    """The strategy, knowing these runs besides whatever it knew."""
    if runs is None:
        return strategy
    prior = replace(strategy.surrogate, kind="transfer").fit(runs)
    return replace(strategy, surrogate=replace(strategy.surrogate, prior=prior))


def earlier_runs(paths: Sequence[str], domains: Sequence[str], runtime: Runtime) -> Runs | None:
    if not paths:
        return None
    if len(paths) > 2:
        raise MixkitError("search.earlier_runs: give a report, or a table of ratios and one of metrics.")
    table = read_runs(*paths)
    for note in table.notes:
        runtime.reporter.note(note)
    return table.runs.over(domains)


def stand_in_texts(tasks: dict[str, Task], builder: ArmBuilder) -> dict[str, ScoredText]:
    """What the counter can score in place of a trainer's metrics: the tasks' files, else held-out text."""
    if tasks:
        with suppress(MixkitError):  # a trainer's tasks need no text that mixkit can score
            return scored_texts(tasks, builder.pool, builder.runtime)
    return held_out_texts(builder.pool, builder.runtime)


def counter_runs(
    builder: ArmBuilder, strategy: BayesianSampler, texts: dict[str, ScoredText], setup: Setup, folder: Path
) -> Runs | None:
    """The counter's scores for mixes from all over the space. They are cached, so resuming costs nothing."""
    if not texts:
        return None
    runtime, space = builder.runtime, strategy.space
    ratios = [space.ratio(mix) for mix in strategy.prior_design()]
    key = fingerprint(setup, ratios, texts_digest(texts))
    scores = runtime.cache.get(_SCORES, [key])[0]
    if scores is None:
        run_bytes = min(builder.run_bytes, _LARGEST_RUN)
        counter = make_proxy(Project(trainer=Trainer(step_bytes=run_bytes)), texts)
        arms = []
        with runtime.reporter.progress("Arms for the counter's prior", len(ratios)) as advance:
            for index, ratio in enumerate(ratios):
                arms.append(builder.arm(ratio, run_bytes, folder / str(index) / "arm"))
                advance(1)
        scores = runtime.map(_score, arms, counter, strategy.seed, label="Counter's prior")
        runtime.cache.put(_SCORES, [(key, scores)])
        shutil.rmtree(folder)
    return Runs.of(space.domains, list(texts), ratios, scores)


def _score(arm: VerifiedArm, counter: Proxy, seed: int) -> dict[str, float]:
    return {name: metric.loss for name, metric in counter.run(arm, 1, seed, arm.path.parent).items()}
