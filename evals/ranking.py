"""Ranking against runs fitted: the surrogate beside LightGBM, the log-linear law, the quadratic and no fit.

    python evals/ranking.py DATA [--part published|harder|speed]

DATA holds regmix/ and olmix/, each with its two published CSV files. A figure is Spearman's correlation
between predicted and measured mean loss on the runs not fitted, averaged over random draws. Needs lightgbm.
"""

import argparse
import time
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import regressors
from simulated_runs import DESIGNS, LAWS, simulate, split_domains
from timing import print_table

from mixkit.search.cross_validation import rank_correlation
from mixkit.search.surrogates import Z90, Surrogate
from mixkit.search.surrogates.names import mentions
from mixkit.search.tables.reader import read_runs

SIZES = (8, 16, 32, 64)
SEED = 2025  # the priors were chosen on other draws and other simulated tables


def no_fit(runs, mixes):
    """Minus the log of the share of the domain that the task's name points to, or of every domain."""
    hints = mentions(runs.tasks, runs.domains)
    own = hints == hints.max(1, keepdims=True)
    return -np.log(mixes + 0.001) @ (own / own.sum(1, keepdims=True)).T


def unnamed(runs):
    domains, tasks = (
        tuple(f"{c}{i}" for i in range(len(n))) for c, n in (("d", runs.domains), ("t", runs.tasks))
    )
    return replace(runs, domains=domains, tasks=tasks)


def only(runs, losses):
    return replace(runs, tasks=("metric",), losses=losses[:, None])


def scored(method, tables, size):
    """The mean correlation, that of single tasks, and for a surrogate the coverage of 90% intervals."""
    figures = []
    for draw, runs in enumerate(tables):
        order = np.random.default_rng([SEED, draw]).permutation(len(runs))
        fitted, unseen = runs.take(order[:size]), runs.take(order[SIZES[-1] :])
        scores, covered = unseen.losses.mean(1), np.nan
        if isinstance(method, Surrogate):
            prediction = method.fit(fitted).predict(unseen.mixes)
            means, covered = (
                prediction.task_mean,
                np.mean(abs(prediction.mean - scores) < Z90 * prediction.run_sd),
            )
        else:
            means = method(fitted, unseen.mixes)
        singles = [rank_correlation(*pair) or 0 for pair in zip(means.T, unseen.losses.T, strict=True)]
        figures.append([rank_correlation(means.mean(1), scores) or 0, np.mean(singles), covered])
    return np.mean(figures, 0)


def published(title, runs, draws):
    tables = [runs] * draws
    methods = {
        "mixkit": (Surrogate(), tables),
        "mixkit, names hidden": (Surrogate(), [unnamed(runs)] * draws),
        "LightGBM": (regressors.trees, tables),
        "log-linear law": (regressors.log_linear, tables),
        "quadratic": (Surrogate("quadratic"), tables),
        "no fit": (no_fit, tables),
    }

    def rows():
        for name, (method, given) in methods.items():
            figures = [scored(method, given, size) for size in SIZES]
            yield [name, *(f"{mean:.3f} ({single:.2f})" for mean, single, _ in figures)]
            if name == "mixkit":
                yield ["its 90% intervals cover", *(f"{covered:.0%}" for *_, covered in figures)]

    print_table([f"{title}, runs fitted", *map(str, SIZES)], rows())


def against_twice_the_runs(cases):
    def cells(tables):
        for size in SIZES[:-1]:
            ours, theirs = scored(Surrogate(), tables, size), scored(regressors.trees, tables, 2 * size)
            yield f"{ours[0]:.2f} / {theirs[0]:.2f}, {ours[2]:.0%}"

    headers = ["mixkit on N / LightGBM on 2N, coverage", *(f"N = {size}" for size in SIZES[:-1])]
    print_table(headers, ([name, *cells(tables)] for name, tables in cases))


def harder_cases(real, draws):
    rng = np.random.default_rng(SEED)
    for name, runs in real.items():
        yield f"{name}, only the mean", [only(runs, runs.losses.mean(1))] * draws
        yield (
            f"{name}, one unnamed metric",
            [only(runs, rng.choice(runs.losses, axis=1)) for _ in range(2 * draws)],
        )
        some = replace(runs, tasks=runs.tasks[3::6], losses=runs.losses[:, 3::6]) if name == "Olmix" else runs
        yield f"{name}, split into 64 domains", [split_domains(some, 64, rng) for _ in range(draws)]
    for law, domains in product(LAWS, (3, 12, 64)):
        tables = [
            simulate(law, design, domains, 6, noise, rng) for design in DESIGNS for noise in (0.1, 0.4, 1.0)
        ]
        yield f"{law}, {domains} domains", tables


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--draws", type=int, default=10)
    parser.add_argument("--part", choices=["published", "harder", "speed"], default="published")
    arguments = parser.parse_args()
    data = arguments.data
    real = {
        "RegMix": read_runs(
            data / "regmix/train_mixture_1m.csv", data / "regmix/train_pile_loss_1m.csv"
        ).runs,
        "Olmix": read_runs(data / "olmix/dclm_ratios.csv", data / "olmix/dclm_metrics.csv").runs,
    }
    if arguments.part == "published":
        for title, runs in real.items():
            published(title, runs, arguments.draws)
    elif arguments.part == "harder":
        against_twice_the_runs(harder_cases(real, arguments.draws))
    else:
        shapes = ((12, 8, 8), (32, 24, 110), (512, 17, 13), (512, 64, 110))
        print_table(["runs", "domains", "metrics", "seconds a fit"], ([*s, fit_seconds(*s)] for s in shapes))


def fit_seconds(size, domains, tasks):
    runs = simulate("skills", "skewed", domains, tasks, 0.2, np.random.default_rng(SEED), size)
    started = time.perf_counter()
    Surrogate().fit(runs)
    return f"{time.perf_counter() - started:.2f}"


if __name__ == "__main__":
    main()
