"""The rows that a filter, model or objective may learn from."""

from dataclasses import dataclass
from typing import Any, Literal

from metafs.arrays import Array, Floats


@dataclass(frozen=True)
class Training:
    """Training rows only. `X` has no missing values; it is a float array or a sparse matrix.

    For classification, `y` holds the codes 0 to k - 1.
    """

    X: Any
    y: Array
    task: Literal["classification", "regression"] = "classification"
    groups: Array | None = None
    sample_weight: Floats | None = None
    seed: int = 0
    n_jobs: int | None = None
