"""`load`: from a file to a Dataset."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from metafs.data.dataset import Dataset, Summary


def load(source: str | Path, target: Any = None, features: Any = None, **options: Any) -> Dataset:
    import pandas as pd

    if source == "wdbc":
        from sklearn.datasets import load_breast_cancer

        wdbc = load_breast_cancer()
        X, y, names = wdbc.data, wdbc.target_names[wdbc.target], wdbc.feature_names
    elif str(source).endswith(".npz"):
        arrays = np.load(source)
        X, y, names = arrays["X"], arrays["y"], arrays["feature_names"]
    else:
        frame = pd.read_csv(source).dropna(axis=1, how="all")
        target = target or options.get("default_target") or frame.columns[-1]
        y = frame.pop(target).to_numpy(str) if target in frame else None
        frame = frame.select_dtypes("number")
        X, names = frame.to_numpy(float), frame.columns.to_numpy(str)
    if features is not None:
        columns = [list(names).index(name) for name in features]
        X, names = X[:, columns], names[columns]
    summary = Summary(str(source), "table", n_samples=len(X), n_features=len(names))
    if y is not None:
        summary.target, summary.task = target or "y", "classification"
        summary.classes = dict(Counter(y.tolist()))
    return Dataset(X, y, names, np.arange(1, len(X) + 1).astype(str), None, None, summary)
