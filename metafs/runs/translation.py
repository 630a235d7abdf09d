"""Turns fitted estimators into layers, reading only their documented attributes."""

from collections.abc import Callable
from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import is_classifier

from metafs.arrays import Array, Floats
from metafs.layers import (
    Activation,
    Booster,
    Gaussian,
    Kernel,
    Layer,
    Linear,
    Neighbours,
    Scale,
    Trees,
    Votes,
)
from metafs.layers.layer import through
from metafs.tables import dense


class Unstorable(Exception):
    """Its message completes "The model cannot be stored: ..."."""


def layers_of(parts: list[Any], X: Any, y: Array) -> list[Layer]:
    """The layers for a chain of layers and estimators, which was fitted on X and y."""
    layers: list[Layer] = []
    for place, part in enumerate(parts, 1):
        if isinstance(part, Layer):
            added = [part]
        elif hasattr(part, "stored_layers"):
            added = layers_of(part.stored_layers(), X, y)
        else:
            added = layers_of(_translator(type(part))(part, X, y), X, y)
        layers += added
        if place < len(parts):
            X = through(added, dense(X))
    return layers


def _translator(kind: type) -> Callable[[Any, Any, Array], list[Any]]:
    # By exact class: a subclass may predict in a way of its own.
    if kind.__module__.partition(".")[0] in ("sklearn", "xgboost"):
        for names, translator in _TRANSLATORS.items():
            if kind.__name__ in names.split():
                return translator
        if kind.__module__.startswith("sklearn.linear_model."):
            return _linear
    raise Unstorable(f"{kind.__name__} has no stored form")


def _pipeline(pipeline: Any, X: Any, y: Array) -> list[Any]:
    return [step for _, step in pipeline.steps if step not in (None, "passthrough")]


def _search(search: Any, X: Any, y: Array) -> list[Any]:
    return [search.best_estimator_]


def _imputer(imputer: Any, X: Any, y: Array) -> list[Any]:
    # Gaps are filled before any estimator sees them.
    return []


def _min_max(scaler: Any, X: Any, y: Array) -> list[Any]:
    low, high = scaler.feature_range if scaler.clip else (None, None)
    return [Scale(multiply=scaler.scale_, add=scaler.min_, low=low, high=high)]


def _max_abs(scaler: Any, X: Any, y: Array) -> list[Any]:
    low, high = (-1, 1) if scaler.get_params().get("clip") else (None, None)
    return [Scale(divide=scaler.scale_, low=low, high=high)]


def _standard(scaler: Any, X: Any, y: Array) -> list[Any]:
    centre = scaler.mean_ if scaler.with_mean else 0.0
    return [Scale(subtract=centre, divide=scaler.scale_ if scaler.with_std else 1.0)]


def _robust(scaler: Any, X: Any, y: Array) -> list[Any]:
    centre = scaler.center_ if scaler.with_centering else 0.0
    return [Scale(subtract=centre, divide=scaler.scale_ if scaler.with_scaling else 1.0)]


def _components(pca: Any, X: Any, y: Array) -> list[Any]:
    spread = np.sqrt(pca.explained_variance_) if pca.whiten else 1.0
    return [Scale(subtract=pca.mean_), Linear(weights=pca.components_), Scale(divide=spread)]


def _linear(model: Any, X: Any, y: Array) -> list[Any]:
    if not hasattr(model, "coef_"):
        raise Unstorable(f"{type(model).__name__} has no coefficients")
    outputs = model.decision_function if is_classifier(model) else model.predict
    # Some models centre their input, so that `intercept_` is not their value at the origin.
    offset = np.ravel(outputs(np.zeros((1, X.shape[1]))))
    linear = Linear(weights=np.atleast_2d(dense(model.coef_)), offset=offset)
    if not hasattr(model, "predict_proba"):
        return [linear]
    if len(offset) > 1 and model.get_params().get("loss") == "log_loss":
        return [linear, Activation(function="logistic"), Activation(function="shares")]
    return [linear, Activation(function="softmax")]


def _support_vectors(machine: Any, X: Any, y: Array) -> list[Any]:
    if machine.kernel not in ("linear", "rbf", "poly", "sigmoid"):
        raise Unstorable("its kernel is none of linear, rbf, poly and sigmoid")
    if hasattr(machine, "predict_proba"):
        raise Unstorable("it sets probability=True, which metafs's own calibration makes needless")
    vectors, weights = dense(machine.support_vectors_), dense(machine.dual_coef_)
    votes = []
    if is_classifier(machine) and len(machine.classes_) > 2:
        weights = _contest_weights(weights, machine.n_support_)
        votes = [Votes(n_classes=len(machine.classes_))]
    if machine.kernel == "linear":
        # This way no training sample is stored.
        return [Linear(weights=weights @ vectors, offset=machine.intercept_), *votes]
    variance = dense(X).astype(np.float64).var()
    widths = {"auto": 1 / X.shape[1], "scale": 1 / (X.shape[1] * variance or 1.0)}
    kernel = Kernel(
        vectors=vectors,
        kind=machine.kernel,
        gamma=float(widths.get(machine.gamma, machine.gamma)),
        degree=machine.degree,
        coef0=machine.coef0,
    )
    return [kernel, Linear(weights=weights, offset=machine.intercept_), *votes]


def _contest_weights(dual: Floats, counts: Array) -> Floats:
    """A row for each pair of classes. `dual` has a row for each rival of a vector's own class."""
    owner = np.repeat(np.arange(len(counts)), counts)
    pairs = combinations(range(len(counts)), 2)
    return np.array([dual[j - 1] * (owner == i) + dual[i] * (owner == j) for i, j in pairs])


def _neighbours(model: Any, X: Any, y: Array) -> list[Any]:
    if callable(model.weights) or callable(model.metric) or model.metric_params:
        raise Unstorable("its weights or metric are not given by name alone")
    names = ("n_neighbors", "weights", "algorithm", "leaf_size", "p", "metric")
    parameters = {name: getattr(model, name) for name in names}
    if sparse.issparse(X):
        parameters["algorithm"] = "brute"
    classifies = is_classifier(model)
    return [Neighbours(rows=dense(X), target=y, classifies=classifies, parameters=parameters)]


def _forest(forest: Any, X: Any, y: Array) -> list[Any]:
    trees = [member.tree_ for member in getattr(forest, "estimators_", [forest])]
    return [_joined(trees, [tree.value[:, 0] for tree in trees]), Scale(divide=len(trees))]


def _boosting(model: Any, X: Any, y: Array) -> list[Any]:
    if model.init not in (None, "zero"):
        raise Unstorable("it starts from another estimator")
    trees = [member.tree_ for member in model.estimators_.ravel()]
    outputs = np.tile(np.eye(model.estimators_.shape[1]), (len(model.estimators_), 1))
    values = [tree.value[:, 0] * output for tree, output in zip(trees, outputs, strict=True)]
    total, origin = _joined(trees, values), np.zeros((1, X.shape[1]))
    raw = model.decision_function(origin) if is_classifier(model) else model.predict(origin)
    start = np.ravel(raw) - model.learning_rate * total(origin)[0]
    return [total, Scale(multiply=model.learning_rate, add=start), *_link(model)]


def _joined(trees: list[Any], values: list[Floats]) -> Trees:
    sizes = [tree.node_count for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    left, right, feature, threshold = (
        np.concatenate([getattr(tree, name) for tree in trees])
        for name in ("children_left", "children_right", "feature", "threshold")
    )
    shift = np.repeat(roots, sizes) * (left >= 0)
    return Trees(
        roots=roots,
        left=left + shift,
        right=right + shift,
        feature=feature,
        threshold=threshold,
        values=np.vstack(values) * (left < 0)[:, None],
    )


def _naive_bayes(model: Any, X: Any, y: Array) -> list[Any]:
    densities = Gaussian(means=model.theta_, variances=model.var_, priors=model.class_prior_)
    return [densities, *_link(model)]


def _perceptron(network: Any, X: Any, y: Array) -> list[Any]:
    layers: list[Layer] = []
    for weights, offset in zip(network.coefs_, network.intercepts_, strict=True):
        layers += [
            Linear(weights=weights.T, offset=offset),
            Activation(function=network.activation),
        ]
    return layers[:-1] + _link(network)


def _xgboost(model: Any, X: Any, y: Array) -> list[Any]:
    saved = np.frombuffer(model.get_booster().save_raw("json"), dtype=np.uint8)
    return [Booster(model=saved, zero_is_missing=sparse.issparse(X)), *_link(model)]


def _link(model: Any) -> list[Layer]:
    return [Activation(function="softmax")] if is_classifier(model) else []


_TRANSLATORS = {
    "Pipeline": _pipeline,
    "GridSearchCV RandomizedSearchCV": _search,
    "SimpleImputer": _imputer,
    "MinMaxScaler": _min_max,
    "MaxAbsScaler": _max_abs,
    "StandardScaler": _standard,
    "RobustScaler": _robust,
    "PCA": _components,
    "LinearSVC LinearSVR LinearDiscriminantAnalysis PLSRegression": _linear,
    "SVC NuSVC SVR NuSVR": _support_vectors,
    "KNeighborsClassifier KNeighborsRegressor": _neighbours,
    "DecisionTreeClassifier DecisionTreeRegressor": _forest,
    "RandomForestClassifier RandomForestRegressor": _forest,
    "ExtraTreesClassifier ExtraTreesRegressor": _forest,
    "GradientBoostingClassifier GradientBoostingRegressor": _boosting,
    "GaussianNB": _naive_bayes,
    "MLPClassifier MLPRegressor": _perceptron,
    "XGBClassifier XGBRegressor": _xgboost,
}
