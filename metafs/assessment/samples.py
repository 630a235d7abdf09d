"""The rows under assessment, and what a model predicted for some of them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from metafs.arrays import Array, Floats, Indices
from metafs.errors import InputError
from metafs.tables import dense

if TYPE_CHECKING:
    from metafs.selection.target import Task


@dataclass(frozen=True, eq=False)
class Samples:
    """Checked, but otherwise as given: missing values are filled only inside a fold."""

    X: Any
    y: Array
    task: "Task"
    classes: Array | None
    groups: Array | None
    # One code for all the rows of a group, and for copies of a row.
    units: Indices
    sample_weight: Floats | None
    feature_names: Array
    sample_ids: Array

    @classmethod
    def of(
        cls,
        X: Any,
        y: Any,
        *,
        task: "Task",
        groups: Any = None,
        sample_weight: Any = None,
        feature_names: Any = None,
        sample_ids: Any = None,
    ) -> Self:
        # These bring in scikit-learn, which `metafs predict` does without.
        from metafs.folds import independent_units
        from metafs.selection.checks import (
            check_variation,
            checked_table,
            checked_target,
            checked_weights,
        )

        table = checked_table(X, min_rows=2)
        n_rows, n_columns = table.shape
        target, classes = checked_target(y, n_rows, task)
        weights = checked_weights(sample_weight, n_rows)
        check_variation(target, classes, weights)
        units = independent_units(table, groups)
        if isinstance(X, pd.DataFrame):
            # A selector may refer to columns by name.
            table = pd.DataFrame(dense(table), columns=X.columns, copy=False)
            feature_names = X.columns if feature_names is None else feature_names
            sample_ids = X.index if sample_ids is None else sample_ids
        if feature_names is None:
            feature_names = [f"x{column}" for column in range(n_columns)]
        if sample_ids is None:
            sample_ids = range(n_rows)
        return cls(
            X=table,
            y=target if classes is None else classes[target],
            task=task,
            classes=classes,
            groups=None if groups is None else np.asarray(groups),
            units=np.arange(n_rows) if units is None else units,
            sample_weight=weights,
            feature_names=_labels("feature_names", feature_names, n_columns),
            sample_ids=_labels("sample_ids", sample_ids, n_rows),
        )

    def table(self, rows: Indices, columns: Indices | None = None) -> Any:
        is_frame = isinstance(self.X, pd.DataFrame)
        if columns is None:
            return self.X.iloc[rows] if is_frame else self.X[rows]
        return self.X.iloc[rows, columns] if is_frame else self.X[np.ix_(rows, columns)]

    def weights(self, rows: Indices) -> Floats:
        return np.ones(len(rows)) if self.sample_weight is None else self.sample_weight[rows]


@dataclass(frozen=True, eq=False)
class Predictions:
    """For the test rows of one fold. `scores` has a column for each class of the samples."""

    rows: Indices
    predicted: Array
    scores: Floats | None = None
    # Probabilities compare across folds; raw decision values do not.
    calibrated: bool = False
    repeat: int = 0
    fold: int = 0


def pooled(parts: list[Predictions]) -> list[Predictions]:
    """One for each repeat. A rare class misses some folds, so metrics are taken on these."""
    repeats: dict[int, list[Predictions]] = {}
    for part in parts:
        repeats.setdefault(part.repeat, []).append(part)
    return [
        Predictions(
            np.concatenate([part.rows for part in folds]),
            np.concatenate([part.predicted for part in folds]),
            _stacked([part.scores for part in folds]),
            all(part.calibrated for part in folds),
            repeat,
        )
        for repeat, folds in repeats.items()
    ]


def _stacked(scores: list[Floats | None]) -> Floats | None:
    known = [part for part in scores if part is not None]
    return np.vstack(known) if len(known) == len(scores) else None


def _labels(what: str, labels: Any, count: int) -> Array:
    if len(labels) != count:
        raise InputError(f"{what} needs {count} values; got {len(labels)}.")
    return np.fromiter(labels, dtype=object)
