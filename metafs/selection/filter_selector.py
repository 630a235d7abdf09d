"""A registered filter as a scikit-learn selector."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from metafs.arrays import Bools
from metafs.errors import InputError
from metafs.selection.checks import as_training
from metafs.selection.filter import Filter
from metafs.specs import Spec, build


class FilterSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Keeps the columns that a filter ranks highest.

    `filter` is a name, a table such as `{"use": "relieff", "neighbours": 5}`, or a `Filter`.
    With `n_features=None` the filter's own parameters decide how many.
    After `fit`, `columns_` holds the chosen column numbers, best first, and `support_` their mask.
    """

    def __init__(
        self,
        filter: Spec | Filter = "mrmr",
        n_features: int | None = None,
        *,
        task: str = "auto",
        n_jobs: int | None = None,
        random_state: int = 0,
    ) -> None:
        self.filter = filter
        self.n_features = n_features
        self.task = task
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        count = self.n_features
        if count is not None and (not isinstance(count, Integral) or count < 1):
            raise InputError(f"n_features must be a whole number above 0, or None; got {count!r}.")
        chosen = self.filter if isinstance(self.filter, Filter) else build(self.filter, "filter")
        training, _ = as_training(
            X, y, groups, sample_weight, self.task, seed=self.random_state, n_jobs=self.n_jobs
        )
        validate_data(self, X, skip_check_array=True)
        self.n_features_in_ = training.X.shape[1]
        self.task_ = training.task
        self.columns_ = chosen.select(training, count)
        self.support_ = np.zeros(self.n_features_in_, dtype=bool)
        self.support_[self.columns_] = True
        return self

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
