"""The cross-validation that every subset of one problem goes through."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.metrics import check_scoring, get_scorer_names
from sklearn.model_selection import check_cv

from metafs.arrays import Array, Floats, Indices
from metafs.errors import InputError, unknown


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """Everything that a subset's score depends on, but for the subset.

    `X` is an array, a sparse matrix or a DataFrame, and `y` holds the labels as they were given.
    `folds` holds (training rows, test rows). `scoring` is a name, a callable or None.
    """

    X: Any
    y: Any
    estimator: Any
    folds: list[tuple[Indices, Indices]]
    scoring: Any = None
    sample_weight: Floats | None = None
    groups: Array | None = None

    @cached_property
    def scorer(self) -> Any:
        """`scoring` as a callable."""
        return check_scoring(self.estimator, self.scoring)


def checked_validation(
    X: Any,
    y: Any,
    *,
    estimator: Any,
    cv: Any,
    scoring: Any,
    groups: Any,
    sample_weight: Any,
    seed: int,
) -> CrossValidation:
    """Check a user's arguments, and fix the folds and the estimator's seeds."""
    X = _table(X)
    y, groups = (None if values is None else np.asarray(values) for values in (y, groups))
    for name, values in (("y", y), ("groups", groups), ("sample_weight", sample_weight)):
        if values is not None and np.shape(values)[:1] != X.shape[:1]:
            raise InputError(f"X has {X.shape[0]} rows, but {name} has shape {np.shape(values)}.")
    if isinstance(scoring, str) and scoring not in get_scorer_names():
        raise unknown("scoring", scoring, get_scorer_names())
    if not (scoring is None or isinstance(scoring, str) or callable(scoring)):
        raise InputError(f"scoring must be one name or one callable; got {scoring!r}.")
    try:
        estimator = seeded(estimator, seed)
        check_scoring(estimator, scoring)
        splitter = check_cv(cv, y, classifier=is_classifier(estimator))
        rows = np.arange(X.shape[0])
        folds = [(rows[train], rows[test]) for train, test in splitter.split(X, y, groups)]
        weights = None if sample_weight is None else np.array(sample_weight, dtype=np.float64)
    except (IndexError, TypeError, ValueError) as error:
        raise InputError(f"Cannot set up cross-validation: {error}") from error
    if not folds:
        raise InputError("cv gave no folds. A generator can be used only once: pass a list.")
    if weights is not None and not (weights.ndim == 1 and np.isfinite(weights).all()):
        raise InputError("sample_weight must hold one finite number for each row.")
    return CrossValidation(X, y, estimator, folds, scoring, weights, groups)


def _table(X: Any) -> Any:
    if sparse.issparse(X):
        X = X.tocsr()
    elif not hasattr(X, "iloc"):
        X = np.asarray(X)
    if X.ndim != 2 or 0 in X.shape:
        raise InputError(f"X must be a table of samples by features; got shape {X.shape}.")
    return X


def seeded(estimator: Any, seed: int) -> Any:
    """A copy whose fits repeat, or a subset's score would depend on when it was asked for."""
    copy = clone(estimator)
    unset = [
        name
        for name, value in copy.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return copy.set_params(**dict.fromkeys(unset, seed)) if unset else copy
