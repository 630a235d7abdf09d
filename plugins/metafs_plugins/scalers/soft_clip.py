"""Scaling that outliers cannot dominate."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from pydantic import PositiveFloat
from sklearn.base import BaseEstimator, TransformerMixin

from metafs import Scaler
from metafs.arrays import Floats
from metafs.layers import Activation, Layer, Scale

_GROSS_DEVIATIONS = 5


@dataclass(frozen=True, kw_only=True)
class SoftClip(Scaler):
    """limit * tanh(z / limit) of each column's z-scores."""

    limit: PositiveFloat = 1.5

    def transformer(self) -> Any:
        return SoftClipScaler(self.limit)


class SoftClipScaler(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[misc, call-arg]
    def __init__(self, limit: float = 1.5) -> None:
        self.limit = limit

    def fit(self, X: Floats, y: Any = None, sample_weight: Floats | None = None) -> Self:
        weights = np.ones(len(X)) if sample_weight is None else sample_weight
        weights = (weights / weights.sum()).astype(X.dtype)
        # Measuring from a row keeps a constant column exactly zero; a unit range, squares finite.
        deviations = X - X[0]
        unit = np.maximum(np.abs(deviations).max(axis=0), np.finfo(X.dtype).tiny)
        deviations /= unit
        centre = weights @ deviations
        deviations -= centre
        squares = np.square(deviations)
        variance = weights @ squares
        limit = _GROSS_DEVIATIONS**2 * variance
        wild = np.flatnonzero(squares.max(axis=0) > limit)
        spread = np.sqrt(variance)
        bulk = weights[:, None] * (squares[:, wild] <= limit[wild])
        shift, spread[wild] = _near_the_bulk(deviations[:, wild], bulk, spread[wild])
        centre[wild] += shift
        self.centre_ = X[0] + centre * unit
        self.spread_ = np.where(spread > 0, spread * unit * self.limit, np.finfo(X.dtype).max)
        return self

    def transform(self, X: Floats) -> Floats:
        scaled = X - self.centre_
        scaled /= self.spread_
        np.tanh(scaled, out=scaled)
        scaled *= self.limit
        return np.asarray(scaled)

    def stored_layers(self) -> list[Layer]:
        return [
            Scale(subtract=self.centre_, divide=self.spread_),
            Activation(function="tanh"),
            Scale(multiply=self.limit),
        ]


def _near_the_bulk(deviations: Floats, weights: Floats, spread: Floats) -> tuple[Floats, Floats]:
    """A shift of the centre, and a spread, under which a few gross values flatten no others."""
    weights = weights / weights.sum(axis=0)
    centre = (weights * deviations).sum(axis=0)
    width = np.sqrt((weights * (deviations - centre) ** 2).sum(axis=0))
    # In a column of rare counts the bulk is one value, and the rest are the signal.
    highest = deviations.max(axis=0, where=weights > 0, initial=-np.inf)
    varies = highest > deviations.min(axis=0, where=weights > 0, initial=np.inf)
    shift = np.clip(0, centre - width / 2, centre + width / 2)
    return np.where(varies, shift, 0), np.where(varies, np.minimum(spread, 2 * width), spread)
