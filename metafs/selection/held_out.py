"""How the final model does with a panel, on rows that had no part in choosing it."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import check_scoring

from metafs.arrays import Floats, Indices
from metafs.calibration import calibrate, for_all_classes, probabilities
from metafs.errors import InputError
from metafs.selection.job import Job
from metafs.selection.panel_model import fit_estimator, is_spec

_SCORED_BY_LOSS = (None, "accuracy", "balanced_accuracy", "r2")
_LEAST_PROBABILITY = 1e-3


@dataclass(frozen=True)
class Trial:
    """One fold's outputs for its `rows`: quantities, or a decision value for each class."""

    rows: Indices
    outputs: Floats
    score: float | None


@dataclass(frozen=True)
class Verdict:
    """`score` is in the units of the job's scoring; `loss` is 0 if perfect and about 1 if blind.

    For accuracy and R² the loss is the squared error of the calibrated outputs, which goes on
    telling panels apart after their accuracies tie. For another scoring it follows the score.
    """

    score: float
    standard_error: float
    loss: float
    calibration: Floats | None


def try_panel(job: Job, train: Indices, test: Indices, columns: Indices) -> Trial:
    """Fit the job's model to these columns of the `train` rows, and apply it to `test`."""
    whole = job.training.with_table(job.training.X[:, columns])
    seen = whole.rows(train)
    present = np.unique(seen.y)
    scaler, seen = job.model.scale(seen)
    table = job.model.rescale(scaler, whole.X[test])
    target = job.target[train]
    estimator = fit_estimator(job.model.unfitted_estimator(seen), seen, target)
    score = None
    if job.scoring not in _SCORED_BY_LOSS:
        weights = {} if whole.sample_weight is None else {"sample_weight": whole.weights[test]}
        try:
            score = check_scoring(estimator, job.scoring)(
                estimator, table, job.target[test], **weights
            )
        except ValueError as error:
            # A fold that lacks a rare class has no score; anything else is a mistake.
            if job.classes is None or len(present) == len(set(whole.y[test])) == len(job.classes):
                raise InputError(f"Cannot score with {job.metric!r}: {error}") from error
            score = np.nan
    if job.classes is None:
        return Trial(test, np.ravel(estimator.predict(table)), score)
    if hasattr(estimator, "decision_function"):
        decisions = estimator.decision_function(table)
    elif hasattr(estimator, "predict_proba"):
        decisions = np.log(estimator.predict_proba(table) + _LEAST_PROBABILITY)
    else:
        decisions = estimator.predict(table)[:, None] == np.unique(target)
    return Trial(test, for_all_classes(decisions, present, len(job.classes)), score)


def judge(job: Job, trials: Sequence[Trial]) -> Verdict:
    """Pool the trials of one panel size."""
    rows = np.concatenate([trial.rows for trial in trials])
    outputs = np.concatenate([trial.outputs for trial in trials])
    y, weights, calibration = job.training.y[rows], job.training.weights[rows], None
    if job.classes is None:
        errors = (y - outputs) ** 2 / job.training.y.var()
        credits = 1 - errors
    else:
        shares = np.bincount(job.training.y, job.training.weights) / job.training.weights.sum()
        calibration = calibrate(outputs, y, weights, np.log(shares))
        if job.scoring == "balanced_accuracy":
            calibration[1:] -= np.log(shares)
            weights, shares = weights / shares[y], np.full(len(shares), 1 / len(shares))
        chances = probabilities(outputs, calibration)
        errors = ((chances - np.eye(len(shares))[y]) ** 2).sum(axis=1) / (1 - shares @ shares)
        credits = (chances if is_spec(job.model.model) else outputs).argmax(axis=1) == y
    loss = float(np.average(errors, weights=weights))
    if trials[0].score is None:
        score = float(np.average(credits, weights=weights))
        variance = np.average((credits - score) ** 2, weights=weights)
        n_units = len(set(rows if job.training.groups is None else job.training.groups[rows]))
        return Verdict(score, float(np.sqrt(variance / n_units)), loss, calibration)
    scores = np.array([trial.score for trial in trials], dtype=float)
    scores = scores[np.isfinite(scores)]
    if not len(scores):
        raise InputError(
            f"The scoring {job.metric!r} is undefined in every fold. Is a class too rare to be in "
            "each? Use fewer folds, or another scoring."
        )
    error = scores.std(ddof=1) / np.sqrt(len(scores)) if len(scores) > 1 else np.nan
    score = float(scores.mean())
    return Verdict(score, float(error), _shortfall(job, score), calibration)


def _shortfall(job: Job, score: float) -> float:
    """A score as a loss. Errors (negative scores) are measured against a blind model's."""
    blind = DummyRegressor() if job.classes is None else DummyClassifier()
    table = np.zeros((len(job.target), 1))
    blind.fit(table, job.target)
    try:
        with warnings.catch_warnings(action="ignore"):
            floor = float(check_scoring(blind, job.scoring)(blind, table, job.target))
    except (AttributeError, IndexError, ValueError):
        floor = 0.0
    return score / floor if floor < 0 else (1 - score) / (1 - floor if floor < 0.9 else 1)
