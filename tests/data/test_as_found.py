"""Public files, exactly as they were published."""

import numpy as np
import pytest

from metafs import load


@pytest.mark.parametrize(
    ("name", "labels", "shape", "classes"),
    [
        ("DLBCL.mat", None, (77, 5469), {"0": 58, "1": 19}),
        ("leukemia.mat", None, (72, 7070), {"-1": 47, "1": 25}),
        ("SRBCT.arff", None, (83, 2308), {"0": 29, "1": 25, "2": 11, "3": 18}),
        ("data.csv", None, (569, 30), {"B": 357, "M": 212}),
        ("wdbc.data", None, (569, 30), {"B": 357, "M": 212}),
        ("data_set_ALL_AML_train.csv", "actual.csv", (38, 7129), {"ALL": 27, "AML": 11}),
        ("all_aml_train.gct", "all_aml_train.cls", (38, 7129), {"ALL": 27, "AML": 11}),
        ("GSE19161_series_matrix.txt.gz", None, (61, 658), {"event": 32, "censored": 29}),
    ],
)
def test_shape_and_classes(name, labels, shape, classes, data_dir):
    folder = data_dir / "as-found"
    data = load(folder / name, labels=labels and folder / labels)
    assert (data.X.shape, data.summary.classes) == (shape, classes)


def test_golub_patients_are_joined_on_id(data_dir):
    folder = data_dir / "as-found"
    data = load(folder / "data_set_ALL_AML_train.csv", "cancer", labels=folder / "actual.csv")
    rows = data.sample_ids.astype(int) - 1
    with np.load(data_dir / "microarray/leukemia.npz") as reference:
        np.testing.assert_array_equal(data.X, reference["X"][rows])
        np.testing.assert_array_equal(data.y, reference["y"][rows])
        np.testing.assert_array_equal(data.feature_names, reference["feature_names"])


@pytest.mark.parametrize(("name", "target"), [("data.csv", "diagnosis"), ("wdbc.data", 1)])
def test_wdbc_copies_agree(name, target, data_dir):
    np.testing.assert_array_equal(load(data_dir / "as-found" / name, target).X, load("wdbc").X)


def test_duplicates_in_tumors11(data_dir):
    assert load(data_dir / "microarray/tumors11.npz").summary.duplicate_samples == [["113", "160"]]
