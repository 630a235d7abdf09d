"""One outer fold: select on its training rows, fit on the panel, predict its test rows."""

from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter
from threadpoolctl import threadpool_limits

from metafs.arrays import Bools, Indices
from metafs.assessment.metrics import class_codes
from metafs.assessment.samples import Predictions, Samples
from metafs.assessment.tuning import is_search, tuned, untuned
from metafs.errors import InputError
from metafs.folds import make_folds
from metafs.scoring.validation import seeded
from metafs.selection.missing import fill_missing, medians
from metafs.selection.panel_model import PanelModel, fit_estimator, is_spec
from metafs.selection.target import Task, infer_task
from metafs.selection.training import Training


@dataclass(frozen=True, eq=False)
class FoldResult:
    support: Bools
    panel: Predictions
    baseline: Predictions | None
    n_train: int
    search_score: float | None
    n_evaluations: int | None
    seconds: float


def task_of(selector: Any, y: Any, estimator: Any = None) -> Task:
    if hasattr(selector, "task_for"):
        return infer_task(y, selector.task_for(y))
    if estimator is None or is_spec(estimator):
        estimator = getattr(selector, "estimator", None)
    return infer_task(y, getattr(selector, "task", "auto"), estimator)


def split_selector(selector: Any, estimator: Any = None) -> tuple[Any, Any]:
    """The part that selects, and the estimator to judge it with: a pipeline may bring its own."""
    steps = _steps(selector)
    selecting = [place for place, (_, step) in enumerate(steps) if hasattr(step, "get_support")]
    if not selecting or isinstance(selector, type):
        raise InputError(
            "Expected a FeatureSelector, a scikit-learn selector or a pipeline that holds one; "
            f"got {selector!r}."
        )
    if selecting[-1] == len(steps) - 1:
        return selector, estimator
    if estimator is None and hasattr(selector, "predict"):
        estimator = Pipeline([step for place, step in enumerate(steps) if place not in selecting])
    return selector[: selecting[-1] + 1], estimator


def run_fold(
    selector: Any,
    samples: Samples,
    train: Indices,
    test: Indices,
    *,
    estimator: Any = None,
    baseline: bool = True,
    seed: int = 0,
    repeat: int = 0,
    fold: int = 0,
) -> FoldResult:
    """`estimator` judges the panel: by default the selector's own final model, or else an SVM.

    `seed` fills in the seeds that the selector and the estimator leave unset.
    """
    selector = seeded(selector, seed)
    is_ours = hasattr(untuned(selector), "make_model")
    if is_ours:
        # The training rows alone might look like another task.
        untuned(selector).set_params(task=samples.task)
    if is_search(selector):
        with threadpool_limits(1):
            best = tuned(selector, _training(samples, train, fill=not is_ours, seed=seed))
        selector = seeded(best, seed)
    selector, estimator = split_selector(selector, estimator)
    if samples.groups is not None:
        _group_inner_folds(selector, samples, train, seed)
    own_model = is_ours and estimator is None
    judge = "svm" if estimator is None else estimator
    model = selector.make_model() if own_model else judging_model(judge, samples.task, seed)
    place = {"repeat": repeat, "fold": fold}
    # BLAS rounds differently on more threads, and a fold must not depend on where it runs.
    with threadpool_limits(1):
        started = perf_counter()
        selector = fit_rows(selector, samples, train, fill=not is_ours)
        seconds = perf_counter() - started
        support = support_of(selector, len(samples.feature_names))
        columns = np.flatnonzero(support)
        if own_model:
            panel = predict_rows(selector.model_, samples, test, columns=columns, **place)
        else:
            panel = judge_panel(model, samples, columns, train, test, **place)
        return FoldResult(
            support=support,
            panel=panel,
            baseline=judge_panel(model, samples, None, train, test, **place) if baseline else None,
            n_train=len(train),
            search_score=getattr(selector, "search_score_", None),
            n_evaluations=getattr(selector, "n_evaluations_", None),
            seconds=seconds,
        )


def judging_model(judge: Any, task: Task, seed: int, scaler: Any = "min-max") -> PanelModel:
    """A registered model gets the scaler; an estimator gets the columns as they are."""
    return PanelModel(judge, scaler if is_spec(judge) else "none", task, random_state=seed)


def judge_panel(
    model: Any,
    samples: Samples,
    columns: Indices | None,
    train: Indices,
    test: Indices,
    *,
    repeat: int = 0,
    fold: int = 0,
) -> Predictions:
    """Fit on these columns (None: all) and predict. An empty panel predicts a constant."""
    if columns is not None and not len(columns):
        model = DummyRegressor() if samples.classes is None else DummyClassifier()
    fitted = fit_rows(model, samples, train, columns=columns)
    return predict_rows(fitted, samples, test, columns=columns, repeat=repeat, fold=fold)


def fit_rows(
    estimator: Any,
    samples: Samples,
    train: Indices,
    *,
    columns: Indices | None = None,
    fill: bool = False,
) -> Any:
    """A clone fitted on these rows, with their groups and weights if it takes them.

    `fill` first replaces missing values by the medians of these rows.
    """
    training = _training(samples, train, columns, fill)
    return fit_estimator(estimator, training, training.y)


def _training(
    samples: Samples,
    train: Indices,
    columns: Indices | None = None,
    fill: bool = False,
    seed: int = 0,
) -> Training:
    X, y = samples.table(train, columns), samples.y[train]
    groups = None if samples.groups is None else samples.groups[train]
    weights = None if samples.sample_weight is None else samples.sample_weight[train]
    return Training(_filled(X) if fill else X, y, samples.task, groups, weights, seed=seed)


def predict_rows(
    model: Any,
    samples: Samples,
    test: Indices,
    *,
    columns: Indices | None = None,
    repeat: int = 0,
    fold: int = 0,
) -> Predictions:
    X = samples.table(test, columns)
    calibrated = samples.classes is not None and hasattr(model, "predict_proba")
    scores = None
    if samples.classes is not None and (calibrated or hasattr(model, "decision_function")):
        values = np.asarray(model.predict_proba(X) if calibrated else model.decision_function(X))
        values = np.column_stack([-values, values]) if values.ndim == 1 else values
        # A class that the training rows lack ranks last.
        scores = np.full((len(test), len(samples.classes)), 0.0 if calibrated else values.min())
        scores[:, class_codes(samples.classes, model.classes_)] = values
    return Predictions(test, np.asarray(model.predict(X)), scores, calibrated, repeat, fold)


def _steps(selector: Any) -> list[tuple[str, Any]]:
    return list(selector.steps) if isinstance(selector, Pipeline) else [("", selector)]


def _group_inner_folds(selector: Any, samples: Samples, train: Indices, seed: int) -> None:
    """A step such as RFECV cross-validates, but its `fit` names no groups: hand it the folds."""
    X, y, groups = samples.table(train), samples.y[train], np.asarray(samples.groups)[train]
    for _, step in _steps(selector):
        if hasattr(step, "cv") and not has_fit_parameter(step, "groups"):
            cv = 5 if step.cv is None else step.cv
            step.set_params(cv=make_folds(cv, X, y, groups=groups, task=samples.task, seed=seed))


def _filled(X: Any) -> Any:
    if isinstance(X, pd.DataFrame):
        return pd.DataFrame(_filled(X.to_numpy()), columns=X.columns, copy=False)
    return fill_missing(X, lambda columns: medians(X[:, columns]))


def support_of(selector: Any, n_columns: int) -> Bools:
    if not isinstance(selector, Pipeline):
        return np.asarray(selector.get_support(), dtype=bool)
    names = getattr(selector, "feature_names_in_", [f"x{column}" for column in range(n_columns)])
    kept = selector.get_feature_names_out(names)
    support: Bools = pd.Index(names).isin(kept)
    if support.sum() != len(kept):
        raise InputError("The pipeline selects among features that are not columns of X.")
    return support
