"""Tells classes from quantities."""

from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from sklearn.base import is_classifier, is_regressor

from metafs.errors import unknown

Task: TypeAlias = Literal["classification", "regression"]

_MOST_UNNUMBERED_CLASSES = 20
_REGRESSION_SCORERS = ("r2", "explained_variance", "error", "deviance", "d2_pinball", "d2_tweedie")


def declared_task(task: str = "auto", estimator: Any = None, scoring: Any = None) -> Task | None:
    """The task that the options settle, whatever y holds."""
    if task not in ("auto", "classification", "regression"):
        raise unknown("task", task, ["auto", "classification", "regression"])
    if task != "auto":
        return "classification" if task == "classification" else "regression"
    if hasattr(estimator, "__sklearn_tags__") and not isinstance(estimator, type):
        if is_classifier(estimator):
            return "classification"
        if is_regressor(estimator):
            return "regression"
    if isinstance(scoring, str):
        is_quantity = any(part in scoring for part in _REGRESSION_SCORERS)
        return "regression" if is_quantity else "classification"
    return None


def infer_task(y: Any, task: str = "auto", estimator: Any = None, scoring: Any = None) -> Task:
    """The declared task, or else the one that y looks like.

    Fractions are quantities. Whole numbers are classes if they repeat, and are either few or
    numbered from 0 or 1 without gaps.
    """
    if declared := declared_task(task, estimator, scoring):
        return declared
    if isinstance(getattr(y, "dtype", None), pd.CategoricalDtype):
        return "classification"
    column = pd.Series(np.asarray(y).ravel()).infer_objects().dropna()
    if column.empty or column.dtype.kind not in "iuf":
        return "classification"
    values, counts = np.unique(column, return_counts=True)
    if (values != np.round(values)).any():
        return "regression"
    numbered = values[0] in (0, 1) and (np.diff(values) == 1).all()
    repeats = len(values) <= 2 or np.median(counts) > 1
    few = len(values) <= _MOST_UNNUMBERED_CLASSES
    return "classification" if repeats and (few or numbered) else "regression"
