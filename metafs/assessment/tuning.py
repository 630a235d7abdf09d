"""A scikit-learn parameter search around a selector, redone inside each training fold."""

from collections.abc import Mapping
from typing import Any

from sklearn import config_context
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.pipeline import Pipeline

from metafs.errors import InputError
from metafs.folds import make_folds
from metafs.scoring.fitting import fit_arguments
from metafs.selection.checks import as_input_error
from metafs.selection.training import Training


def is_search(selector: Any) -> bool:
    return isinstance(selector, GridSearchCV | RandomizedSearchCV)


def untuned(selector: Any) -> Any:
    return selector.estimator if is_search(selector) else selector


def tuned(search: Any, training: Training) -> Any:
    """The search's estimator, unfitted, with the parameters that do best on these rows."""
    if not hasattr(search.estimator, "predict"):
        raise InputError(
            f"{type(search).__name__} needs a model to score its candidates: give it a "
            "FeatureSelector, or a pipeline that ends in a model."
        )
    X, y, groups = training.X, training.y, training.groups
    cv = 5 if search.cv is None else search.cv
    folds = make_folds(cv, X, y, groups=groups, task=training.task, seed=training.seed)
    # A search keeps `groups` for its own splitter, but hands on the arguments of a step.
    step = Pipeline([("step", search.estimator)])
    name = "param_grid" if isinstance(search, GridSearchCV) else "param_distributions"
    spaces = getattr(search, name)
    spaces = [
        {f"step__{key}": values for key, values in space.items()}
        for space in ([spaces] if isinstance(spaces, Mapping) else spaces)
    ]
    # The winner is fitted later. Any other `refit` says how to pick it.
    refit = False if search.refit is True else search.refit
    inner = clone(search).set_params(estimator=step, cv=folds, refit=refit, **{name: spaces})
    arguments = {
        argument: values
        for parameter, values in (("groups", groups), ("sample_weight", training.sample_weight))
        if values is not None
        for argument in fit_arguments(step, parameter)
    }
    with config_context(enable_metadata_routing=False), as_input_error():
        best = inner.fit(X, y, **arguments).best_params_
    return clone(step).set_params(**clone(best, safe=False))[0]
