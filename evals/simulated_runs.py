"""Simulated tables of runs, with laws and designs (ways to draw mixes) that the surrogate does not assume."""

import numpy as np

from mixkit.search.surrogates import Runs


def _dense(runs, domains, rng):
    return rng.dirichlet(np.ones(domains), runs)


def _skewed(runs, domains, rng):
    """Around unequal corpus sizes, at many concentrations."""
    sizes = rng.lognormal(0, 1.2, domains)
    return np.array([rng.dirichlet(sizes / sizes.mean() * c) for c in rng.uniform(0.05, 1.0, runs)])


def _sparse(runs, domains, rng):
    """Shares under 3% are cut, so a run holds a few domains."""
    mixes = rng.dirichlet(np.full(domains, min(4 / domains, 0.7)), runs)
    mixes[mixes < 0.03] = 0
    return mixes / mixes.sum(1, keepdims=True)


def _own_domains(mixes, tasks, rng):
    """(domain, task): 1 for a domain of the task's own, likelier a large one."""
    domains = mixes.shape[1]
    return np.eye(domains)[rng.choice(domains, tasks, p=mixes.mean(0))].T


def _power(mixes, tasks, rng):
    """A power law in a linear blend of the shares."""
    own = _own_domains(mixes, tasks, rng)
    return (mixes @ (own + rng.lognormal(-3.5, 1.0, own.shape)) + 1e-3) ** -rng.uniform(0.05, 0.4, tasks)


def _log_linear(mixes, tasks, rng):
    own = _own_domains(mixes, tasks, rng)
    return np.exp(mixes @ (rng.normal(0, 0.7, own.shape) - rng.uniform(0, 4, tasks) * own))


def _skills(mixes, tasks, rng):
    """Like downstream benchmarks: each task blends three skills, and several domains teach each skill."""
    domains = mixes.shape[1]
    teaches = rng.lognormal(-4, 0.7, (domains, 3))
    for skill in range(3):
        teachers = rng.choice(domains, rng.integers(1, 2 + domains // 6), replace=False)
        teaches[teachers, skill] = rng.lognormal(0, 0.6, len(teachers))
    skills = -np.log(mixes ** rng.uniform(0.6, 1.0) @ teaches)
    return skills / skills.std(0) @ rng.dirichlet(np.full(3, 0.3), tasks).T


def _bowl(mixes, tasks, rng):
    """The squared distance from each task's ideal mix."""
    ideals = rng.dirichlet(np.full(mixes.shape[1], 0.5), tasks)
    return np.square(mixes[:, None] - ideals).sum(2)


DESIGNS = {"dense": _dense, "skewed": _skewed, "sparse": _sparse}
LAWS = {"power": _power, "log-linear": _log_linear, "skills": _skills, "bowl": _bowl}


def simulate(law, design, domains, tasks, noise, rng, runs=192):
    """`noise` is a share of each task's spread. A third of its variance is common to a run's tasks."""
    mixes = DESIGNS[design](runs, domains, rng)
    losses = LAWS[law](mixes, tasks, rng)
    losses = (losses - losses.mean(0)) / losses.std(0)
    errors = np.sqrt(1 / 3) * rng.normal(size=(runs, 1)) + np.sqrt(2 / 3) * rng.normal(size=losses.shape)
    losses = 3 + rng.lognormal(-2, 0.6, tasks) * (losses + noise * errors)
    return Runs(tuple(f"d{i}" for i in range(domains)), tuple(f"t{i}" for i in range(tasks)), mixes, losses)


def split_domains(runs, domains, rng):
    """Real losses over more domains: each share is divided at random among unnamed parts of its domain."""
    extra = rng.integers(len(runs.domains), size=domains - len(runs.domains))
    parent = np.concatenate([np.arange(len(runs.domains)), extra])
    parts = rng.gamma(0.5, size=(len(runs), domains)) + 1e-9
    mixes = runs.mixes[:, parent] * parts / (parts @ (parent[:, None] == parent))
    return Runs(tuple(f"d{i}" for i in range(domains)), runs.tasks, mixes, runs.losses)
