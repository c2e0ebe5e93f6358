"""Is the modelled Pareto front a real one? Each point is trained with the counter, beside random mixes.

    python evals/tradeoff.py DATA

DATA holds pile/, tasks/ and benchmarks/. HumanEval is traded against HellaSwag, and scored on other items.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from timing import print_table
from trained import pile_project

from mixkit import Runtime, search_mixture, trade_off
from mixkit.arms import load_pool
from mixkit.search.arm_builder import ArmBuilder
from mixkit.search.cross_validation import rank_correlation
from mixkit.search.proxies import make_proxy

GROUPS = {"code": ["humaneval"], "prose": ["hellaswag"]}
STEPS, RANDOM = 200, 40


def main(data, work, runtime):
    project, items, _ = pile_project(data, work, runtime)
    project = replace(project, search={"proxy_steps": STEPS})
    builder = ArmBuilder(load_pool(project, runtime), runtime)
    counter = make_proxy(project, {name: items[f"other {task}"] for name, (task,) in GROUPS.items()})

    def measured(ratio):
        arm = builder.arm(ratio, builder.run_bytes, work / "arm")
        return [each.value for each in counter.run(arm, STEPS, 0, work / "run").values()]

    count = len(project.domains)
    mixes = 0.9 * np.random.default_rng(0).dirichlet(np.full(count, 0.3), RANDOM) + 0.1 / count
    others = np.array([measured(dict(zip(project.domains, mix, strict=True))) for mix in mixes])
    search_mixture(project, work / "report.jsonl", tasks=["humaneval", "hellaswag"], runtime=runtime)
    for source, runs in (("the estimate", ()), ("a search's 12 runs", [work / "report.jsonl"])):
        points = trade_off(project, GROUPS, None, runs=runs, runtime=runtime).points
        front = np.array([measured(point.ratio) for point in points])
        beats = (front[:, None] < others).all(2)
        order = (
            rank_correlation([each.losses[name] for each in points], front[:, at])
            for at, name in enumerate(GROUPS)
        )
        ends = (f"{front[0, at]:.2f} to {front[-1, at]:.2f}" for at in range(2))
        beaten = (others[:, None] < front).all(2).any(0).sum()
        yield (
            source,
            *ends,
            "{:.2f}, {:.2f}".format(*order),
            f"{beaten} of {len(front)}",
            f"{beats.any(0).sum()} of {RANDOM}",
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=lambda path: Path(path).resolve())
    given = parser.parse_args()
    headers = [
        "front from",
        "code",
        "prose",
        "rank correlation",
        "points that a random mix beats",
        "random mixes that a point beats",
    ]
    with tempfile.TemporaryDirectory() as folder, Runtime(Path(folder) / ".mixkit") as running:
        print_table(headers, main(given.data, Path(folder), running))
