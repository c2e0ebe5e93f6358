"""How a default search behaves on many domains: whether its seed matters, and what it costs.

    python evals/search_domains.py seeds DATA     three seeds on 24 topics, and on the Pile's 16 domains
    python evals/search_domains.py growth DATA    time and memory from 64 to 1,000 domains

DATA holds pile/ and tasks/.
"""

import argparse
import tempfile
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
from timing import MIXKIT, measure, print_table
from trained import TASKS, pile, write_rows

from mixkit import Project, Runtime, search_mixture

SEEDS = (0, 1, 2)


def distance(one, other):
    return abs(one - other).sum() / 2


def seeds(data, work):
    documents, rng = pile(data), np.random.default_rng(0)
    everything = np.array([text for texts in documents.values() for text in texts], object)
    corpora = {
        "24 topics": {
            "pile": {"path": write_rows(work / "all.jsonl", rng.permutation(everything)), "topics": 24}
        },
        "16 domains": {name: write_rows(work / f"{name}.jsonl", texts) for name, texts in documents.items()},
    }
    objectives = {"held-out text": {}, "three benchmarks": {n: data / "tasks" / f for n, f in TASKS.items()}}
    rows = []
    for corpus, domains in corpora.items():
        for objective, tasks in objectives.items():
            folder, project = work / f"{corpus} {objective}", Project(domains=domains, tasks=tasks)
            with Runtime(folder / ".mixkit") as runtime:
                found = [
                    search_mixture(
                        replace(project, seed=seed), folder / f"{seed}/report.jsonl", runtime=runtime
                    ).recommendation
                    for seed in SEEDS
                ]
            mixes = [np.array(list(each.ratio.values())) for each in found]
            apart = max(distance(*pair) for pair in combinations(mixes, 2))
            moved = np.mean([distance(mix, 1 / len(mix)) for mix in mixes])
            lifts = ", ".join(
                f"{lift.overall.mean:.3f}" + (" (noise)" if lift.within_noise else "")
                for lift in (each.predicted_lift for each in found)
            )
            rows.append([corpus, objective, f"{apart:.3f}", f"{moved:.3f}", lifts])
    print_table(["corpus", "scored on", "seeds apart", "from uniform", "each seed's lift, BPB"], rows)


def growth(data, work):
    text = "".join(text for texts in pile(data).values() for text in texts)

    def row(count):
        folder, size = work / str(count), 30_000
        folder.mkdir()
        for number in range(count):
            start = number * (len(text) // count)
            parts = [text[at : at + 1000] for at in range(start, start + size, 1000)]
            write_rows(folder / f"d{number}.jsonl", parts)
        (folder / "mixkit.toml").write_text(
            "[domains]\n" + "".join(f'd{n} = "d{n}.jsonl"\n' for n in range(count))
        )
        task = f"--task=gsm8k={data / 'tasks' / TASKS['gsm8k']}"
        costs = [measure([*MIXKIT, *words], folder) for words in (["search", task], ["report"])]
        return count, *(f"{cost.cpu_s:.0f} s, {cost.peak_mb:,.0f} MB" for cost in costs)

    print_table(["domains", "`search`: CPU time, peak", "`report`"], map(row, (64, 256, 1000)))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (seeds, growth)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("data", type=lambda path: Path(path).resolve())
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        parts[arguments.part](arguments.data, Path(temporary))
