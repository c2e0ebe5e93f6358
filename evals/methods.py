"""Train the transformer on the Pile sample under each method's mix, beside what the method cost.

    python evals/methods.py DATA WORK [--steps 300] [--seeds 3] [--preset tiny]

DATA holds pile/, tasks/ and benchmarks/. Everything is kept in WORK, and the script resumes from there.
Needs lightgbm.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import regressors
from timing import print_table
from trained import Trained, kept, pile_project, with_error

from mixkit import Runtime, estimate_mixture, search_mixture
from mixkit.compare.baselines import anchored_mix, simple_baselines
from mixkit.config import override
from mixkit.search.doremi import doremi_mix
from mixkit.search.surrogates import Runs
from mixkit.search.tasks import scored_texts
from mixkit.space import Space

SWARM, SWARM_PART = 32, 5  # runs, each with a fifth of the steps


def swarm(trained, natural, space, steps):
    """As RegMix does: Dirichlet mixes around the natural one, trees, and the best of many more, averaged."""
    rng, tasks = np.random.default_rng(0), tuple(trained.proxy.texts)

    def draw(count):
        mixes = np.round([rng.dirichlet(natural * each) for each in rng.uniform(0.1, 5, count)], 2)
        return mixes / mixes.sum(1, keepdims=True)

    mixes = draw(SWARM)
    losses = [list(trained.losses(space.ratio(mix), steps, seed).values()) for seed, mix in enumerate(mixes)]
    others = draw(20_000)
    scores = regressors.trees(Runs(space.domains, tasks, mixes, np.array(losses)), others).mean(1)
    return space.drop_tiny_shares(space.project(others[scores.argsort()[:100]].mean(0)))


def methods(project, trained, given, runtime):
    builder = trained.builder
    space, simple = (
        Space.within(list(project.domains)),
        simple_baselines(project.search, builder.available_bytes),
    )
    untasked = replace(
        project, tasks={}, evals=project.evals | {name: it.path for name, it in project.tasks.items()}
    )

    def by_doremi():
        sized = replace(builder.project, search=override(builder.project.search, proxy_steps=given.steps))
        own = replace(builder, pool=replace(builder.pool, project=sized))
        return doremi_mix(own, trained.proxy, space, [], given.work / "doremi")

    def by_swarm():
        on_tasks = Trained(project, scored_texts(project.tasks, builder.pool, runtime), runtime, given.preset)
        return swarm(on_tasks, simple["by size"], space, given.steps // SWARM_PART)

    def by_search():
        sized = replace(project, search={"proxy_steps": given.steps})
        return space.mix(
            search_mixture(sized, given.work / "search/report.jsonl", runtime=runtime).recommendation.ratio
        )

    makers = {name: lambda mix=mix: mix for name, mix in simple.items()} | {
        "g x q": lambda: anchored_mix(project, builder.pool.listings, runtime),
        "DoReMi": by_doremi,
        "`estimate`, with no task": lambda: space.mix(
            estimate_mixture(untasked, None, runtime=runtime).ratio
        ),
        "RegMix swarm": by_swarm,
        "`estimate`": lambda: space.mix(estimate_mixture(project, None, runtime=runtime).ratio),
        "`search`": by_search,
    }
    for number, (name, make) in enumerate(makers.items()):
        yield name, *kept(given.work / f"method-{number}.json", lambda make=make: space.ratio(make()))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for folder in ("data", "work"):
        parser.add_argument(folder, type=lambda path: Path(path).resolve())
    for flag, default in {"--steps": 300, "--seeds": 3, "--preset": "tiny"}.items():
        parser.add_argument(flag, type=type(default), default=default)
    given = parser.parse_args()
    with Runtime(given.work / ".mixkit") as runtime:
        project, items, unseen = pile_project(given.data, given.work, runtime)
        trained, seeds = (
            Trained(project, items | unseen, runtime, given.preset),
            range(100, 100 + given.seeds),
        )

        def row(name, ratio, seconds):
            losses = (with_error(trained.means(ratio, given.steps, seeds, each)) for each in (items, unseen))
            largest = sorted(ratio, key=lambda domain: -ratio[domain])[:2]
            return name, f"{seconds:.0f}", *losses, ", ".join(f"{it} {ratio[it]:.0%}" for it in largest)

        headers = [
            "method",
            "CPU s",
            "other items of the tasks",
            "unseen text of all domains",
            "largest shares",
        ]
        print_table(headers, (row(*each) for each in methods(project, trained, given, runtime)))


if __name__ == "__main__":
    main()
