"""The plugin classes that supply scikit-learn estimators by name."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from metafs.kernel.component import Component
from metafs.selection.training import Training


@dataclass(frozen=True, kw_only=True)
class Model(Component, ABC):
    """A predictor. One that needs an extra calls `require_extra` in `__post_init__`."""

    kind = "model"

    @abstractmethod
    def estimator(self, training: Training) -> Any:
        """An unfitted scikit-learn estimator suited to the task and size of these rows."""


@dataclass(frozen=True, kw_only=True)
class Scaler(Component, ABC):
    """Preprocessing that treats each column on its own."""

    kind = "scaler"

    @abstractmethod
    def transformer(self) -> Any:
        """An unfitted scikit-learn transformer."""
