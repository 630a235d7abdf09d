"""scikit-learn's scalers."""

from dataclasses import dataclass
from typing import Any

from sklearn.preprocessing import MinMaxScaler, StandardScaler

from metafs import Scaler


@dataclass(frozen=True, kw_only=True)
class MinMax(Scaler):
    """Maps each column's training range to [0, 1]."""

    def transformer(self) -> Any:
        return MinMaxScaler()


@dataclass(frozen=True, kw_only=True)
class Standard(Scaler):
    """Gives each column a mean of 0 and a standard deviation of 1."""

    def transformer(self) -> Any:
        return StandardScaler()
