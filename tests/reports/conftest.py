"""Small, real results, made once."""

import re
import sys
from functools import cache
from html import unescape
from types import SimpleNamespace

import matplotlib
import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import SelectKBest

import metafs
from metafs.reports import selection_report, write_comparison_report

NAMES = [
    "<script>alert(1)</script>",
    '"><img src=x onerror=1>',
    r"$\frac{a$ & 5%",
    "$x^2$",
    "_hidden",
    "=SUM(A1:A9)",
    "{{ 7*7 }} &amp;",
    r"[1] \input{x} #~",
    "遺伝子の発現量",
    "Ген β ✓",
    "A_very_long_name_" + "W" * 150 + "_end",
]


def classified(classes, each=24, names=range(12), shift=4.0):
    """Column i is raised in class i."""
    codes = np.repeat(np.arange(len(classes)), each)
    X = np.random.default_rng(0).normal(size=(len(codes), len(names) + 3))
    X[np.arange(len(codes)), codes] += shift
    columns = [name if isinstance(name, str) else f"gene{name}" for name in names]
    return pd.DataFrame(X, columns=[*columns, "u", "v", "w"]), np.array(classes)[codes]


@pytest.fixture(scope="session")
def names():
    """Names that HTML, LaTeX, Matplotlib or a spreadsheet could take for something else."""
    return NAMES


@pytest.fixture(autouse=True)
def no_pyplot(monkeypatch):
    """Any use of pyplot fails, and so does choosing a backend, which imports it."""
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    monkeypatch.delattr(matplotlib, "pyplot", raising=False)


def _selection(X, y, *, permutations=0, repeats=1, **options):
    options = {"recipe": "tlbo-eho", "max_evaluations": 80, "cv": 3, "random_state": 7} | options
    selector = metafs.FeatureSelector(**options)
    assessment = metafs.assess(selector, X, y, cv=3, permutations=permutations, repeats=repeats)
    selector.fit(X, y)
    html = selection_report(selector, assessment, (X, y))
    return SimpleNamespace(selector=selector, assessment=assessment, X=X, y=y, html=html)


def _regression():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, 6))
    y = pd.Series(3 * X[:, 0] - 2 * X[:, 1] + rng.normal(size=80), name="<i>dose</i>")
    X[::9, 0] = np.nan
    return _selection(X, y)


_SELECTIONS = {
    "two classes": lambda: _selection(*classified(["healthy", "ill"]), repeats=2),
    "eleven odd classes": lambda: _selection(
        *classified(NAMES, 8, NAMES), n_features=11, always_include=NAMES
    ),
    "one feature": lambda: _selection(*classified([0, 1]), n_features=1, permutations=2),
    "1,500 features": lambda: _selection(
        *classified(["a", "b"], 15, range(1600)), n_features=1500, prefilter=None
    ),
    "noise": lambda: _selection(*classified(["a", "b"], shift=0)),
    "auto": lambda: _selection(*classified(["a", "b"]), recipe="auto"),
    "regression": _regression,
}


@pytest.fixture(scope="session")
def selection():
    """A function from a case's name to its selector, assessment, X, y and html."""
    return cache(lambda name: _SELECTIONS[name]())


def _broken(X, y):
    raise RuntimeError("<b>no</b> $scores$")


def _data(name, *arguments, **options):
    X, y = classified(*arguments, **options)
    return {"name": name, "X": X, "y": y}


def _quantity():
    X = np.random.default_rng(0).normal(size=(90, 6))
    return {"name": "dose", "X": X, "y": 3 * X[:, 0] + X[:, 1] / 2}


_USELESS = {"name": "useless", "panel": ["u"]}
_BROKEN = {"name": "broken", "selector": SelectKBest(_broken, k=2)}
_STUDIES = {
    "one data set": lambda: {
        "data": [_data("cohort", ["healthy", "ill"], 75)],
        "methods": ["tlbo", _USELESS, _BROKEN, {"recipe": "ga", "max_evaluations": 30}],
        "folds": 5,
        "optimistic": True,
    },
    "odd names": lambda: {
        "title": NAMES[0],
        "data": [_data(NAMES[2], NAMES, 6, NAMES), _data(NAMES[5], NAMES[2:4])],
        "methods": [{"name": name, "recipe": "tlbo"} for name in (NAMES[4], NAMES[7], NAMES[10])],
        "controls": [],
        "folds": 2,
    },
    "two models": lambda: {
        "data": [_quantity()],
        "methods": [{"name": "useless", "panel": [5]}],
        "models": ["svm", "knn"],
        "controls": ["all-features"],
        "metric": "rmse",
        "folds": 5,
    },
    "functions": lambda: {
        "problems": [{"use": "sphere", "dimensions": n, "name": f"sphere {n}"} for n in (2, 3)],
        "methods": ["tlbo", "pso"],
        "max_evaluations": 800,
        "repeats": 8,
    },
    "all failed": lambda: {
        "data": [_data("a", [0, 1])],
        "methods": [_BROKEN],
        "controls": [],
        "folds": 2,
    },
}


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """A function from a case's name to its comparison, the report's folder and its html."""

    @cache
    def run(name):
        comparison = metafs.compare({"max_evaluations": 60} | _STUDIES[name](), n_jobs=1)
        page = write_comparison_report(tmp_path_factory.mktemp("study"), comparison)
        html = page.read_text(encoding="utf-8")
        return SimpleNamespace(comparison=comparison, folder=page.parent, html=html)

    return run


@pytest.fixture(scope="session")
def words():
    """A function from HTML to its text."""
    return lambda html: unescape(" ".join(re.sub("<[^>]*>", " ", html).split()))
