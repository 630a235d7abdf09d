"""What `metafs select` prints: the panel, then how far to trust it."""

import numpy as np
import pandas as pd

from metafs.assessment.performance import Performance
from metafs.assessment.result import Assessment
from metafs.cli.common import console, print_table

_MOST_LISTED = 100
_LABELS = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "recall": "Sensitivity",
    "specificity": "Specificity",
    "precision": "Precision",
    "auc": "AUC",
    "mcc": "MCC",
    "r2": "R2",
    "rmse": "RMSE",
    "mae": "MAE",
}
_OF_ONE_CLASS = ("recall", "specificity", "precision")
_SHARES = ("accuracy", "balanced_accuracy", *_OF_ONE_CLASS)


def print_result(panel: pd.DataFrame, assessment: Assessment) -> None:
    _print_panel(panel, assessment)
    if assessment.per_class is not None:
        _print_classes(assessment.per_class)
    _print_metrics(assessment)
    for sentence in _remarks(assessment):
        console().print(sentence)


def _print_panel(panel: pd.DataFrame, assessment: Assessment) -> None:
    n_searches = len(assessment.folds)
    console().print(f"\nPanel: {len(panel):,} of {len(assessment.frequency):,} features\n")
    print_table(
        ["Feature", "Also chosen in"],
        (
            [name, f"{round(assessment.frequency[name] * n_searches)} of {n_searches} folds"]
            for name in panel["feature"][:_MOST_LISTED]
        ),
    )
    if len(panel) > _MOST_LISTED:
        console().print(f"... and {len(panel) - _MOST_LISTED:,} more in panel.csv")


def _print_classes(classes: pd.DataFrame) -> None:
    console().print("\nEach class, on unseen samples\n")
    print_table(
        ["Class", "Samples", "Recognised (95% interval)", "Right when predicted"],
        (
            [
                row.Index,
                row.n,
                _with_interval("recall", row.recall, row.recall_low, row.recall_high),
                _number("precision", row.precision),
            ]
            for row in classes.itertuples()
        ),
    )


def _print_metrics(assessment: Assessment) -> None:
    repeats = f", repeated {assessment.n_repeats} times" if assessment.n_repeats > 1 else ""
    console().print(
        f"\nNested {assessment.n_folds}-fold cross-validation{repeats}, with 95% intervals\n"
    )
    compared: list[Performance] = [assessment, *filter(None, [assessment.baseline])]
    rows = [
        [
            f"{label} for {assessment.positive}" if name in _OF_ONE_CLASS else label,
            *(_with_interval(name, p.metrics[name], *p.intervals[name]) for p in compared),
        ]
        for name, label in _LABELS.items()
        if name in assessment.metrics
        and (assessment.positive is not None or name not in _OF_ONE_CLASS)
    ]
    print_table(["", "Panel", "All features"], rows)
    console().print()


def _remarks(assessment: Assessment) -> list[str]:
    remarks = []
    if assessment.classes is None:
        guess, doubtful = "mean", assessment.intervals["r2"][0] <= 0
    else:
        majority = assessment.metrics["majority_rate"]
        remarks.append(f"Always predicting the majority class gives {majority:.1%} accuracy.")
        guess, doubtful = "majority class", assessment.intervals["accuracy"][0] <= majority
    if doubtful:
        remarks.append(f"These data do not show that a panel beats always predicting the {guess}.")
    if test := assessment.permutation:
        remarks.append(
            f"With the labels shuffled {len(test.null)} times, the mean was "
            f"{_number(test.metric, test.null.mean())}: p = {test.p_value:.3g}."
        )
    sizes = assessment.folds["n_features"]
    size = f"{sizes.min()}" if sizes.nunique() == 1 else f"{sizes.min()} to {sizes.max()}"
    remarks.append(f"Each fold chose a panel of its own, of size {size}.")
    if not np.isnan(assessment.stability):
        remarks.append(f"Their stability is {assessment.stability:.2f} (1: identical; 0: random).")
    return remarks


def _with_interval(metric: str, value: float, low: float, high: float) -> str:
    return f"{_number(metric, value)} ({_number(metric, low)} to {_number(metric, high)})"


def _number(metric: str, value: float) -> str:
    if metric in _SHARES:
        return f"{value:.1%}"
    return f"{value:.4g}" if metric in ("rmse", "mae") else f"{value:.3f}"
