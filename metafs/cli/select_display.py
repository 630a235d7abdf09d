"""What `metafs select` prints: the panel, then how far to trust it, in the report's words."""

import pandas as pd

from metafs.assessment.result import Assessment
from metafs.cli.common import console, print_table
from metafs.data.dataset import Dataset
from metafs.plots.metrics import metric_title, written, written_range
from metafs.reports.selection_answer import answer
from metafs.selection.selector import FeatureSelector

_MOST_LISTED = 100
_OVERALL = ("accuracy", "balanced_accuracy", "auc", "mcc", "r2", "rmse", "mae")
_OF_ONE_CLASS = ("recall", "specificity", "precision")


def print_result(selector: FeatureSelector, assessment: Assessment, data: Dataset) -> None:
    _print_panel(data.feature_names[selector.panel_["column"]].tolist(), assessment)
    if assessment.per_class is not None:
        _print_classes(assessment.per_class)
    _print_metrics(assessment)
    verdict = answer(selector, assessment, data)
    console().print(f"\n{verdict.headline}.", style="bold")
    for sentence in [*verdict.findings.values(), *verdict.cautions]:
        console().print(f"- {sentence}")


def _print_panel(panel: list[str], assessment: Assessment) -> None:
    n_folds, frequency = len(assessment.folds), assessment.frequency
    console().print(f"\nPanel: {len(panel):,} of {len(frequency):,} features\n", style="bold")
    print_table(
        ["Feature", "Also chosen in"],
        ([n, f"{round(frequency[n] * n_folds)} of {n_folds} folds"] for n in panel[:_MOST_LISTED]),
    )
    if len(panel) > _MOST_LISTED:
        console().print(f"... and {len(panel) - _MOST_LISTED:,} more in panel.csv")


def _print_classes(classes: pd.DataFrame) -> None:
    console().print("\nEach class, on unseen samples\n", style="bold")
    print_table(
        ["Class", "Samples", "Sensitivity", "Specificity", "Precision"],
        (
            [
                row.Index,
                row.n,
                _with_interval("recall", row.recall, row.recall_low, row.recall_high),
                written("specificity", row.specificity),
                written("precision", row.precision),
            ]
            for row in classes.itertuples()
        ),
    )


def _print_metrics(assessment: Assessment) -> None:
    repeats = f", repeated {assessment.n_repeats} times" if assessment.n_repeats > 1 else ""
    title = f"Nested {assessment.n_folds}-fold cross-validation{repeats}, with 95% intervals"
    console().print(f"\n{title}\n", style="bold")
    labels = {name: metric_title(name) for name in _OVERALL if name in assessment.metrics}
    if assessment.positive is not None:
        labels |= {n: f"{metric_title(n)} for {assessment.positive}" for n in _OF_ONE_CLASS}
    compared = [each for each in (assessment, assessment.baseline) if each is not None]
    rows = [
        [label, *(_with_interval(name, p.metrics[name], *p.intervals[name]) for p in compared)]
        for name, label in labels.items()
    ]
    if rate := assessment.metrics.get("majority_rate"):
        rows.append([metric_title("majority_rate"), *[written("majority_rate", rate)] * 2])
    print_table(["", "Panel", "All features"], rows)


def _with_interval(metric: str, value: float, low: float, high: float) -> str:
    return f"{written(metric, value)} ({written_range(metric, low, high)})"
