"""How well `mixkit estimate` ranks real training runs, what it gives the surrogate, and what it costs.

    python evals/estimate.py ranking DATA    RegMix's runs, with no run and no use of names (needs lightgbm)
    python evals/estimate.py prior DATA      the surrogate with and without the estimate (needs lightgbm)
    python evals/estimate.py speed DATA      the Pile sample, one more domain, large domains, 1,000 domains
    python evals/estimate.py transformer DATA --corpus CORPUS    runs of the tiny transformer on random mixes

DATA holds pile/, regmix/ and tasks/.
"""

import argparse
import json
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from timing import MIXKIT, measure, print_table
from trained import SCORED, TASKS, pile, write_rows

from mixkit import Project, Runtime, estimate_mixture
from mixkit.api.estimate import estimate_for
from mixkit.arms import load_pool
from mixkit.arms.select.pool import list_sources
from mixkit.benchmarks.scored_text import ScoredText
from mixkit.experts import best_mix
from mixkit.search.arm_builder import ArmBuilder
from mixkit.search.cross_validation import rank_correlation
from mixkit.search.proxies import make_proxy
from mixkit.search.surrogates import Z90, Surrogate
from mixkit.search.tables.reader import read_runs
from mixkit.search.tasks import estimated_texts, held_out_texts, scored_texts
from mixkit.space import Space

SEEDS = range(100, 105)  # the constants were chosen on other draws of the text
TABLES = {"1M": ("train_mixture_1m", "train_pile_loss_1m"), "1B": ("test_mixture_1B", "test_pile_loss_1B")}
MIXES, STEPS = 16, 200


def regmix(data, size, domains):
    """Read a table, less the domain that the sample lacks, with each column named as its domain."""
    runs = read_runs(*(data / "regmix" / f"{name}.csv" for name in TABLES[size])).runs
    mixes = runs.mixes[:, [runs.domains.index(f"train_the_pile_{name}") for name in domains]]
    tasks = tuple(task.removeprefix("metric/the_pile_").removesuffix("_val_loss") for task in runs.tasks)
    return replace(runs, domains=tuple(domains), tasks=tasks, mixes=mixes / mixes.sum(1, keepdims=True))


def split_pile(documents, tasks, seed, work):
    """Give an eighth of each domain's documents to its task, and the rest to the corpus."""
    rng, domains, held = np.random.default_rng(seed), {}, {}
    for name, texts in documents.items():
        order, cut = rng.permutation(len(texts)), max(len(texts) // 8, 2)
        domains[name] = write_rows(work / f"{name}-{seed}.jsonl", [texts[i] for i in order[cut:]])
        if name in tasks:
            held[name] = work / f"{name}-{seed}-task.txt"
            held[name].write_text("\n".join(texts[i] for i in order[:cut]))
    return Project(domains=domains, tasks={name: held[name] for name in tasks}, seed=seed)


def estimate_of(project, runtime, tasks=()):
    listings = list_sources(project, True, runtime)
    texts = estimated_texts(project.tasks, listings, runtime) or {name: name for name in tasks}
    return estimate_for(project, listings, texts, (), runtime)


def ranks(predicted, measured):
    """Spearman's correlation for the mean of the tasks, and the mean of that for each task."""
    each = [rank_correlation(*pair) or 0 for pair in zip(predicted.T, measured.T, strict=True)]
    return rank_correlation(predicted.mean(1), measured.mean(1)) or 0, np.mean(each)


def pair(figures):
    return "{:.3f} / {:.3f}".format(*np.mean(figures, 0))


def ranking(given, work, runtime):
    import regressors

    documents = pile(given.data)
    small, large = tables = [regmix(given.data, size, list(documents)) for size in TABLES]
    whole = {name: write_rows(work / f"{name}.jsonl", texts) for name, texts in documents.items()}
    estimates = {
        "estimate, on documents set aside as tasks": [
            estimate_of(split_pile(documents, small.tasks, seed, work), runtime) for seed in SEEDS
        ],
        "estimate, on its own held-out text": [
            estimate_of(Project(domains=whole, seed=seed), runtime, small.tasks) for seed in SEEDS
        ],
    }
    rows = [
        [name, 0, *(pair([ranks(e.task_losses(t.mixes), t.losses) for e in each]) for t in tables)]
        for name, each in estimates.items()
    ]
    own = [small.domains.index(task) for task in small.tasks]
    by_name = (pair([ranks(-np.log(t.mixes[:, own] + 0.001), t.losses)]) for t in tables)
    rows.append(["log share of the task's own domain", 0, *by_name])
    rows.append(["LightGBM", 512, "", pair([ranks(regressors.trees(small, large.mixes), large.losses)])])
    print_table(["method", "runs of 1M", *(f"{size}: mean / each task" for size in TABLES)], rows)

    first, elsewhere = next(iter(estimates.values())), []
    for column, domain in enumerate(own):
        absent = small.mixes[:, domain] == 0
        predicted = [each.task_losses(small.mixes[absent])[:, column] for each in first]
        elsewhere += [rank_correlation(each, small.losses[absent, column]) for each in predicted]
    print(f"\nEach task at 1M, among the runs that lack its own domain: {np.mean(elsewhere):.3f}")
    space = Space.within(small.domains).with_default_floor(0.1)
    best = np.array([best_mix(each, space, np.ones(len(own))) for each in first])
    apart = max(abs(one - other).sum() / 2 for one in best for other in best)
    print(f"The best mixes of the {len(best)} draws are at most {apart:.3f} apart in total variation.")


def prior(given, work, runtime):
    import regressors

    documents = pile(given.data)
    tables = {size: regmix(given.data, size, list(documents)) for size in TABLES}
    estimates = [
        estimate_of(split_pile(documents, tables["1M"].tasks, seed, work), runtime) for seed in SEEDS
    ]
    wrong = [replace(each, domains=each.domains[3:] + each.domains[:3]) for each in estimates]
    for title, sizes in (("1M", (4, 8, 16, 32, 64, 256)), ("1B", (4, 8, 16, 32))):
        methods = {
            "with the estimate": estimates,
            "without it": [None],
            "with the wrong text for every domain": wrong,
            "LightGBM": regressors.trees,
        }
        rows = []
        for name, method in methods.items():
            figures = [
                [_fitted(method, tables[title], n, max(sizes), draw) for draw in range(10)] for n in sizes
            ]
            rows.append([name, *(pair(np.array(each)[:, :2]) for each in figures)])
            if method is estimates:
                rows.append(["its 90% intervals cover", *(f"{np.mean(each, 0)[2]:.0%}" for each in figures)])
        print_table([f"RegMix {title}, runs fitted", *map(str, sizes)], rows)


def _fitted(method, runs, size, most, draw):
    order = np.random.default_rng([SEEDS[0], draw]).permutation(len(runs))
    fitted, unseen = runs.take(order[:size]), runs.take(order[most:])
    if callable(method):
        return *ranks(method(fitted, unseen.mixes), unseen.losses), np.nan
    prediction = Surrogate(estimate=method[draw % len(method)]).fit(fitted).predict(unseen.mixes)
    covered = abs(prediction.mean - unseen.losses.mean(1)) < Z90 * prediction.run_sd
    return *ranks(prediction.task_mean, unseen.losses), covered.mean()


def speed(given, work, runtime):
    def timed(name, domains, tasks, folder):
        (work / folder).mkdir(exist_ok=True)
        lines = ["[domains]", *(f'{key} = "{path}"' for key, path in domains.items()), "[tasks]"]
        lines += (f'{key} = "{path}"' for key, path in tasks.items())
        (work / folder / "mixkit.toml").write_text("\n".join(lines))
        cost = measure([*MIXKIT, "estimate"], work / folder)
        return name, f"{cost.wall_s:.1f}", f"{cost.cpu_s:.1f}", f"{cost.peak_mb:,.0f}"

    def rows():
        files = {file.name.split(".")[0]: file for file in sorted((given.data / "pile").iterdir())}
        tasks = {name: given.data / "tasks" / file for name, file in TASKS.items()}
        timed("compiling", files, tasks, "warm")
        yield timed("the Pile sample, on its held-out text", files, {}, "own")
        yield timed("15 of its domains, on three benchmarks", dict(list(files.items())[1:]), tasks, "tasks")
        yield timed("then with the 16th", files, tasks, "tasks")
        documents, rng = pile(given.data), np.random.default_rng(0)
        lines = [[json.dumps({"text": text}) + "\n" for text in texts] for texts in documents.values()]
        for gigabytes in (0.2, 4):
            for number in range(4):
                text = "".join(lines[4 * number]).encode()
                with open(work / f"large-{number}.jsonl", "wb") as file:
                    file.writelines([text] * int(gigabytes / 4 * 1e9 / len(text)))
            large = {f"d{number}": work / f"large-{number}.jsonl" for number in range(4)}
            yield timed(
                f"4 domains of {gigabytes} GB in all, on three benchmarks", large, tasks, f"{gigabytes}"
            )
        for path in large.values():
            path.unlink()
        held = [line for each in documents.values() for text in each[:2] for line in text.split("\n")[:400]]
        held = [line[:400] for line in held if len(line) > 60]
        many_tasks = {
            f"t{n}": write_rows(work / f"t{n}.jsonl", rng.permutation(held)[:300]) for n in range(100)
        }
        many = {f"d{number}": work / f"d{number}.jsonl" for number in range(1000)}
        for path in many.values():
            sources = (rng.permutation(np.array(lines[k], object)) for k in rng.choice(len(lines), 2))
            path.write_text(
                "".join("".join(each[np.cumsum(list(map(len, each))) < 1.3e6]) or each[0] for each in sources)
            )
        yield timed("1,000 domains of about 2.5 MB, on 100 tasks", many, many_tasks, "many")

    print_table(["estimate of", "seconds", "CPU seconds", "peak MB"], rows())


def transformer(given, work, runtime):
    project = Project(
        domains={folder.name: folder for folder in sorted(given.corpus.iterdir()) if folder.is_dir()},
        tasks={name: given.data / "tasks" / file for name, file in TASKS.items()},
        held_out={"max_size": SCORED // 2},
    )
    builder, names = ArmBuilder(load_pool(project, runtime), runtime), list(project.domains)
    texts = held_out_texts(builder.pool, runtime) | scored_texts(project.tasks, builder.pool, runtime)
    texts = {name: ScoredText(each.data[:SCORED], each.mask[:SCORED]) for name, each in texts.items()}
    groups = {"the domains' held-out text": names, "GSM8K, HumanEval and BFCL": list(TASKS)}
    mixes = 0.9 * np.random.default_rng(0).dirichlet(np.full(len(names), 0.7), MIXES) + 0.1 / len(names)
    settings = replace(project, tasks={name: project.tasks.get(name, {}) for name in texts})
    chosen = [
        estimate_mixture(settings, None, tasks=tasks, runtime=runtime).ratio for tasks in groups.values()
    ]
    ratios = [dict(zip(names, mix, strict=True)) for mix in (*mixes, np.full(len(names), 1 / len(names)))]
    proxies = [
        make_proxy(replace(project, search={"proxy": kind}), texts) for kind in ("transformer", "counter")
    ]
    losses = []
    for seed, ratio in enumerate([*ratios, *chosen]):
        arm = builder.arm(ratio, STEPS * project.trainer.step_bytes, work / "arm")
        runs = (proxy.run(arm, STEPS, seed, work / "run") for proxy in proxies)
        losses.append([[metrics[name].value for name in texts] for metrics in runs])
    measured, counted = np.transpose(losses, (1, 0, 2))
    predicted, rows = estimate_of(settings, runtime).task_losses(mixes), []
    for number, (title, tasks) in enumerate(groups.items()):
        columns = [list(texts).index(task) for task in tasks]
        scores = measured[:, columns].mean(1)
        ranked = (
            pair([ranks(each[:MIXES, columns], measured[:MIXES, columns])]) for each in (predicted, counted)
        )
        figures = (scores[MIXES], scores[:MIXES].min(), scores[MIXES + 1 + number])
        rows.append([title, *ranked, *(f"{each:.3f}" for each in figures)])
    headers = [
        "estimate ranks",
        "a counter on each mix ranks",
        "uniform",
        "best random mix",
        "estimate's mix",
    ]
    print_table(["scored on", *headers], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (ranking, prior, speed, transformer)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("data", type=lambda path: Path(path).resolve())
    parser.add_argument("--corpus", type=lambda path: Path(path).resolve())
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Runtime(Path(folder) / ".mixkit") as running:
        parts[arguments.part](arguments, Path(folder), running)
