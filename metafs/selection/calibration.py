"""Turns decision values into probabilities that keep the order of the classes."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from metafs.arrays import Floats, Indices


def probabilities(decisions: Floats, calibration: Floats) -> Floats:
    """(n, k) probabilities from (n, k) decision values, or from (n,) for two classes."""
    result: Floats = softmax(_by_class(decisions) * calibration[0], axis=1)
    return result


def calibrate(decisions: Floats, codes: Indices, weights: Floats | None = None) -> Floats:
    """Temperature scaling (Guo et al. 2017) on decision values for rows the model had not seen."""
    scores = _by_class(decisions)
    n_rows, n_classes = scores.shape
    if not n_rows or not (spread := float(scores.std(axis=1).mean())):
        return np.ones(1)
    # As in Platt's method, a run of right answers is not taken for certainty.
    doubt = 1 / (n_rows / 2 + 2)
    targets = np.where(codes[:, None] == np.arange(n_classes), 1 - doubt, doubt / (n_classes - 1))

    def log_loss(log_scale: float) -> float:
        logs = log_softmax(scores * (np.exp(log_scale) / spread), axis=1)
        return -float(np.average((targets * logs).sum(axis=1), weights=weights))

    best = minimize_scalar(log_loss, bounds=(-7, 5), options={"xatol": 1e-2})
    return np.array([np.exp(best.x) / spread])


def _by_class(decisions: Floats) -> Floats:
    values = np.asarray(decisions, dtype=np.float64)
    return np.column_stack([-values, values]) / 2 if values.ndim == 1 else values
