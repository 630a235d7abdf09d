"""The final model: a function of the columns it was fitted on, and of nothing else."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import ClassifierTags, RegressorTags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from metafs.arrays import Array, Floats
from metafs.calibration import by_class, calibrate, for_all_classes, probabilities
from metafs.errors import InputError
from metafs.folds import make_folds
from metafs.scoring.fitting import fit_arguments, weight_arguments
from metafs.selection.checks import as_training, checked_table
from metafs.selection.missing import fill_missing, medians
from metafs.selection.target import declared_task, infer_task
from metafs.selection.training import Training
from metafs.specs import build
from metafs.tables import dense


def is_spec(model: Any) -> bool:
    return isinstance(model, str | Mapping)


def with_task_tags(tags: Any, task: str | None) -> Any:
    """scikit-learn picks its folds and checks its scorers by these."""
    tags.target_tags.required = True
    tags.input_tags.allow_nan = tags.input_tags.sparse = True
    tags.estimator_type = {"classification": "classifier", "regression": "regressor"}.get(
        task or ""
    )
    tags.classifier_tags = None if task == "regression" else ClassifierTags()
    tags.regressor_tags = None if task == "classification" else RegressorTags()
    return tags


class PanelModel(BaseEstimator):  # type: ignore[misc]
    """Fills gaps with training medians, scales, predicts, and calibrates class probabilities.

    `model` is a registered model (a name, or a table with parameters) or a scikit-learn estimator.
    A registered one is fitted on the class codes 0 to k - 1, and an estimator on the labels.
    One without probabilities of its own is calibrated on `cv` folds.
    """

    def __init__(
        self,
        model: Any = "svm",
        scaler: Any = "min-max",
        task: str = "auto",
        cv: Any = 5,
        random_state: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.model = model
        self.scaler = scaler
        self.task = task
        self.cv = cv
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        sample_weight: Any = None,
        calibration: Floats | None = None,
    ) -> Self:
        """A registered model takes a `calibration` from elsewhere in place of its own."""
        table = checked_table(X, min_rows=2)
        task = infer_task(y, self.task, self.model)
        training, classes = as_training(
            table, y, groups, sample_weight, task, self.random_state, self.n_jobs
        )
        self.task_, self.n_features_in_, self.fill_ = task, table.shape[1], medians(table)
        self.__dict__.pop("classes_", None)
        if classes is not None:
            self.classes_ = classes
        self.training_ = training
        self.scaler_, training = self.scale(training)
        estimator = self.unfitted_estimator(training)
        self.estimator_ = fit_estimator(estimator, training, self._target())
        self._calibration: list[Floats | None] = []
        by_logs = getattr(self.estimator_, "decides_by_log_probability", False)
        if classes is None or not (by_logs or _needs_calibration(self.estimator_)):
            self._calibration.append(None)
        elif calibration is not None and is_spec(self.model):
            self._calibration.append(calibration)
        elif by_logs:
            self._calibration.append(np.append(1.0, np.zeros(len(classes))))
        return self

    @property
    def calibration_(self) -> Floats | None:
        """None if the estimator's probabilities stand. It costs `cv` fits, so it waits for use."""
        if not self._calibration:
            self._calibration.append(self._calibrate())
        return self._calibration[0]

    def scale(self, training: Training) -> tuple[Any, Training]:
        """The scaler fitted on these rows, or None, and the rows as the estimator gets them."""
        if self.scaler in (None, "none"):
            return None, training.with_table(self.rescale(None, training.X))
        scaler, table = build(self.scaler, "scaler").transformer(), dense(training.X)
        names = [] if training.sample_weight is None else weight_arguments(scaler)
        scaler.fit(table, **dict.fromkeys(names, training.sample_weight))
        return scaler, training.with_table(self.rescale(scaler, table))

    def unfitted_estimator(self, training: Training) -> Any:
        """The estimator for these scaled rows, with any unset seeds filled in."""
        if is_spec(self.model):
            estimator = build(self.model, "model").estimator(training)
        elif hasattr(self.model, "fit") and not isinstance(self.model, type):
            estimator = self.model
        else:
            raise InputError(
                f"Expected a scikit-learn estimator or a model's name; got {self.model!r}."
            )
        estimator = clone(estimator)
        unset = [
            name
            for name, value in estimator.get_params().items()
            if name.rpartition("__")[2] == "random_state" and value is None
        ]
        return estimator.set_params(**dict.fromkeys(unset, training.seed))

    def scaled(self, X: Any) -> Any:
        """X as the estimator gets it."""
        check_is_fitted(self)
        table = checked_table(X)
        if table.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {table.shape[1]} features, but PanelModel is expecting "
                f"{self.n_features_in_} features as input."
            )
        return self.rescale(self.scaler_, fill_missing(table, self.fill_.__getitem__))

    def rescale(self, scaler: Any, table: Any) -> Any:
        """Filled rows through a scaler that `scale` gave."""
        if scaler is not None:
            return np.asarray(scaler.transform(dense(table)))
        keeps_sparse = (
            sparse.issparse(table)
            and hasattr(self.model, "__sklearn_tags__")
            and get_tags(self.model).input_tags.sparse
        )
        return table if keeps_sparse else dense(table)

    def predict(self, X: Any) -> Array:
        check_is_fitted(self)
        if self.task_ == "regression" or not is_spec(self.model):
            return np.asarray(self.estimator_.predict(self.scaled(X)))
        if not self._calibration:
            # Calibrating will keep this order, and it breaks an SVM's tied votes the same way.
            codes = by_class(self.estimator_.decision_function(self.scaled(X))).argmax(axis=1)
        elif self.calibration_ is None:
            codes = np.asarray(self.estimator_.predict(self.scaled(X)), dtype=np.intp)
        else:
            codes = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[codes])

    def _gives_probabilities(self) -> bool:
        if self._known_task() == "regression":
            return False
        estimator = getattr(self, "estimator_", self.model)
        methods = ("predict_proba", "decision_function")
        return is_spec(estimator) or any(hasattr(estimator, method) for method in methods)

    @available_if(_gives_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        """(n, k) probabilities, in the order of `classes_`."""
        table = self.scaled(X)
        if self.calibration_ is None:
            return np.asarray(self.estimator_.predict_proba(table))
        return probabilities(self.estimator_.decision_function(table), self.calibration_)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy, or R² for regression."""
        predicted = self.predict(X)
        metric = r2_score if self.task_ == "regression" else accuracy_score
        return float(metric(y, predicted, sample_weight=sample_weight))

    def __sklearn_tags__(self) -> Any:
        return with_task_tags(super().__sklearn_tags__(), self._known_task())

    def _known_task(self) -> str | None:
        return getattr(self, "task_", None) or declared_task(self.task, self.model)

    def _target(self) -> Array:
        is_coded = self.task_ == "regression" or is_spec(self.model)
        return self.training_.y if is_coded else self.classes_[self.training_.y]

    def _calibrate(self) -> Floats:
        rows = self.training_.with_table(self.rescale(self.scaler_, self.training_.X))
        target, n_classes = self._target(), len(self.classes_)
        decisions = np.full((len(target), n_classes), np.nan)
        for train, test in make_folds(self.cv, rows.X, rows.y, groups=rows.groups, seed=rows.seed):
            present = np.unique(rows.y[train])
            if len(present) > 1:
                fitted = fit_estimator(self.estimator_, rows.rows(train), target[train])
                values = fitted.decision_function(rows.X[test])
                decisions[test] = for_all_classes(values, present, n_classes)
        seen = ~np.isnan(decisions[:, 0])
        return calibrate(decisions[seen], rows.y[seen], rows.weights[seen])


def fit_estimator(estimator: Any, training: Training, target: Array) -> Any:
    """A fitted clone, which got the weights and groups if it takes them."""
    names = [] if training.sample_weight is None else weight_arguments(estimator)
    arguments = dict.fromkeys(names, training.sample_weight)
    if training.groups is not None:
        arguments |= dict.fromkeys(fit_arguments(estimator, "groups"), training.groups)
    with config_context(enable_metadata_routing=False):
        return clone(estimator).fit(training.X, target, **arguments)


def _needs_calibration(estimator: Any) -> bool:
    return hasattr(estimator, "decision_function") and not hasattr(estimator, "predict_proba")
