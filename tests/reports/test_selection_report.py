import re
from dataclasses import replace
from importlib.metadata import version

import matplotlib
import numpy as np
import pytest
from sklearn.exceptions import NotFittedError

import metafs
from metafs.assessment.permutation import PermutationTest
from metafs.data.dataset import Summary
from metafs.reports import selection_report, write_selection_report
from metafs.reports.selection_answer import answer


def dataset(case, names=None, **summary):
    X = np.asarray(case.X)
    names = case.X.columns if names is None else names
    rows = np.arange(len(X))
    return metafs.Dataset(X, case.y, np.array(names), rows, None, None, Summary("", **summary))


def verdict(case, metrics=(), intervals=(), **changes):
    given = case.assessment
    changes |= {"metrics": given.metrics | dict(metrics)}
    changed = replace(given, intervals=given.intervals | dict(intervals), **changes)
    return answer(case.selector, changed, dataset(case))


def test_it_leads_with_the_nested_accuracy(selection, words):
    case = selection("two classes")
    calls = case.assessment.predictions
    accuracy = (calls["true"] == calls["predicted"]).mean()
    headline = words(re.search("<h1>.*</h1>", case.html)[0])
    assert headline.endswith(f"tells healthy from ill with an estimated {accuracy:.1%} accuracy")


def test_it_has_every_part(selection, words):
    text = words(selection("two classes").html)
    for part in (
        *("ROC curves", "Confusion matrix", "Size curve", "Selection frequency", "Heat map"),
        *("Convergence", "95% interval", "nested 3-fold cross-validation, repeated 2 times"),
        *("Selection used seed 7", f"scikit-learn {version('scikit-learn')}"),
    ):
        assert part in text


def test_the_search_score_is_not_stated(selection, words, monkeypatch):
    case = selection("noise")
    monkeypatch.setattr(case.selector, "search_score_", 0.87654)
    text = words(selection_report(case.selector, case.assessment, (case.X, case.y)))
    assert not re.search(r"87\.[67]|0\.87[67]", text)
    assert "Search's own score (optimistic)" in text


def test_noise_makes_no_claim(selection):
    assert "<h1>These data do not show that the panel tells a from b" in selection("noise").html


def test_an_accuracy_that_only_follows_the_majority_makes_no_claim(selection):
    metrics = {"accuracy": 0.93, "majority_rate": 0.9, "balanced_accuracy": 0.7}
    intervals = {"accuracy": (0.85, 0.97), "balanced_accuracy": (0.45, 0.8)}
    assert not verdict(selection("two classes"), metrics, intervals).supported
    intervals["balanced_accuracy"] = (0.55, 0.8)
    balanced = verdict(selection("two classes"), metrics, intervals)
    assert balanced.headline.endswith("70.0% balanced accuracy")
    assert "accuracy is not shown to be higher" in balanced.findings["Against guessing"]


@pytest.mark.parametrize(
    ("null", "supported", "said"),
    [
        ([0.5] * 19, True, "0 of 19 runs did as well (p = 0.050)"),
        ([0.5] * 17 + [1] * 2, False, "2 of 19 runs did as well (p = 0.150)"),
        ([0.5] * 4, True, "So few runs cannot reach significance"),
        ([0.5] * 3 + [1], False, "1 of 4 runs"),
    ],
)
def test_permutations_can_overrule_the_interval(selection, null, supported, said):
    test = PermutationTest("accuracy", 0.9, np.array(null))
    found = verdict(selection("two classes"), permutation=test)
    assert found.supported == supported
    assert said in found.findings["Against guessing"]


@pytest.mark.parametrize(
    ("interval", "said"),
    [
        ((0.5, 0.6), "the panel does better"),
        ((0.5, 0.75), "do not show either to be better"),
        ((0.9, 1.0), "using all of them does better"),
    ],
)
def test_all_features_differ_only_by_their_intervals(selection, interval, said):
    case = selection("two classes")
    baseline = replace(case.assessment.baseline, intervals={"accuracy": interval})
    found = verdict(case, intervals={"accuracy": (0.7, 0.8)}, baseline=baseline)
    assert said in found.findings["Against all features"]


def test_cautions_name_weak_classes_and_batches(selection):
    case = selection("two classes")
    classes = case.assessment.per_class.assign(n=[4, 44], recall=[0.25, 1.0])
    data = dataset(case, batch={"description": "The batch follows the label."})
    cautions = answer(case.selector, replace(case.assessment, per_class=classes), data).cautions
    assert cautions[0] == "The batch follows the label."
    assert "healthy (4)" in cautions[1]
    assert cautions[2] == "Most samples were missed in healthy (25.0% found)."


def test_features_included_by_request_are_declared(selection, words):
    assert "Included by request in every fold: <script>" in words(
        selection("eleven odd classes").html
    )
    assert "Included by request" not in selection("two classes").html


def test_regression(selection, words):
    case = selection("regression")
    text = words(case.html)
    assert f"{case.assessment.metrics['r2']:.1%} of the variance in “<i>dose</i>”" in text
    assert "RMSE" in text
    assert not re.search("ROC|accuracy|\\bnan\\b", text, re.IGNORECASE)


def test_names_come_from_the_dataset_when_the_selector_had_none(selection, words):
    case = selection("regression")
    data = dataset(case, [f"probe{n}" for n in range(6)])
    text = words(selection_report(case.selector, case.assessment, data))
    assert "probe0" in text
    assert not re.search(r"\bx\d\b", text)


def test_panels_of_one_and_of_many(selection, words):
    assert "A panel of 1 feature tells 2 classes apart" in selection("one feature").html
    case = selection("1,500 features")
    assert set(case.selector.get_feature_names_out()) <= set(words(case.html).split())
    assert len(case.html) < 1_000_000


def test_without_an_assessment_it_states_no_performance(selection, words, tmp_path):
    case = selection("one feature")
    page = write_selection_report(tmp_path / "a" / "r.html", case.selector, None, (case.X, case.y))
    text = words(page.read_text(encoding="utf-8"))
    assert "was chosen, but not assessed" in text
    assert "95%" not in text


def test_the_users_matplotlib_settings_neither_matter_nor_change(selection):
    case = selection("one feature")
    own = {"text.usetex": True, "figure.facecolor": "black", "svg.image_inline": False}
    with matplotlib.rc_context(own | {"font.size": 30, "figure.autolayout": True}):
        before = dict(matplotlib.rcParams.copy())
        html = selection_report(case.selector, case.assessment, (case.X, case.y))
        assert dict(matplotlib.rcParams.copy()) == before
    assert html == case.html


def test_mismatched_inputs_are_refused(selection):
    case, other = selection("two classes"), selection("regression")
    with pytest.raises(metafs.InputError, match="same features"):
        selection_report(case.selector, other.assessment, (case.X, case.y))
    with pytest.raises(metafs.InputError, match=r"Dataset, or \(X, y\)"):
        selection_report(case.selector, case.assessment, case.X)
    with pytest.raises(NotFittedError):
        selection_report(metafs.FeatureSelector(), None, (case.X, case.y))
