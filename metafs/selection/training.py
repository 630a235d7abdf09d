"""The rows that a filter, model or objective may learn from."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from metafs.arrays import Array, Floats, Indices


@dataclass(frozen=True)
class Training:
    """Training rows only. `X` has no missing values; it is a float array or a sparse matrix.

    For classification, `y` holds the codes 0 to k - 1. Rows that share a value of `groups`
    must never be used to predict each other.
    """

    X: Any
    y: Array
    task: Literal["classification", "regression"] = "classification"
    groups: Array | None = None
    sample_weight: Floats | None = None
    seed: int = 0
    n_jobs: int | None = None

    @property
    def weights(self) -> Floats:
        """`sample_weight`, or ones."""
        return np.ones(len(self.y)) if self.sample_weight is None else self.sample_weight

    def with_table(self, X: Any) -> Self:
        return replace(self, X=X)

    def rows(self, rows: Indices) -> Self:
        """Some of the rows. Class codes keep their meaning, so a code may now be absent."""
        return replace(
            self,
            X=self.X[rows],
            y=self.y[rows],
            groups=None if self.groups is None else self.groups[rows],
            sample_weight=None if self.sample_weight is None else self.sample_weight[rows],
        )
