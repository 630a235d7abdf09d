from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import metafs


@pytest.fixture(scope="session")
def study():
    """Raw intensities under awkward names: 60 samples to train on, and 20 new ones."""
    rng = np.random.default_rng(0)
    names = ["=SUM(A1)", "-2+3", "@gene", 'a,"b"', "TNF-\N{GREEK SMALL LETTER ALPHA}", "'=x"]
    names += [f"gene{number}" for number in range(6)]
    y = np.tile(["=ill", "well"], 40)
    logs = rng.normal(7, 0.6, (80, 12)) + 1.2 * np.outer(y == "well", np.arange(12) < 6)
    X = pd.DataFrame(np.exp(logs).round(1), columns=names, index=[f"s{n}" for n in range(80)])
    selector = metafs.FeatureSelector(
        "random",
        n_features=7,
        always_include=names[:6],
        prefilter=None,
        max_evaluations=10,
        random_state=0,
    ).fit(X[:60], y[:60])
    return SimpleNamespace(
        selector=selector, X=X[:60], y=y[:60], new=X[60:].rename_axis("sample"), truth=y[60:]
    )


@pytest.fixture
def run(study, tmp_path):
    return metafs.save_run(tmp_path / "run", study.selector)
