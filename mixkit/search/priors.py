"""Make the experts' estimate that a search starts from."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress

from mixkit.arms import DataPool
from mixkit.benchmarks.scored_text import task_text
from mixkit.config import Task
from mixkit.errors import MixkitError
from mixkit.experts import Estimate, estimate_losses
from mixkit.runtime import Runtime
from mixkit.search.proxies import ScoredText
from mixkit.search.tasks import has_files, held_out_texts


def stand_in_texts(
    tasks: dict[str, Task], pool: DataPool, runtime: Runtime
) -> tuple[dict[str, ScoredText], dict[str, float]]:
    """Choose what the experts score in place of a trainer's metrics, and the weight of each text.

    A task without text that mixkit can score hands its weight to the held-out text of its domain, or of all.
    """
    texts: dict[str, ScoredText] = {}
    for name, task in tasks.items():
        if has_files(name, task):
            with suppress(MixkitError):
                texts[name] = task_text(name, task, runtime)
    weights = defaultdict(float, {name: tasks[name].weight for name in texts})
    if others := {name: task for name, task in (tasks or {"": Task()}).items() if name not in texts}:
        held = {name: text for name, text in held_out_texts(pool, runtime).items() if name not in texts}
        for name, task in others.items():
            domains = [own for own in (name, task.domain) if own and own in held][:1] or list(held)
            for domain in domains:
                texts[domain] = held[domain]
                weights[domain] += task.weight / len(domains)
    return texts, dict(weights)


def estimate_of(texts: Mapping[str, ScoredText], pool: DataPool, runtime: Runtime) -> Estimate:
    """Estimate the loss on these texts, by experts that see none of the pool's eval or held-out text."""
    held_out = [domain.held_out_set.text for domain in pool.domains.values() if domain.held_out_set]
    return estimate_losses(pool.listings, texts, pool.index, held_out, pool.project.seed, runtime)
