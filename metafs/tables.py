"""Helpers for tables that may be sparse, or too large to copy whole."""

from typing import Any

import numpy as np
from scipy import sparse

from metafs.arrays import Array

_NARROWEST_BLOCK = 16


def dense(X: Any) -> Array:
    return np.asarray(X.toarray() if sparse.issparse(X) else X)


def column_blocks(X: Any, height: int | None = None, values: int = 2**22) -> list[slice]:
    """Runs of columns that hold about this many `values`, at `height` (the rows) to a column."""
    width = max(_NARROWEST_BLOCK, values // (height or X.shape[0]))
    return [slice(start, start + width) for start in range(0, X.shape[1], width)]
