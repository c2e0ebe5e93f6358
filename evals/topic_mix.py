"""Test with the transformer proxy whether a mix over found topics beats the corpus as it is.

    python evals/topic_mix.py DATA [--topics 16] [--steps 300] [--seeds 3]

The Pile sample is shuffled into one unlabelled domain. `estimate` chooses a mix from the even items of each
task, and the runs are scored on the odd ones. The Pile's own labels, mixed the same way, stand beside that.
"""

import argparse
import json
import tempfile
from itertools import accumulate
from pathlib import Path

import numpy as np
from timing import print_table

from mixkit.api.estimate import estimate_mixture
from mixkit.arms import load_pool
from mixkit.benchmarks.scored_text import task_text
from mixkit.benchmarks.task_files import read_task
from mixkit.config import Project, Task
from mixkit.corpus import read_records, split_domains
from mixkit.runtime import Runtime
from mixkit.search.arm_builder import ArmBuilder
from mixkit.search.proxies import make_proxy

_TASKS = {
    "gsm8k": "tasks/gsm8k_test.jsonl",
    "humaneval": "tasks/HumanEval.jsonl.gz",
    "arc": "benchmarks/arc_challenge",
    "hellaswag": "benchmarks/hellaswag.jsonl",
    "piqa": "benchmarks/piqa",
}
_SCORED_BYTES = 40_000


def write_rows(path: Path, rows) -> str:
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(path)


def halves(data: Path, folder: Path) -> list[dict[str, Task]]:
    """Write each task's even items, which choose the mix, and some of its odd ones, which score it."""
    found: list[dict[str, Task]] = [{}, {}]
    for name, path in _TASKS.items():
        pairs = read_task(name, Task(path=str(data / path)), folder).pairs
        sizes = accumulate(len(prompt + answer) for prompt, answer in pairs[1::2])
        scored = [pair for pair, size in zip(pairs[1::2], sizes, strict=True) if size < _SCORED_BYTES]
        for half, own in enumerate((pairs[::2], scored)):
            rows = ({"question": prompt, "answer": answer} for prompt, answer in own)
            found[half][name] = Task(path=write_rows(folder / f"half{half}/{name}.jsonl", rows))
    return found


def losses(options, folder: Path, runtime: Runtime):
    """Yield each mix's name, and its losses by seed and task."""
    paths = sorted(options.data.glob("pile/*"))
    rows = [
        {"text": it["text"], "source": path.name.split(".")[0]}
        for path in paths
        for it in read_records(str(path))
    ]
    for number, some in enumerate(np.array_split(np.random.default_rng(0).permutation(len(rows)), 8)):
        write_rows(folder / f"pile/{number}.jsonl", (rows[at] for at in some))
    choosing, scoring = halves(options.data, folder)
    texts = {name: task_text(name, task, runtime) for name, task in scoring.items()}
    run_bytes = options.steps * Project().trainer.step_bytes
    splits = {
        "as it is": {},
        "found topics": {"topics": options.topics},
        "true domains": {"split_by": "source"},
    }
    for name, split in splits.items():
        found = []
        for seed in range(options.seeds):
            project = Project(
                domains={"pile": {"path": str(folder / "pile"), **split}},
                tasks=choosing,
                search={"proxy": "transformer", "device": "cpu", "target_bytes": run_bytes},
                seed=seed,
            )
            ratio = estimate_mixture(project, None, runtime=runtime).ratio if split else {"pile": 1.0}
            pool = load_pool(
                split_domains(project, runtime), runtime, [task.path for task in scoring.values()]
            )
            arm = ArmBuilder(pool, runtime).arm(ratio, run_bytes, folder / "arm")
            metrics = make_proxy(project, texts).run(arm, options.steps, seed, folder / "run")
            found.append([metrics[task].value for task in _TASKS])
        print(name, {domain: round(share, 2) for domain, share in ratio.items() if share > 0.03}, flush=True)
        yield name, np.array(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--topics", type=int, default=16)
    parser.add_argument("--steps", type=int, default=300)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Runtime(Path(folder, ".mixkit")) as runtime:
        rows = [
            (
                name,
                *(f"{each:.3f}" for each in found.mean(axis=0)),
                ", ".join(f"{each:.3f}" for each in found.mean(axis=1)),
                f"{found.mean():.3f}",
            )
            for name, found in losses(options, Path(folder), runtime)
        ]
    print_table(["mix", *_TASKS, "mean, by seed", "mean"], rows)


if __name__ == "__main__":
    main()
