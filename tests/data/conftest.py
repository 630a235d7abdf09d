import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def frame():
    """Twelve samples: an id, a label and five genes."""
    rng = np.random.default_rng(0)
    values = rng.normal([5, 2000, 0, 300, 1], [1, 900, 5, 100, 0.1], (12, 5)).round(4)
    table = pd.DataFrame(values, columns=["TP53", "IL-1ß", "MYC", "ID1", "BRCA1"])
    table.insert(0, "diagnosis", ["tumor", "bénin", "tumor"] * 4)
    table.insert(0, "sample", [f"S{i}" for i in range(12)])
    return table


@pytest.fixture
def by_gene(frame):
    return frame.set_index("sample").iloc[:, 1:].T.rename_axis(index="gene", columns=None)


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def sheet(frame, write):
    return write(frame[["sample", "diagnosis"]][::-1].to_csv(index=False), "sheet.csv")


@pytest.fixture
def assert_clean(frame):
    def assert_clean(data, ids=True):
        assert data.feature_names.tolist() == list(frame.columns[2:])
        np.testing.assert_array_equal(data.X, frame.iloc[:, 2:].to_numpy())
        assert data.y.tolist() == frame.diagnosis.tolist()
        assert not ids or data.sample_ids.tolist() == frame["sample"].tolist()

    return assert_clean
