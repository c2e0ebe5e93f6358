"""Does the lift's 90% interval cover the truth, and how often is a lift claimed where there is none?

    python evals/lift_coverage.py CORPUS TASKS

CORPUS has a folder for each domain, one of them `books`. TASKS holds gsm8k_test.jsonl and HumanEval.jsonl.gz.
Each seed draws its own few items of a task, and searches with the counter. The true lift is on the other
items, over draws of text that no search sees.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import simulated_search
from counter_truth import objectives
from timing import print_table

from mixkit.runtime import Runtime
from mixkit.search.proxies import ScoredText

BUDGETS = (6, 12)
TRUTH_DRAWS = 8
TASK_ITEMS = 48


def as_text(items):
    return ScoredText(b"".join(item.data for item in items), np.concatenate([item.mask for item in items]))


def split_items(text):
    """Cut a task after each answer."""
    ends = (np.flatnonzero(text.mask[:-1] & ~text.mask[1:]) + 1).tolist()
    return [ScoredText(text.data[a:b], text.mask[a:b]) for a, b in zip([0, *ends], ends, strict=False)]


def rows(title, counted, items, seeds):
    found = {budget: [] for budget in BUDGETS}
    for seed in range(seeds):
        drawn = [items[index] for index in np.random.default_rng(seed).permutation(len(items))]
        seen, unseen = (
            replace(counted, texts={"task": as_text(part)})
            for part in (drawn[:TASK_ITEMS], drawn[TASK_ITEMS:])
        )
        sampler = seen.sampler(seed)
        uniform = sampler.space.uniform()
        baseline = unseen.truth(uniform, TRUTH_DRAWS)
        for budget in BUDGETS:
            first = 1000 * (seed + 1)
            outcome = simulated_search.search(
                sampler, lambda mix, run, seen=seen, first=first: seen.metrics(mix, first + run), budget
            )
            mix, lift = sampler.space.mix(outcome.best.ratio), outcome.lift.overall
            truth = baseline - unseen.truth(mix, TRUTH_DRAWS)
            covered = outcome.is_baseline or lift.low <= truth <= lift.high
            distance = abs(mix - uniform).sum() / 2
            found[budget].append((covered, not outcome.lift.within_noise, lift.mean, truth, distance))
    for budget, table in found.items():
        covered, claimed, stated, truth, distance = np.mean(table, 0)
        yield (
            title,
            budget,
            f"{covered:.0%}",
            f"{claimed:.0%}",
            f"{stated:.4f}",
            f"{truth:.4f}",
            f"{distance:.3f}",
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("--seeds", type=int, default=40)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as work, Runtime(Path(work, "state")) as runtime:
        _, real = objectives(arguments.corpus, arguments.tasks, runtime).values()
        books, mask = real.pools["books"], np.arange(256) > 0
        alike = replace(real, pools={f"books-{part}": books[400 + part :: 4] for part in range(4)})
        passages = [ScoredText(block[:256].tobytes(), mask) for block in books[:400]]
        table = [
            *rows("eight domains, GSM8K", real, split_items(real.texts["gsm8k"]), arguments.seeds),
            *rows("one domain dealt into four", alike, passages, arguments.seeds),
        ]
    print_table(["problem", "runs", "covered", "claimed", "stated lift", "true lift", "from uniform"], table)


if __name__ == "__main__":
    main()
