"""Checks a user's table, labels and weights, and turns them into `Training`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array, column_or_1d

from metafs.arrays import Array, Floats
from metafs.errors import InputError
from metafs.folds import independent_units
from metafs.selection.missing import fill_missing, medians
from metafs.selection.target import Task, infer_task
from metafs.selection.training import Training


@contextmanager
def as_input_error() -> Iterator[None]:
    """Pass scikit-learn's complaints about data on as our own."""
    try:
        yield
    except InputError:
        raise
    except ValueError as error:
        raise InputError(str(error)) from error


def checked_table(X: Any, *, min_rows: int = 1) -> Any:
    """A float array or CSR matrix. NaN may stay; text and infinities are refused by place."""
    if isinstance(X, pd.DataFrame):
        for name, column in X.select_dtypes(exclude=["number", "bool"]).items():
            words = column[pd.to_numeric(column, errors="coerce").isna() & column.notna()]
            if len(words):
                raise InputError(f"Column {name!r} is not numeric: it holds {words.iloc[0]!r}.")
    with as_input_error():
        table = check_array(
            X,
            accept_sparse="csr",
            dtype=[np.float64, np.float32],
            ensure_all_finite=False,
            ensure_min_samples=min_rows,
            input_name="X",
        )
    if np.isinf(table.data if sparse.issparse(table) else table).any():
        places = sparse.coo_array(abs(table) == np.inf)
        row, column = int(places.row[0]), int(places.col[0])
        name = X.columns[column] if isinstance(X, pd.DataFrame) else column
        raise InputError(
            f"X contains infinity, first in row {row}, column {name!r}. "
            "Replace it with a number, or with NaN if it is missing."
        )
    return table


def checked_target(y: Any, n_rows: int, task: Task) -> tuple[Array, Array | None]:
    """Class codes and their labels, or quantities and None."""
    if y is None:
        raise InputError("Fitting requires y to be passed, but the target y is None.")
    with as_input_error():
        values = column_or_1d(y, warn=True)
    if len(values) != n_rows:
        raise InputError(f"X has {n_rows} rows, but y has {len(values)} values.")
    if n_missing := int(pd.isna(values).sum()):
        raise InputError(f"Input y contains NaN: {n_missing} of {n_rows} rows have no target.")
    if values.dtype == object and not isinstance(values[0], str):
        values = pd.Series(values).infer_objects().to_numpy()
    if values.dtype.kind == "f" and np.isinf(values).any():
        raise InputError("Input y contains infinity.")
    if task == "regression":
        try:
            return values.astype(np.float64), None
        except ValueError as error:
            raise InputError(f"Regression needs numbers in y: {error}.") from error
    if values.dtype.kind == "f" and (values != np.round(values)).any():
        raise InputError("Classification needs classes, but y is continuous.")
    try:
        classes, codes = np.unique(values, return_inverse=True)
    except TypeError as error:
        raise InputError("y mixes text and numbers. Use one kind of label.") from error
    return codes, classes


def checked_weights(sample_weight: Any, n_rows: int) -> Floats | None:
    if sample_weight is None:
        return None
    with as_input_error():
        weights = np.asarray(sample_weight).astype(np.float64)
    if weights.shape != (n_rows,):
        raise InputError(f"sample_weight needs {n_rows} values; got shape {weights.shape}.")
    if not np.isfinite(weights).all() or (weights < 0).any():
        raise InputError("sample_weight must be finite and not negative.")
    if not weights.any():
        raise InputError("Every sample_weight is zero.")
    return weights


def check_variation(y: Array, classes: Array | None, weights: Floats | None) -> None:
    """Refuse a target that leaves nothing to learn."""
    counted = y if weights is None else y[weights > 0]
    if classes is None and np.ptp(counted) == 0:
        raise InputError(f"y is {counted[0]:g} in every row, so there is nothing to predict.")
    if classes is not None and np.ptp(counted) == 0:
        label = classes.tolist()[counted[0]]
        raise InputError(f"y holds only one class, {label!r}; at least two are needed.")


def as_training(
    X: Any,
    y: Any,
    groups: Any = None,
    sample_weight: Any = None,
    task: str = "auto",
    seed: int = 0,
    n_jobs: int | None = None,
) -> tuple[Training, Array | None]:
    """The checked rows, with gaps filled and copies joined to `groups`; and the class labels."""
    table = checked_table(X, min_rows=2)
    settled = infer_task(y, task)
    target, classes = checked_target(y, table.shape[0], settled)
    weights = checked_weights(sample_weight, table.shape[0])
    check_variation(target, classes, weights)
    units = independent_units(table, groups)
    filled = fill_missing(table, lambda columns: medians(table[:, columns]))
    return Training(filled, target, settled, units, weights, seed, n_jobs), classes
