"""Random forests."""

from dataclasses import asdict, dataclass
from typing import Any

from pydantic import PositiveInt
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from metafs import Model, Training


@dataclass(frozen=True, kw_only=True)
class RandomForest(Model):
    """scikit-learn's random forest."""

    n_estimators: PositiveInt = 100
    max_depth: PositiveInt | None = None

    def estimator(self, training: Training) -> Any:
        classifies = training.task == "classification"
        forest = RandomForestClassifier if classifies else RandomForestRegressor
        return forest(**asdict(self), random_state=training.seed)
