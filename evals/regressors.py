"""The peers' models of loss against mix. Each fits one model for each task, and predicts (mix, task)."""

import lightgbm
import numpy as np
from scipy.optimize import least_squares

# RegMix's 20 samples a leaf give a constant below 40 runs.
TREES = {"learning_rate": 0.08, "min_data_in_leaf": 2, "min_data_in_bin": 1, "verbose": -1, "num_threads": 1}
ROUNDS = 80


def trees(runs, mixes):
    models = (lightgbm.train(TREES, lightgbm.Dataset(runs.mixes, losses), ROUNDS) for losses in runs.losses.T)
    return np.column_stack([model.predict(mixes, num_threads=1) for model in models])


def log_linear(runs, mixes):
    return fit_log_linear(runs)(mixes)


def fit_log_linear(runs):
    """Olmix's law `c + exp(A . w)`, by least squares with a light ridge for when runs are few."""
    laws = [_log_linear(runs.mixes, losses) for losses in runs.losses.T]
    return lambda mixes: np.column_stack([law(mixes) for law in laws])


def _log_linear(seen, losses):
    centre, scale = losses.mean(), losses.std() or 1.0
    design = np.column_stack([np.ones(len(seen)), seen])
    ridge = 0.03 * np.eye(design.shape[1], design.shape[1] + 1, 1)

    def growth(parameters):
        return np.exp(np.minimum(design @ parameters[1:], 30))

    found = least_squares(
        lambda p: np.r_[p[0] + growth(p) - (losses - centre) / scale, ridge @ p],
        np.r_[-1, np.zeros(design.shape[1])],
        lambda p: np.vstack([np.column_stack([np.ones(len(seen)), growth(p)[:, None] * design]), ridge]),
        method="lm",
        ftol=1e-4,
    ).x
    return lambda mixes: centre + scale * (found[0] + np.exp(found[1] + mixes @ found[2:]))
