"""Reading just a panel's features."""

import numpy as np
import pytest

from metafs import InputError, load

PANEL = ["MYC", "TP53"]


@pytest.mark.parametrize("n_samples", [1, 2, 12])
def test_any_order_orientation_and_size(n_samples, frame, by_gene, write):
    rows, genes = frame[:n_samples], by_gene.iloc[::-1, :n_samples]
    for text in [
        rows.iloc[:, ::-1].to_csv(index=False),
        rows[PANEL[::-1]].to_csv(index=False),
        rows.rename(columns=str.lower).to_csv(),
        rows.assign(BRCA1="broken").to_csv(),
        genes.to_csv(),
        genes.loc[PANEL].to_csv(header=False),
    ]:
        data = load(write(text), features=PANEL)
        np.testing.assert_array_equal(data.X, rows[PANEL])
        assert data.feature_names.tolist() == PANEL
        assert data.y is None


def test_counts_in_order_are_not_taken_for_row_numbers(write):
    text = "MYC,TP53\n" + "".join(f"{i},{100 + i}\n" for i in range(8))
    assert load(write(text), features=PANEL).X[:, 0].tolist() == list(range(8))


def test_labels_are_optional_and_may_have_gaps(frame, write):
    path = write(frame.assign(diagnosis=["tumor", ""] * 6).to_csv(index=False))
    data = load(path, features=PANEL, default_target="diagnosis")
    assert data.labelled.tolist() == [True, False] * 6
    assert load(path, features=PANEL, default_target="stage").y is None
    with pytest.raises(InputError, match="'stage'"):
        load(path, "stage", features=PANEL)


def test_absent_and_empty_features(frame, by_gene, write):
    for table in (frame, by_gene):
        with pytest.raises(InputError, match="lacks 2 of the 3 features needed: 'KRAS', 'EGFR'"):
            load(write(table.to_csv()), features=["KRAS", "MYC", "EGFR"])
    assert np.isnan(load(write(frame.assign(MYC=None).to_csv()), features=PANEL).X[:, 0]).all()


def test_repeated_and_escaped_names(by_gene, write):
    path = write(by_gene.set_axis(["A", "'=B", "A", "C", "A"]).to_csv())
    data = load(path, features=["A#3", "A", "=B"])
    np.testing.assert_array_equal(data.X, by_gene.iloc[[4, 0, 1]].T)


def test_unnamed_features_must_be_as_many_as_in_training(frame, write):
    options = {"features": ["x2"], "n_training_features": 5, "default_target": "column 2"}
    for table in (frame, frame.iloc[:, 2:], frame.iloc[:1, 2:]):
        data = load(write(table.to_csv(index=False, header=False)), **options)
        assert data.X[:, 0].tolist() == table.MYC.tolist()
    with pytest.raises(InputError, match="has 4 where the training data had 5"):
        load(write(frame.iloc[:, 3:].to_csv(index=False, header=False)), **options)


@pytest.mark.parametrize("corner", ["", "what"])
def test_numbered_samples_across_the_top(corner, write):
    data = load(write(f"{corner},39,40\nTP53,12,40\nMYC,7,3\n"), features=PANEL)
    assert (data.sample_ids.tolist(), data.X.tolist()) == (["39", "40"], [[7, 12], [3, 40]])


def test_a_failed_sample_keeps_its_place(write):
    data = load(write("MYC,TP53\n1,2\nNA,NA\n3,4\n"), features=PANEL)
    np.testing.assert_array_equal(data.X, [[1, 2], [np.nan, np.nan], [3, 4]])


def test_a_name_that_is_there_twice(write):
    path = write("MYC,TP53,MYC\n1.5,2,9\n")
    with pytest.raises(InputError, match="'MYC' more than once"):
        load(path, features=PANEL, n_training_features=50)
    assert load(path, features=PANEL, n_training_features=50, drop="MYC#2").X.tolist() == [[1.5, 2]]
    assert "as in training" in str(load(path, features=PANEL, n_training_features=3))


def test_a_sample_with_only_blanks_keeps_its_row(frame, write):
    table = frame.set_index("sample")[["TP53", "MYC"]]
    table.iloc[[3, -1]] = np.nan
    for text in table.to_csv() + "Measured in May,,\n", table.T.to_csv():
        data = load(write(text), features=["MYC", "TP53"])
        assert data.sample_ids.tolist() == table.index.tolist()
        np.testing.assert_array_equal(data.X, table[["MYC", "TP53"]])
