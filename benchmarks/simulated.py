"""The auto recipe on simulated families with known true features, tested on 1,000 fresh rows.

python benchmarks/simulated.py [--seeds 0 1 2 3 4]
"""

import argparse

import numpy as np
from sklearn.linear_model import RidgeCV
from sklearn.preprocessing import StandardScaler

from common import print_table
from families import FAMILIES, draw
from metafs import FeatureSelector
from panels import svm_accuracy
from rivals import RIVALS

COMPARED = ["F-test", "mRMR", "ridge-RFE"]


def measure(family, seed):
    X, y, X_test, y_test, true = draw(family, seed)
    selector = FeatureSelector(random_state=0).fit(X, y)
    found = np.count_nonzero(selector.support_[true])
    size = selector.n_features_
    row = [len(true), size, found, 100 * selector.score(X_test, y_test)]
    if selector.task_ == "regression":
        everything = RidgeCV(np.logspace(-2, 3)).fit(X, y).score(X_test, y_test)
        return [*row, 100 * everything, *[np.nan] * len(COMPARED)]
    Z = StandardScaler().fit_transform(X)
    panels = [slice(None), *(RIVALS[name](Z, y, [size])[size] for name in COMPARED)]
    return [*row, *(svm_accuracy(panel, X, y, X_test, y_test) for panel in panels)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    seeds = parser.parse_args().seeds
    rows = []
    for family, n_rows in FAMILIES.items():
        values = np.array([measure(family, seed) for seed in seeds])
        counts = [f"{count:g}" for count in np.median(values[:, :3], axis=0)]
        scores = [
            score if np.isnan(score) else f"{score:.1f}" for score in values[:, 3:].mean(axis=0)
        ]
        rows.append([family.__name__, n_rows, *counts, *scores])
    print_table(["Family", "Rows", "True", "Chosen", "Found", "auto", "All", *COMPARED], rows)


if __name__ == "__main__":
    main()
