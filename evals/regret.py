"""Regret against runs used: mixkit's search beside random search, Optuna's samplers and a fit of random runs.

    python evals/regret.py CORPUS TASKS --cache FOLDER

CORPUS has a folder for each domain. TASKS holds gsm8k_test.jsonl and HumanEval.jsonl.gz. Every method starts
from the uniform mix and sees noisy runs. Its regret is the true score of the mix that it recommends, less the
best true score that any method found. mixkit has its defaults: the floor, the held-back items, and
repeats within the budget. Needs lightgbm, optuna and torch.
"""

import argparse
import functools
import json
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import regressors
import simulated_search
from counter_truth import objectives
from scipy.stats import spearmanr
from timing import print_table

from mixkit.runtime import Runtime
from mixkit.search.surrogates import Runs
from mixkit.seeds import code_digest, fingerprint
from mixkit.space import Space
from mixkit.stored import to_json, write_text

BUDGETS = (6, 12, 24)


class Trial:
    """One search's runs on an objective."""

    def __init__(self, counted, seed):
        self.counted, self.seed = counted, seed
        self.space = Space.within(list(counted.pools))
        domains, tasks = self.space.domains, tuple(counted.texts)
        self.runs = Runs(domains, tasks, np.empty((0, len(domains))), np.empty((0, len(tasks))))

    def run(self, mix):
        losses = self.counted.run(mix, 1000 * (self.seed + 1) + len(self.runs))
        mixes, table = np.vstack([self.runs.mixes, mix]), np.vstack([self.runs.losses, losses])
        self.runs = replace(self.runs, mixes=mixes, losses=table)
        return float(losses.mean())

    def luckiest(self):
        scores = self.runs.losses.mean(1)
        return [self.runs.mixes[scores[:budget].argmin()] for budget in BUDGETS]


def mixkit(counted, seed):
    """One whole search for each budget. Also gives the longest's expected and measured improvements."""
    sampler = counted.sampler(seed)
    outcomes = [
        simulated_search.search(
            sampler, lambda mix, run: counted.metrics(mix, 1000 * (seed + 1) + run - 1), budget
        )
        for budget in BUDGETS
    ]
    runs = outcomes[-1].scored
    gains = [
        (run.expected_improvement, max(min(each.score for each in runs[:place]) - run.score, 0))
        for place, run in enumerate(runs)
        if run.source == "propose"
    ]
    return [sampler.space.mix(outcome.best.ratio) for outcome in outcomes], gains


@functools.cache
def _random_runs(counted, seed):
    trial = Trial(counted, seed)
    for mix in (
        trial.space.uniform(),
        *trial.space.sample(BUDGETS[-1] - 1, 1.0, np.random.default_rng(seed)),
    ):
        trial.run(mix)
    return trial


def random_search(counted, seed):
    return _random_runs(counted, seed).luckiest(), []


def fitted_once(regressor, counted, seed):
    """As RegMix does: predict many random mixes, and average the best thousandth."""
    trial = _random_runs(counted, seed)
    mixes = trial.space.sample(10_000, 1.0, np.random.default_rng([seed, 1]))
    scores = [regressor(trial.runs.take(np.arange(budget)), mixes).mean(1) for budget in BUDGETS]
    return [mixes[np.argsort(predicted)[:10]].mean(0) for predicted in scores], []


def with_optuna(sampler, counted, seed):
    """The sampler's defaults, on weights from 0 to 1 that are then normalised."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
    trial = Trial(counted, seed)

    def objective(asked):
        return trial.run(trial.space.project(np.array([asked.suggest_float(n, 0, 1) for n in counted.pools])))

    study = optuna.create_study(sampler=getattr(optuna.samplers, sampler)(seed=seed))
    study.enqueue_trial(dict.fromkeys(counted.pools, 0.5))
    study.optimize(objective, n_trials=BUDGETS[-1])
    return trial.luckiest(), []


METHODS = {
    "mixkit": mixkit,
    "random search": random_search,
    "Optuna TPE": functools.partial(with_optuna, "TPESampler"),
    "Optuna GP": functools.partial(with_optuna, "GPSampler"),
    "random runs, LightGBM": functools.partial(fitted_once, regressors.trees),
    "random runs, log-linear": functools.partial(fitted_once, regressors.log_linear),
}


def measure(cache, method, counted, seed):
    """The true score at each budget. mixkit's are measured again when its code changes."""
    code = code_digest() if method == "mixkit" else []
    path = cache / f"{fingerprint(method, list(counted.pools), list(counted.texts), seed, code)}.json"
    if not path.exists():
        mixes, gains = METHODS[method](counted, seed)
        write_text(path, to_json({"scores": list(map(counted.truth, mixes)), "gains": gains}))
    return json.loads(path.read_text())


def report(title, counted, results):
    scores = {method: np.array([each["scores"] for each in seeds]) for method, seeds in results.items()}
    best = min(table.min() for table in scores.values())
    uniform = counted.truth(Space.within(list(counted.pools)).uniform())
    print(
        f"\n{title}: mean regret in BPB, with its standard error. The uniform mix's is {uniform - best:.4f}."
    )
    print_table(
        ["method", *(f"{budget} runs" for budget in BUDGETS)],
        (
            [method, *(f"{c.mean() - best:.4f} ± {c.std() / np.sqrt(len(c)):.4f}" for c in table.T)]
            for method, table in scores.items()
        ),
    )
    if gains := [pair for seeds in results.values() for each in seeds for pair in each["gains"]]:
        pearson, spearman = np.corrcoef(np.transpose(gains))[0, 1], spearmanr(gains).statistic
        print(f"\nExpected against measured improvement, {len(gains)} runs: {pearson=:.2f}, {spearman=:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("--cache", type=Path, required=True, help="finished searches are kept here")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    arguments = parser.parse_args()
    with Runtime(arguments.cache / "state") as runtime:
        problems = objectives(arguments.corpus, arguments.tasks, runtime)
        for title, counted in problems.items():
            results = {
                method: [measure(arguments.cache, method, counted, seed) for seed in range(arguments.seeds)]
                for method in arguments.methods
            }
            report(title, counted, results)


if __name__ == "__main__":
    main()
