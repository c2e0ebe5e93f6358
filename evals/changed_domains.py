"""What earlier runs are worth once the domains or the scale have changed, on RegMix's runs.

    python evals/changed_domains.py DATA [--draws 12]

DATA holds regmix/. Each draw changes other domains. Names are hidden, except for which domain is which.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import regressors
from estimate import TABLES, pair, ranks
from scipy.optimize import minimize
from scipy.special import softmax
from timing import print_table

from mixkit.search.matching import lay_out, match_domains
from mixkit.search.samplers.acquisition import best_mix
from mixkit.search.samplers.bayesian import BayesianSampler
from mixkit.search.surrogates import Runs, Surrogate
from mixkit.search.tables.reader import read_runs
from mixkit.space import Space

OLD, NEW, ALONE = 128, 4, 32
SEED = 17


def table(data, size):
    runs = read_runs(*(data / "regmix" / f"{name}.csv" for name in TABLES[size])).runs
    domains, tasks = (
        [f"{kind}{n}" for n in range(len(each))] for kind, each in (("d", runs.domains), ("t", runs.tasks))
    )
    return replace(runs, domains=tuple(domains), tasks=tuple(tasks))


def without(runs, column):
    """Keep the runs that have none of a domain, and drop its column."""
    kept = runs.take(runs.mixes[:, column] == 0)
    return replace(
        kept, domains=tuple(np.delete(runs.domains, column).tolist()), mixes=np.delete(kept.mixes, column, 1)
    )


def as_one(runs, columns):
    mixes = np.column_stack([np.delete(runs.mixes, columns, 1), runs.mixes[:, columns].sum(1)])
    return replace(runs, domains=(*np.delete(runs.domains, columns).tolist(), "both"), mixes=mixes)


def changed(kind, runs, column, other):
    """Give the earlier runs, other runs over today's domains, and what a user would say of the change."""
    first, rest = runs.take(np.arange(len(runs) // 2)), runs.take(np.arange(len(runs) // 2, len(runs)))
    names = [runs.domains[column], runs.domains[other]]
    if kind == "added":
        return without(first, column), rest.take(rest.mixes[:, column] > 0), {}
    if kind == "removed":
        return first, without(rest, column), {}
    if kind == "split":
        return as_one(first, [column, other]), rest, {name: ["both"] for name in names}
    if kind == "merged":
        return first, as_one(rest, [column, other]), {"both": names}
    # Revised: under one name, a domain's text gives way to another's.
    old, new = without(first, other), without(rest, column)
    return old, replace(new, domains=tuple(names[0] if it == names[1] else it for it in new.domains)), {}


def learning(old, domains, sizes, was=None, revised=()):
    changes = match_domains(dict.fromkeys(old.domains), dict.fromkeys(domains), was, revised)
    return Surrogate().with_earlier(lay_out(old, changes, dict(zip(domains, sizes, strict=True)), old.tasks))


def chosen_domains(runs, draws):
    """Yield shuffled runs and two domains: large enough to matter, and absent from a fifth of the runs."""
    usable = np.flatnonzero(((runs.mixes == 0).mean(0) > 0.2) & (runs.mixes.mean(0) > 0.02))
    for draw in range(draws):
        rng = np.random.default_rng([SEED, draw])
        column = usable[draw % len(usable)]
        yield runs.take(rng.permutation(len(runs))), column, rng.choice(usable[usable != column])


def ranking(runs, draws):
    for kind in ("added", "removed", "split", "merged", "revised"):
        figures = []
        for shuffled, column, other in chosen_domains(runs, draws):
            old, new, was = changed(kind, shuffled, column, other)
            few, more, unseen = (new.take(np.arange(len(new))[part]) for part in np.s_[:NEW, :ALONE, ALONE:])
            revised = [runs.domains[column]] * (kind == "revised")
            informed = learning(
                old.take(np.arange(min(OLD, len(old)))), new.domains, few.mixes.sum(0) + 1, was, revised
            )
            fits = informed.fit(few), Surrogate().fit(few), Surrogate().fit(more)
            predicted = [
                *(fit.task_means(unseen.mixes) for fit in fits),
                regressors.trees(more, unseen.mixes),
            ]
            figures.append([ranks(each, unseen.losses) for each in predicted])
        yield kind, *map(pair, np.swapaxes(figures, 0, 1))


def by_olmix(old):
    """Minimise its law plus 0.05 times the divergence from the natural shares: here, the mean mix."""
    natural, law = old.mixes.mean(0), regressors.fit_log_linear(old)

    def cost(logits):
        mix = softmax(logits)
        return law(mix[None]).mean() + 0.05 * mix @ np.log(mix / natural + 1e-12)

    return softmax(minimize(cost, np.log(natural), method="L-BFGS-B").x)


def frozen(old_best, old, column, run):
    """Olmix's way: keep the old best mix's ratios, and fit its law to the new domain's share alone."""
    before = np.insert(old_best, column, 0)

    def mixes(shares):
        return np.outer(1 - shares, before) + np.outer(shares, np.eye(len(before))[column])

    tried, grid = np.geomspace(0.01, 0.4, NEW), np.geomspace(0.001, 0.5, 200)
    losses = np.array([run(mix) for mix in mixes(tried)])
    seen = Runs(("new", "old"), old.tasks, np.column_stack([tried, 1 - tried]), losses)
    return mixes(grid)[regressors.log_linear(seen, np.column_stack([grid, 1 - grid])).mean(1).argmin()]


def searched(old, domains, run, seed):
    space = Space.within(domains)
    sampler = BayesianSampler(space, seed, learning(old, domains, np.ones(len(domains))))
    runs = Runs(domains, old.tasks, np.empty((0, len(domains))), np.empty((0, len(old.tasks))))
    for _ in range(NEW):
        mix = sampler.ask(runs, NEW + 1).mix
        runs = replace(runs, mixes=np.vstack([runs.mixes, mix]), losses=np.vstack([runs.losses, run(mix)]))
    return sampler.ask(runs, NEW + 1).mix


def regrets(runs, draws):
    """The truth is a fit to all the runs, and a new run is its prediction with each task's noise."""
    truth, space = Surrogate().fit(runs), Space.within(runs.domains)
    noise = (runs.losses - truth.task_means(runs.mixes)).std(0)
    least, figures = truth.mean(best_mix(truth, space, np.random.default_rng(0)))[0], []
    for seed, (shuffled, column, _) in enumerate(chosen_domains(runs, draws)):
        rng, old = np.random.default_rng(seed), without(shuffled, column)
        old = old.take(np.arange(min(OLD, len(old))))

        def run(mix, rng=rng):
            return truth.task_means(mix)[0] + rng.normal(0, noise)

        old_bests = by_olmix(old), best_mix(Surrogate().fit(old), Space.within(old.domains), rng)
        by_freezing = [frozen(each, old, column, run) for each in old_bests]
        mixes = [searched(old, runs.domains, run, seed), *by_freezing, space.uniform()]
        figures.append(truth.mean(np.array(mixes)) - least)
    return [f"{each.mean():.4f} ± {each.std() / np.sqrt(draws):.4f}" for each in np.transpose(figures)]


def scales(small, large, draws):
    informed = learning(small, small.domains, np.ones(len(small.domains)))
    for count in (4, 8, 16):
        figures = []
        for draw in range(draws):
            order = np.random.default_rng([SEED, draw]).permutation(len(large))
            few, unseen = large.take(order[:count]), large.take(order[16:])
            scores, row = unseen.losses.mean(1), []
            for fit in (informed.fit(few), Surrogate().fit(few), informed.prior):
                predicted = fit.task_means(unseen.mixes)
                row.append(
                    (*ranks(predicted, unseen.losses), np.sqrt(np.mean((predicted.mean(1) - scores) ** 2)))
                )
            figures.append(row)
        yield count, *("{:.3f} / {:.3f}, {:.4f}".format(*each) for each in np.mean(figures, 0))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--draws", type=int, default=12)
    given = parser.parse_args()
    runs_1m, runs_1b = (table(given.data, size) for size in TABLES)
    methods = [f"{NEW} new runs with the old", f"{NEW} alone", f"{ALONE} alone", f"LightGBM on {ALONE}"]
    print_table(["a domain was", *methods], ranking(runs_1m, given.draws))
    print_table(
        ["regret: the search", "Olmix's old mix, frozen", "mixkit's old mix, frozen", "uniform"],
        [regrets(runs_1m, given.draws)],
    )
    print_table(
        ["1B runs", "with the 1M runs", "alone", "the 1M runs alone"], scales(runs_1m, runs_1b, given.draws)
    )
