"""The layer for the sum of a linear and a kernel model."""

from dataclasses import dataclass

import numpy as np

from metafs.arrays import Floats
from metafs.layers.algebra import Linear, squared_distances
from metafs.layers.layer import Layer


@dataclass(frozen=True, kw_only=True, eq=False)
class Blend(Layer):
    """weights @ x + offset + dual @ similarity(gamma |x - vectors|²)."""

    name = "blend"
    weights: Floats
    offset: Floats
    vectors: Floats
    gamma: float
    dual: Floats

    @staticmethod
    def similarity(squares: Floats) -> Floats:
        """The Laplace kernel, its tip rounded so that rounding errors stay small."""
        return np.asarray(np.exp(-np.sqrt(squares + 1e-3)))

    def __call__(self, X: Floats) -> Floats:
        kernel = self.similarity(self.gamma * squared_distances(X, self.vectors))
        linear = Linear(weights=self.weights, offset=self.offset)
        return linear(X) + Linear(weights=self.dual)(kernel)
