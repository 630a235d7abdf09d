"""Fills gaps with training medians."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from metafs.arrays import Floats, Indices
from metafs.tables import column_blocks, dense


def medians(X: Any) -> Floats:
    """Each column's median over its known values; 0 where it has none."""
    X = X.tocsc() if sparse.issparse(X) else X
    result = np.empty(X.shape[1])
    for block in column_blocks(X):
        # Sorting puts NaN last, and is many times quicker than nanmedian on short columns.
        ordered = np.sort(dense(X[:, block]), axis=0)
        known = np.count_nonzero(~np.isnan(ordered), axis=0)
        middle = np.take_along_axis(ordered, np.array([(known - 1) // 2, known // 2]), axis=0)
        result[block] = np.nan_to_num(middle.mean(axis=0, dtype=np.float64))
    return result


def fill_missing(X: Any, fill: Callable[[Indices], Floats]) -> Any:
    """X itself if it has no NaN; else a copy, with `fill(columns)` in the gaps of those columns."""
    gaps = np.isnan(X.data if sparse.issparse(X) else X)
    if not gaps.any():
        return X
    filled = X.copy()
    places = X.indices[gaps] if sparse.issparse(X) else np.nonzero(gaps)[1]
    columns, position = np.unique(places, return_inverse=True)
    (filled.data if sparse.issparse(X) else filled)[gaps] = fill(columns)[position]
    return filled
