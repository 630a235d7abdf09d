"""Folders of format version 1 must always open. Never regenerate them to make this pass.

They were made from generated data, and the expected values came from the live models.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import metafs

V1 = Path(__file__).parents[1] / "fixtures" / "v1"
EXPECTED = json.loads((V1 / "expected-predictions.json").read_text())


@pytest.mark.parametrize("name", EXPECTED)
def test_it_predicts_what_it_did(name):
    if name.endswith("xgboost"):
        pytest.importorskip("xgboost")
    prediction, expected = metafs.predict(V1 / name, V1 / "new-samples.csv"), EXPECTED[name]
    assert prediction.predicted.tolist() == pytest.approx(expected["predicted"])
    if expected["probabilities"] is not None:
        np.testing.assert_allclose(prediction.probabilities, expected["probabilities"], atol=1e-5)


def test_it_opens_whole():
    run = metafs.open_run(V1 / "run")
    assert (run.task, run.classes) == ("classification", ["a", "b", "c"])
    assert run.features[:3] == ["=A1", "B", "C"]
    assert sorted(run.panel.feature) == run.features
    assert run.result["assessment"]["n_samples"] == 30
    assert metafs.Recipe.load(run.result["recipe"]).max_evaluations == 2
    with pytest.raises(metafs.InputError, match="look logged"):
        run.predict(dict.fromkeys(run.features, 8.6))
