"""Turns decision values into probabilities.

A calibration is a scale, followed by an offset for each class.
"""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import softmax

from metafs.arrays import Floats, Indices

_OFFSET_STEPS = 5
_OFFSET_PENALTY = 4.0


def probabilities(decisions: Floats, calibration: Floats) -> Floats:
    """(n, k) probabilities from (n, k) decision values, or from (n,) for two classes."""
    result: Floats = softmax(by_class(decisions) * calibration[0] + calibration[1:], axis=1)
    return result


def calibrate(
    decisions: Floats, codes: Indices, weights: Floats, log_priors: Floats | None = None
) -> Floats:
    """Temperature scaling (Guo et al. 2017) on decision values for rows the model had not seen.

    Given `log_priors`, the decisions are taken for log probabilities: what is too sure is drawn
    toward those priors, and a class that is called too seldom, as selection makes a rare one, is
    raised. Without them, the order of the classes in each row is kept.
    """
    scores = by_class(decisions)
    n_rows, n_classes = scores.shape
    priors = np.zeros(n_classes) if log_priors is None else log_priors
    if not n_rows or not (spread := float(scores.std(axis=1).mean())):
        return np.append(1.0, np.zeros(n_classes))
    targets = hedged_targets(codes, n_classes) * (weights / weights.mean())[:, None]

    def calibration(log_scale: float) -> Floats:
        scale = np.exp(log_scale) / spread
        return np.append(scale, max(1 - scale, 0) * priors)

    def loss(log_scale: float) -> float:
        terms = calibration(log_scale)
        return -float((targets * log_softmax(scores * terms[0] + terms[1:])).sum())

    terms = calibration(minimize_scalar(loss, bounds=(-5, 4), options={"xatol": 0.02}).x)
    if log_priors is not None:
        terms[1:] += _offsets(scores * terms[0] + terms[1:], targets)
    return terms


def _offsets(logits: Floats, targets: Floats) -> Floats:
    """Newton steps, each class on its own and held near 0, toward the right share of each class."""
    offsets, weights = np.zeros(logits.shape[1]), targets.sum(axis=1)
    for _ in range(_OFFSET_STEPS):
        chances = np.exp(log_softmax(logits + offsets))
        slope = weights @ chances - targets.sum(axis=0) + _OFFSET_PENALTY * offsets
        offsets -= slope / (2 * weights @ (chances * (1 - chances)) + _OFFSET_PENALTY)
    return offsets


def hedged_targets(codes: Indices, n_classes: int) -> Floats:
    """One-hot rows, softened as in Platt's method: a run of right answers is not certainty."""
    truth = codes[:, None] == np.arange(n_classes)
    doubt = 2 / (len(codes) + 4)
    return np.asarray((1 - doubt) * truth + doubt * truth.mean(axis=0))


def log_softmax(logits: Floats) -> Floats:
    # SciPy's takes ten times as long on the small arrays that optimisers pass again and again.
    shifted = logits - logits.max(axis=1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True)))


def by_class(decisions: Floats) -> Floats:
    """A column for each class, also where there are two."""
    values = np.asarray(decisions, dtype=np.float64)
    return np.column_stack([-values, values]) / 2 if values.ndim == 1 else values


def for_all_classes(decisions: Floats, present: Indices, n_classes: int) -> Floats:
    """Decisions of a model that knows only the classes `present`. The others rank last."""
    values = by_class(decisions)
    result = np.repeat(values.min(axis=1, keepdims=True) - values.std(), n_classes, axis=1)
    result[:, present] = values
    return result
