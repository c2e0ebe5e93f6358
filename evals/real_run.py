"""Does what a small search says of a larger run hold in that run? Both parts train the tiny transformer.

    python evals/real_run.py repeats DATA WORK    a small useful domain beside a large one
    python evals/real_run.py lift DATA WORK       the extrapolated lift, at a size that was not fitted

DATA holds pile/, tasks/ and benchmarks/. Everything is kept in WORK, and the script resumes from there.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from timing import print_table
from trained import Trained, pile, pile_project, sample_of, with_error, write_rows

from mixkit import Project, Runtime, Trainer, estimate_mixture, search_mixture

SEEDS = (100, 101, 102)
SMALL_BYTES = 40_000


def repeats(data, work, runtime):
    documents, steps = pile(data), 600
    useful = [text[:1000] for text in documents["pubmed_abstracts"]]
    count = int(np.cumsum(list(map(len, useful))).searchsorted(SMALL_BYTES))
    project = Project(
        domains={
            "small": write_rows(work / "small.jsonl", useful[:count]),
            "large": write_rows(work / "large.jsonl", documents["pile_cc"] + documents["wikipedia_en"]),
        },
        tasks={"task": write_rows(work / "task.jsonl", useful[count : count + 60])},
    )
    trained = Trained(project, {"unseen": sample_of(useful[count + 60 : count + 160], 50_000)}, runtime)
    size = {"target_bytes": steps * Trainer().step_bytes}
    no_cap = size | {"max_epochs": 1000}

    def searched(name, settings):
        own = replace(
            project, search={"proxy": "transformer", "proxy_steps": 100, "proxy_runs": 8, **settings}
        )
        return search_mixture(own, work / name / "report.jsonl", runtime=runtime).recommendation.ratio

    def row(name, ratio):
        epochs = ratio["small"] * size["target_bytes"] / trained.builder.available_bytes["small"]
        return (
            name,
            f"{ratio['small']:.1%}",
            f"{epochs:.0f}",
            with_error(trained.means(ratio, steps, SEEDS[:2], ["unseen"])),
        )

    mixes = {
        "`search`, without the run's size": lambda: searched("unsized", {}),
        "`search`, with it": lambda: searched("sized", size),
        "`search`, with it and no limit on epochs": lambda: searched("uncapped", no_cap),
        "`estimate`, with it and no limit on epochs": lambda: (
            estimate_mixture(replace(project, search=no_cap), None, runtime=runtime).ratio
        ),
    }
    print_table(
        ["mix found by", "small domain", "its epochs", "bits per byte"],
        (row(name, make()) for name, make in mixes.items()),
    )


def lift(data, work, runtime):
    (project, items, _), steps = pile_project(data, work, runtime), 800
    settings = {"proxy": "transformer", "proxy_steps": 50, "proxy_runs": 6, "confirm_at": [100, 200]}
    own = replace(project, search=settings | {"target_bytes": steps * Trainer().step_bytes})
    best = search_mixture(own, work / "search/report.jsonl", runtime=runtime).recommendation
    trained, found = Trained(project, items, runtime), best.full_scale
    before, after = (trained.means(ratio, steps, SEEDS, items) for ratio in (best.baseline, best.ratio))

    def spelled(interval):
        return f"{interval.mean:.3f} ({interval.low:.3f} to {interval.high:.3f})"

    rows = [
        [round(each.size / Trainer().step_bytes), "measured by the search", spelled(each.lift)]
        for each in found.sizes
    ]
    rows += [
        [steps, "extrapolated", spelled(found.lift)],
        [steps, "measured, on other items", with_error(before - after)],
    ]
    print_table(["steps", "", "lift in bits per byte"], rows)
    if saved := found.training_saved:
        fewer = round(steps * (1 - saved.mean))
        short = with_error(trained.means(best.ratio, fewer, SEEDS, items))
        print(f"\nTraining saved: {spelled(saved)}. The mix after {fewer} steps: {short}.")
        print(f"The baseline after {steps}: {with_error(before)}.")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (repeats, lift)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    for folder in ("data", "work"):
        parser.add_argument(folder, type=lambda path: Path(path).resolve())
    given = parser.parse_args()
    with Runtime(given.work / ".mixkit") as running:
        parts[given.part](given.data, given.work, running)
