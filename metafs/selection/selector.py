"""Feature selection by a recipe, as a scikit-learn estimator."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.metrics import get_scorer_names
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from metafs.arrays import Array, Bools, Floats
from metafs.errors import InputError, unknown
from metafs.folds import make_folds
from metafs.recipes.recipe import Recipe
from metafs.registry import LocalPlugins
from metafs.scoring.fitting import weight_arguments
from metafs.selection.checks import as_input_error, as_training, checked_table
from metafs.selection.copies import condensed
from metafs.selection.job import Job, recoded
from metafs.selection.limits import checked_count, required_columns, size_limits
from metafs.selection.panel_model import PanelModel, is_spec, with_task_tags
from metafs.selection.summary import front_table, panel_table
from metafs.selection.target import Task, declared_task, infer_task
from metafs.specs import as_table, build

_RECIPE_PREFIX = "recipe__"


class FeatureSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Searches for a panel of features, then fits a final model on it.

    Parameters
    ----------
    recipe : a registered name, the path of a TOML file, or a `Recipe`.
    estimator : None for the recipe's own objective and model. A registered model, or a
        scikit-learn estimator, is cross-validated in the search and becomes the final model.
    n_features : "auto" for the recipe to decide, or the exact size of the panel.
    max_features : the most features that the panel may have.
    always_include : names or column numbers. They count toward the size.
    prefilter : "auto" for the recipe's, None to search every column, or a registered filter.
    cv : a number of shuffled, stratified folds; a splitter; or (train, test) pairs.
    scoring : a scikit-learn scorer or its name. The default is accuracy, or R².
    max_evaluations : the budget of the whole fit. The default is the recipe's.
    task : "classification" or "regression", where y and the options leave it unclear.
    callbacks : functions of a step's history record and the population; True stops a search.
    recipe_parameters : changes to the recipe, which `set_params(recipe__NAME=...)` also makes.

    `search_score_` is what the search saw, and is optimistic: `metafs.assess` measures accuracy.
    """

    def __init__(
        self,
        recipe: Any = "auto",
        estimator: Any = None,
        n_features: int | str = "auto",
        max_features: int | None = None,
        always_include: Any = None,
        prefilter: Any = "auto",
        cv: Any = 5,
        scoring: Any = None,
        max_evaluations: int | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        task: str = "auto",
        callbacks: Any = None,
        recipe_parameters: dict[str, Any] | None = None,
    ) -> None:
        self.recipe = recipe
        self.estimator = estimator
        self.n_features = n_features
        self.max_features = max_features
        self.always_include = always_include
        self.prefilter = prefilter
        self.cv = cv
        self.scoring = scoring
        self.max_evaluations = max_evaluations
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.task = task
        self.callbacks = callbacks
        self.recipe_parameters = recipe_parameters

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Samples that share a value of `groups` are never used to predict each other."""
        table = checked_table(X, min_rows=2)
        with as_input_error():
            validate_data(self, X, skip_check_array=True)
        self.n_features_in_ = table.shape[1]
        job = self.job(table, y, groups, sample_weight)
        choice = build(job.recipe.selection.sizer, "sizer").choose(job)
        self.support_ = np.isin(np.arange(table.shape[1]), choice.columns)
        rows = job.training
        self.model_ = (choice.model or job.model).fit(
            rows.X[:, self.support_],
            rows.y if job.classes is None else job.classes[rows.y],
            rows.groups,
            rows.sample_weight,
            calibration=choice.calibration,
        )
        self.recipe_, self.task_, self.n_features_ = job.recipe, rows.task, len(choice.columns)
        self.__dict__.pop("classes_", None)
        if job.classes is not None:
            self.classes_ = job.classes

        last = choice.searches[-1]
        self.result_, self.history_, self.pool_ = last.result, last.result.history, last.pool
        self.n_evaluations_ = sum(found.result.n_evaluations for found in choice.searches)
        self.n_distinct_evaluations_ = sum(s.n_distinct_evaluations for s in choice.searches)
        self.search_score_, self.search_metric_ = choice.score, last.job.objective.metric(last.job)
        self.size_metric_, self.selection_ = job.metric, last.job.recipe.selection
        self.size_curve_ = choice.size_curve
        self.front_ = front_table(last)
        self.panel_ = panel_table(job, choice, self._feature_names())
        return self

    def predict(self, X: Any) -> Array:
        """From the final model. X has all the original columns."""
        panel = self._panel(X)
        return self.model_.predict(panel)

    def _gives_probabilities(self) -> bool:
        unfitted = PanelModel("svm" if self.estimator is None else self.estimator, task=self.task)
        return hasattr(getattr(self, "model_", unfitted), "predict_proba")

    @available_if(_gives_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        """(n, k) probabilities, in the order of `classes_`."""
        panel = self._panel(X)
        return np.asarray(self.model_.predict_proba(panel))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The final model's accuracy on these rows, or its R²."""
        panel = self._panel(X)
        return self.model_.score(panel, y, sample_weight)

    def resolved_recipe(self) -> Recipe:
        """The recipe as it will run: with `recipe_parameters` and the other options applied."""
        changes: dict[str, Any] = {}
        if self.max_evaluations is not None:
            changes["max_evaluations"] = checked_count("max_evaluations", self.max_evaluations)
        if self.prefilter != "auto":
            changes["prefilter"] = self.prefilter
        recipe = self._own_recipe()
        if self.estimator is not None:
            if as_table(recipe.selection.objective)["use"] != "cross-validation":
                changes["objective"] = "cross-validation"
            changes |= {"model": self.estimator} if is_spec(self.estimator) else {"scaler": None}
        return recipe.with_parameters(**changes)

    def make_model(self) -> PanelModel:
        """The unfitted final model, which can be fitted on any columns."""
        selection = self.resolved_recipe().selection
        own = self.estimator is not None and not is_spec(self.estimator)
        return PanelModel(
            self.estimator if own else selection.model,
            selection.scaler,
            task=getattr(self, "task_", None) or self._declared_task() or "auto",
            random_state=self.random_state if isinstance(self.random_state, int) else 0,
            n_jobs=self.n_jobs,
        )

    def job(self, table: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Job:
        """What `fit` hands to the sizer, for a float array or CSR matrix."""
        recipe, task, n_columns = self.resolved_recipe(), self.task_for(y), table.shape[1]
        _check_scoring(self.scoring)
        names = getattr(self, "feature_names_in_", None)
        required = required_columns(self.always_include, names, n_columns)
        sizes = size_limits(self.n_features, self.max_features, len(required), n_columns)
        seed = _seed(self.random_state)
        training, classes = as_training(table, y, groups, sample_weight, task, seed, self.n_jobs)
        model = self.make_model().set_params(task=task, random_state=seed)
        cv = self.cv
        if not isinstance(cv, Integral) or int(cv) < 2:
            # Copies are left to `condensed`, which knows the weights.
            distinct = np.arange(len(training.y))[:, None]
            cv = make_folds(cv, distinct, np.ravel(y), groups=groups, task=task, seed=seed)
        takes_weights = bool(weight_arguments(model.unfitted_estimator(training)))
        training, cv = condensed(training, cv if isinstance(cv, list) else int(cv), takes_weights)
        training, classes = recoded(training, classes)
        prefilter = recipe.selection.prefilter
        return Job(
            training,
            classes,
            recipe,
            model,
            None if prefilter == "none" else build(prefilter, "filter"),
            build(recipe.selection.objective, "objective"),
            self.scoring,
            cv,
            required,
            *sizes,
            callbacks=self.callbacks or (),
        )

    def task_for(self, y: Any) -> Task:
        """What `fit` would take this target for."""
        return infer_task(y, self.task, self.estimator, self.scoring)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        parameters: dict[str, Any] = super().get_params(deep)
        if not deep:
            return parameters
        try:
            flat = self._own_recipe().parameters()
        except InputError:
            # scikit-learn reads parameters to print and clone; mistakes are for `fit` to report.
            flat = {}
        return parameters | {_RECIPE_PREFIX + name: value for name, value in flat.items()}

    def set_params(self, **parameters: Any) -> Self:
        changes = {
            name.removeprefix(_RECIPE_PREFIX): parameters.pop(name)
            for name in list(parameters)
            if name.startswith(_RECIPE_PREFIX)
        }
        super().set_params(**parameters)
        if changes:
            recipe = self._own_recipe()
            current = recipe.parameters()
            changes = {
                name: value
                for name, value in changes.items()
                if name not in current or not np.array_equal(current[name], value)
            }
        if changes:
            # A component that is replaced whole takes its earlier parameters with it.
            earlier = (self.recipe_parameters or {}).items()
            merged = {k: v for k, v in earlier if k.partition("__")[0] not in changes} | changes
            Recipe.load(self.recipe).with_parameters(**merged)
            self.recipe_parameters = merged
        return self

    def __getstate__(self) -> dict[str, Any]:
        # Worker processes then know the plugins that this one registered by call or by file.
        plugins = LocalPlugins()
        return {**({"_plugins": plugins} if plugins else {}), **super().__getstate__()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({name: value for name, value in state.items() if name != "_plugins"})

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return with_task_tags(tags, getattr(self, "task_", None) or self._declared_task())

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return self.support_

    def _declared_task(self) -> Task | None:
        return declared_task(self.task, self.estimator, self.scoring)

    def _own_recipe(self) -> Recipe:
        if not isinstance(self.recipe_parameters, dict | None):
            raise InputError(f"recipe_parameters must be a dict; got {self.recipe_parameters!r}.")
        return Recipe.load(self.recipe).with_parameters(**(self.recipe_parameters or {}))

    def _feature_names(self) -> Array:
        numbered = (f"x{column}" for column in range(self.n_features_in_))
        return np.array(list(getattr(self, "feature_names_in_", numbered)), dtype=object)

    def _panel(self, X: Any) -> Any:
        check_is_fitted(self)
        table = checked_table(X)
        with as_input_error():
            checked = X if hasattr(X, "columns") else table
            validate_data(self, checked, skip_check_array=True, reset=False)
        return table[:, self.support_]


def _check_scoring(scoring: Any) -> None:
    if isinstance(scoring, str) and scoring not in get_scorer_names():
        raise unknown("scoring", scoring, get_scorer_names())
    if not (scoring is None or isinstance(scoring, str) or callable(scoring)):
        raise InputError(f"scoring must be one name or one callable; got {scoring!r}.")


def _seed(random_state: Any) -> int:
    if isinstance(random_state, Integral) and 0 <= int(random_state) < 2**32:
        return int(random_state)
    try:
        return int(np.random.default_rng(random_state).integers(2**31))
    except (TypeError, ValueError):
        raise InputError(
            "random_state must be None, a whole number from 0 or a NumPy generator; "
            f"got {random_state!r}."
        ) from None
