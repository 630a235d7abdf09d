"""Layers that are a formula."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np

from metafs.arrays import Floats
from metafs.layers.layer import Layer


@dataclass(frozen=True, kw_only=True, eq=False)
class Scale(Layer):
    """(x - subtract) / divide * multiply + add, clipped. Each is a number, or one a column."""

    name = "scale"
    subtract: Floats | float = 0.0
    divide: Floats | float = 1.0
    multiply: Floats | float = 1.0
    add: Floats | float = 0.0
    low: Floats | float | None = None
    high: Floats | float | None = None

    def __call__(self, X: Floats) -> Floats:
        # Rounding as the scaler did keeps a value that meets a tree's threshold on its side.
        subtract, divide, multiply, add = (
            np.asarray(term, X.dtype)
            for term in (self.subtract, self.divide, self.multiply, self.add)
        )
        scaled = (X - subtract) / divide * multiply + add
        return np.asarray(np.clip(scaled, self.low, self.high), X.dtype)


@dataclass(frozen=True, kw_only=True, eq=False)
class Linear(Layer):
    """weights @ x + offset, with a row of weights for each output."""

    name = "linear"
    weights: Floats
    offset: Floats | float = 0.0

    def __call__(self, X: Floats) -> Floats:
        return _products(X, self.weights) + self.offset


@dataclass(frozen=True, kw_only=True, eq=False)
class Kernel(Layer):
    """The kernel between x and each row of `vectors`, with libsvm's formulas."""

    name = "kernel"
    vectors: Floats
    gamma: float
    kind: Literal["rbf", "poly", "sigmoid"] = "rbf"
    degree: int = 3
    coef0: float = 0.0

    def __call__(self, X: Floats) -> Floats:
        if self.kind == "rbf":
            return np.asarray(np.exp(-self.gamma * squared_distances(X, self.vectors)))
        inner = self.gamma * _products(X, self.vectors) + self.coef0
        return inner**self.degree if self.kind == "poly" else np.tanh(inner)


@dataclass(frozen=True, kw_only=True, eq=False)
class Votes(Layer):
    """Each class's wins in the contests 0-1, 0-2, ..., 1-2, ...; a positive value is the first's.

    A class's summed margin m adds m / (3 (|m| + 1)), which is too little to outweigh a vote.
    """

    name = "votes"
    n_classes: int

    def __call__(self, X: Floats) -> Floats:
        if X.shape[1] != self.n_classes * (self.n_classes - 1) // 2:
            raise ValueError(f"{X.shape[1]} contests do not suit {self.n_classes} classes")
        pairs = np.array(list(combinations(range(self.n_classes), 2)))
        first, second = (np.arange(self.n_classes)[:, None] == side for side in pairs.T)
        margins = _products(X, first) - _products(X, second)
        wins = _products(X >= 0, first) + _products(X < 0, second)
        return np.asarray(wins + margins / (3 * (np.abs(margins) + 1)))


@dataclass(frozen=True, kw_only=True, eq=False)
class Gaussian(Layer):
    """For each class, the log of its prior times the density of independent normal features."""

    name = "gaussian"
    means: Floats
    variances: Floats
    priors: Floats

    def __call__(self, X: Floats) -> Floats:
        classes = zip(self.means, self.variances, strict=True)
        distances = np.column_stack([_squares((X - m) / np.sqrt(v)) for m, v in classes])
        volumes = np.log(2 * np.pi * self.variances).sum(axis=1)
        return np.asarray(np.log(self.priors) - (volumes + distances) / 2)


@dataclass(frozen=True, kw_only=True, eq=False)
class Memory(Layer):
    """The last state of an LSTM that reads as many columns a step as `inputs` has.

    The rows of its arrays are the input, forget, cell and output gates, in that order.
    """

    name = "lstm"
    inputs: Floats
    recurrent: Floats
    offset: Floats

    def __call__(self, X: Floats) -> Floats:
        state = cell = np.zeros((len(X), self.recurrent.shape[1]))
        for step in np.hsplit(X, X.shape[1] // self.inputs.shape[1]):
            gates = _products(step, self.inputs) + _products(state, self.recurrent) + self.offset
            admit, keep, new, show = np.hsplit(gates, 4)
            cell = _logistic(keep) * cell + _logistic(admit) * np.tanh(new)
            state = _logistic(show) * np.tanh(cell)
        return state


@dataclass(frozen=True, kw_only=True, eq=False)
class Activation(Layer):
    """A function by name. `softmax` takes a lone column for the second of two classes' logit."""

    name = "activation"
    function: str

    def __call__(self, X: Floats) -> Floats:
        return _FUNCTIONS[self.function](X)


def squared_distances(X: Floats, rows: Floats) -> Floats:
    squares = _squares(X)[:, None] + _squares(rows) - 2 * _products(X, rows)
    return np.asarray(np.maximum(squares, 0))


def _products(X: Floats, rows: Floats) -> Floats:
    # Unlike BLAS, einsum rounds a row alike whichever rows come with it.
    return np.asarray(np.einsum("ij,kj->ik", _doubles(X), _doubles(rows)))


def _squares(X: Floats) -> Floats:
    return np.asarray(np.square(_doubles(X)).sum(axis=1))


def _doubles(X: Floats) -> Floats:
    return np.ascontiguousarray(X, dtype=np.float64)


def _logistic(X: Floats) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -X)))


def _softmax(X: Floats) -> Floats:
    logits = _doubles(np.hstack([np.zeros_like(X), X]) if X.shape[1] == 1 else X)
    return _shares(np.exp(logits - logits.max(axis=1, keepdims=True)))


def _shares(X: Floats) -> Floats:
    return np.asarray(X / X.sum(axis=1, keepdims=True))


_FUNCTIONS: dict[str, Callable[[Floats], Floats]] = {
    "asinh": np.arcsinh,
    "identity": np.asarray,
    "log1p": np.log1p,
    "logistic": _logistic,
    "relu": lambda X: np.maximum(X, 0),
    "shares": _shares,
    "softmax": _softmax,
    "tanh": np.tanh,
}
