"""Everything that out-of-fold predictions say about a model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from metafs.assessment.classification import ClassOutcomes
from metafs.assessment.intervals import Interval, design_effect, percentiles, resampled_sums
from metafs.assessment.metrics import class_code, error_metrics, error_terms, regression_metrics
from metafs.assessment.samples import Predictions, Samples, pooled
from metafs.errors import InputError


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Performance:
    """Metrics with 95% intervals, and the predictions behind them.

    Precision to FPR, and the AUC, are those of `positive`; if it is None, means over the classes.
    """

    task: str
    metrics: dict[str, float]
    intervals: dict[str, Interval]
    interval_method: str
    predictions: pd.DataFrame
    classes: list[Any] | None = None
    positive: Any = None
    per_class: pd.DataFrame | None = None
    confusion: pd.DataFrame | None = None
    roc: pd.DataFrame | None = None

    @property
    def headline(self) -> str:
        """The name of the metric to lead with."""
        return headline(self.task)

    @property
    def table(self) -> pd.DataFrame:
        ends = pd.DataFrame(self.intervals, index=["low", "high"]).T
        return pd.DataFrame({"value": self.metrics}).join(ends).rename_axis("metric")

    def to_dict(self) -> dict[str, Any]:
        """All but the predictions, as values that JSON can hold."""
        values = {
            "task": self.task,
            "classes": self.classes,
            "positive": self.positive,
            "metrics": self.metrics,
            "intervals": self.intervals,
            "interval_method": self.interval_method,
            "per_class": None if self.per_class is None else self.per_class.reset_index(),
            "confusion": None if self.confusion is None else self.confusion.to_numpy(),
            "roc": self.roc,
        }
        return {name: plain(value) for name, value in values.items()}

    def __repr__(self) -> str:
        low, high = self.intervals[self.headline]
        figure = f"{self.headline} {self.metrics[self.headline]:.3f}"
        return f"<{type(self).__name__}: {figure}, 95% interval {low:.3f} to {high:.3f}>"


def headline(task: str) -> str:
    return "accuracy" if task == "classification" else "r2"


def summarise(
    samples: Samples, parts: list[Predictions], *, positive: Any = None, seed: int = 0
) -> Performance:
    """The performance that these folds show. `seed` drives the bootstrap."""
    values = mean_metrics(samples, parts, positive=positive)
    method = f"bootstrap over {'samples' if samples.groups is None else 'groups'}"
    effect = 1.0
    if len(parts) > 1:  # One model's predictions of new samples are independent.
        error = (1 - values["r2"]) / 2 if "r2" in values else 1 - values["balanced_accuracy"]
        effect = design_effect(error)
        method += f"; design effect {effect:.1f} for the folds' shared training samples"
    if samples.classes is None:
        return Performance(
            task=samples.task,
            metrics=values,
            intervals=_error_intervals(samples, parts, values, seed, effect),
            interval_method=method,
            predictions=_prediction_table(samples, parts),
        )
    outcomes = ClassOutcomes(samples, parts, positive)
    if samples.groups is None:
        method = f"Wilson for shares of samples, otherwise a {method}"
    return Performance(
        task=samples.task,
        metrics=values,
        intervals=outcomes.intervals(seed, effect),
        interval_method=method,
        predictions=_prediction_table(samples, parts),
        classes=samples.classes.tolist(),
        positive=outcomes.positive,
        per_class=outcomes.per_class(effect),
        confusion=outcomes.confusion(),
        roc=outcomes.roc(),
    )


def mean_metrics(
    samples: Samples, parts: list[Predictions], *, positive: Any = None
) -> dict[str, float]:
    """The metrics alone: taken on each repeat's pooled folds, and averaged."""
    if samples.classes is not None:
        return ClassOutcomes(samples, parts, positive).metrics()
    check_positive(samples, positive)
    repeats = [
        regression_metrics(samples.y[r.rows], r.predicted, sample_weight=samples.weights(r.rows))
        for r in pooled(parts)
    ]
    return {name: float(np.mean([repeat[name] for repeat in repeats])) for name in repeats[0]}


def check_positive(samples: Samples, positive: Any) -> None:
    if samples.classes is not None:
        class_code(samples.classes, positive)
    elif positive is not None:
        raise InputError(f"The target is a quantity, so it has no positive class {positive!r}.")


def plain(value: Any) -> Any:
    """Lists, dicts and Python's own scalars. An undefined number becomes None."""
    if isinstance(value, pd.DataFrame):
        value = value.to_dict("list")
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not np.isfinite(value) else value


def _error_intervals(
    samples: Samples, parts: list[Predictions], values: dict[str, float], seed: int, effect: float
) -> dict[str, Interval]:
    rows = np.concatenate([part.rows for part in parts])
    terms = error_terms(samples.y[rows], np.concatenate([part.predicted for part in parts]))
    sums = resampled_sums(terms, samples.units[rows], samples.weights(rows), seed, effect)
    return {name: percentiles(values[name], drawn) for name, drawn in error_metrics(sums).items()}


def _prediction_table(samples: Samples, parts: list[Predictions]) -> pd.DataFrame:
    tables = []
    for part in parts:
        columns = {
            "sample": samples.sample_ids[part.rows].tolist(),
            "row": part.rows,
            "repeat": part.repeat,
            "fold": part.fold,
            "true": samples.y[part.rows],
            "predicted": part.predicted,
        }
        if samples.classes is not None and part.scores is not None:
            names = [
                f"{'probability' if part.calibrated else 'score'}_{c}" for c in samples.classes
            ]
            columns |= dict(zip(names, part.scores.T, strict=True))
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables).sort_values(["repeat", "row"], ignore_index=True)
