"""The report of a study."""

from collections.abc import Callable
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from matplotlib.axes import Axes

from metafs import plots
from metafs.atomic import write_atomically
from metafs.csv_text import csv_text
from metafs.data.wording import count
from metafs.plots.metrics import metric_title
from metafs.plots.study import View
from metafs.reports import comparison_tables as tables
from metafs.reports.comparison_answer import answer, unit
from metafs.reports.figure import Figure
from metafs.reports.page import Block, Folded, Gallery, Heading, Section, render, series
from metafs.reports.provenance import described, software
from metafs.reports.table import Table

if TYPE_CHECKING:
    from metafs.studies.comparison import Comparison


def comparison_report(comparison: "Comparison") -> str:
    """The page, as HTML."""
    names = list(comparison.datasets["dataset"])
    sections = [_overview(comparison)] if len(names) > 1 else []
    sections += [_dataset(comparison, name) for name in names]
    if len(comparison.failures):
        sections.append(Section("Failures", [tables.failures(comparison)]))
    sections.append(_methods(comparison))
    scope = f"{count(len(comparison.methods), 'method')} on {count(len(names), unit(comparison))}"
    subject = " · ".join(filter(None, [comparison.title, scope]))
    return render("Comparison", subject, answer(comparison), sections)


def write_comparison_report(folder: str | PathLike[str], comparison: "Comparison") -> Path:
    """Write report.html, predictions.csv and, under tables/, the results as CSV and LaTeX."""
    root = Path(folder)
    for name, frame in comparison.tables().items():
        place = root if name == "predictions" else root / "tables"
        write_atomically(place / f"{name}.csv", csv_text(frame))
    for name, parts in _paper_tables(comparison).items():
        text = "\n".join(table.to_latex() for table in parts if table)
        write_atomically(
            root / "tables" / f"{name}.tex", text or "% This study has no such table.\n"
        )
    write_atomically(root / "report.html", comparison_report(comparison))
    return root / "report.html"


def _paper_tables(study: "Comparison") -> dict[str, list[Table | None]]:
    """Always the same names, so that a rerun leaves no table of an earlier study behind."""
    views = [
        View(study, name, model) for name in study.datasets["dataset"] for model in study.models
    ]
    return {
        "summary": [tables.results(view) for view in views],
        "tests": [tables.tests(view) for view in views],
        "overview": [tables.overview(study, model) for model in study.models],
        "ranks": [tables.ranks(study, model) for model in study.models],
    }


def _overview(study: "Comparison") -> Section:
    blocks: list[Block] = []
    for model in study.models:
        blocks += [Heading(f"Judged by {model}")] * (len(study.models) > 1)
        blocks.append(tables.overview(study, model))
        if (study.friedman["model"] == model).any():
            caption = (
                "A bar joins methods that Friedman's and Nemenyi's tests cannot tell apart at the "
                "5% level. These test every pair, so they are stricter than the tests against the "
                "reference below."
            )
            plot = partial(plots.plot_critical_difference, study, model=model)
            blocks.append(
                Gallery([Figure("Critical-difference diagram", caption, plot, wide=True)])
            )
        blocks += filter(None, [tables.ranks(study, model)])
    return Section(f"Across the {unit(study)}s", blocks)


def _dataset(study: "Comparison", name: str) -> Section:
    blocks: list[Block] = []
    views = [View(study, name, model) for model in study.models]
    for view in views:
        blocks += [Heading(f"Judged by {view.model}")] * (len(views) > 1)
        blocks += filter(None, [tables.results(view), tables.tests(view)])
        if len(view.scored()):
            blocks += _figures(view)
    blocks += _searches(views[0])
    return Section(name, blocks)


def _figures(view: View) -> list[Block]:
    study, figures = view.comparison, []

    def add(title: str, caption: str, plot: Callable[..., Axes]) -> None:
        figures.append(
            Figure(title, caption, partial(plot, study, dataset=view.dataset, model=view.model))
        )

    add(view.title, "Each method's figure, with its 95% interval.", plots.plot_scores)
    caption = "A dot for each run. The box holds the middle half, and its bar is the median."
    if study.kind == "function":
        add("Box plots", caption, plots.plot_boxes)
        return [Gallery(figures)]
    caption = caption.replace("run", "fold") + " Folds share samples, so this is not a test."
    add("Box plots", caption, plots.plot_boxes)
    title = f"{metric_title(study.metric)} against size"
    add(title, "Further left is a smaller panel.", plots.plot_score_against_size)
    performances = view.performances()
    if any(each.roc is not None for each in performances.values()):
        add("ROC curves", "Of the nested, out-of-fold predictions.", plots.plot_method_roc)
    titles = dict(zip(performances, view.names(performances), strict=True))
    first = next(iter(performances.values()))
    if first.classes is None:
        title, plot = "Predictions against observations, nested", plots.plot_predictions
    else:
        title, plot = "Confusion matrices, nested and summed over the runs", plots.plot_confusion
    each = [Figure(titles[m], "", partial(plot, p)) for m, p in performances.items()]
    return [
        Gallery(figures),
        Folded(title, [Gallery(each, small=0 < len(first.classes or ()) <= 3)]),
    ]


def _searches(view: View) -> list[Block]:
    study, figures = view.comparison, []
    if view.rows(study.convergence).empty:
        return []
    caption = "The mean best cost so far; any band spans the middle half of the searches."
    if study.kind != "function":
        caption += " It is what the search minimised on its training samples, not performance."
    if (study.methods["overrides"] != "").any():
        caption += " Costs under other settings may not compare."
    plot = partial(plots.plot_method_convergence, study, dataset=view.dataset)
    figures.append(Figure("Convergence by evaluations", caption, plot))
    if (view.rows(study.contributions)["step"] != "initial").any():
        caption = (
            "Early gains come cheaply, which favours the steps that run first. Only an ablation "
            "shows whether a step is needed."
        )
        plot = partial(plots.plot_method_contributions, study, dataset=view.dataset)
        figures.append(Figure("Operator contributions", caption, plot))
    blocks: list[Block] = [Heading("The searches")] if len(study.models) > 1 else []
    steps = Folded("Operator contributions in numbers", [tables.contributions(view)])
    return [*blocks, Gallery(figures), steps]


def _methods(study: "Comparison") -> Section:
    settings = series(
        (f"{key.replace('_', ' ')} {described(v)}" for key, v in study.settings.items()), most=99
    )
    text = f"Unless its label says otherwise, every method ran with the same settings: {settings}. "
    if study.kind == "function":
        text += "Runs with the same seed were paired, and compared by Wilcoxon's signed-rank test"
    else:
        text += (
            "Performance was estimated by nested cross-validation on shared folds, with selection "
            f"redone on each fold's training samples and the panel judged by {series(study.models)}"
            ". Methods were compared over the folds by Nadeau and Bengio's corrected t-test"
        )
    text += ", two-sided, with Holm's correction for the comparisons against the reference."
    blocks: list[Block] = [*filter(None, [study.description]), text, software(study.versions)]
    blocks.append(tables.methods(study))
    return Section("Methods", blocks + [tables.datasets(study)] * (study.kind != "function"))
