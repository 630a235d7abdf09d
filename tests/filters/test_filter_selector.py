import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.utils.estimator_checks import parametrize_with_checks

from metafs import FilterSelector, InputError


@parametrize_with_checks([FilterSelector("mrmr", n_features=2)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", ["mrmr", "relieff", "information-gain", "multi-filter", "f-test"])
def test_names_the_chosen_columns_of_a_frame_with_gaps(name):
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    X.iloc[::7, ::3] = np.nan
    selector = FilterSelector(name, n_features=5).set_output(transform="pandas")
    chosen = selector.fit_transform(X, y.map({0: "malignant", 1: "benign"}))
    assert chosen.equals(X.iloc[:, np.sort(selector.columns_)])
    assert chosen.shape == (569, 5)
    assert X.columns[selector.columns_[0]].startswith("worst")


def test_regression_and_parameters_in_a_table():
    X, y = load_diabetes(return_X_y=True, as_frame=True)
    selector = FilterSelector({"use": "f-test", "k": 2}, task="regression").fit(X, y)
    assert selector.get_feature_names_out().tolist() == ["bmi", "s5"]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"filter": "relief"}, "Did you mean 'relieff'"), ({"n_features": 0.5}, "n_features")],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(InputError, match=message):
        FilterSelector(**options).fit(*load_breast_cancer(return_X_y=True))
