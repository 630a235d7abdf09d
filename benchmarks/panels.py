"""The auto recipe beside classical selectors on the six microarray sets.

Stratified 5-fold, shuffled with each seed; everything is fitted inside the folds.

    METAFS_DATA=... python benchmarks/panels.py [--seeds 0 1 2] [--ablation] [--cache DIR]
"""

import argparse

import numpy as np
import pandas as pd
from joblib import Memory
from scipy import stats
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler

from common import SETS, microarray, print_table
from metafs import FeatureSelector, Recipe
from metafs.assessment.metrics import stability
from rivals import RIVALS, linear_svm

SIZES = [20, 40, 50, 100]
N_FOLDS = 5
OWN, RIVALS_SVM, ALL = "auto", "auto, rivals' SVM", "all genes"
ABLATIONS = {
    "no search: the consensus ranking alone": {"max_evaluations": 1},
    "random search on the same pool": {"recipe": Recipe(extends="auto", search="random.sample")},
    "swaps alone": {
        "recipe": Recipe(extends="auto", search={"use": "local.swap", "members": 2, "tries": 16})
    },
    "no trust in the ranking": {"recipe_parameters": {"objective__trust": 0}},
    "no consensus: one search on the whole pool": {"recipe_parameters": {"sizer": "search"}},
    "F-test pool": {"prefilter": {"use": "f-test", "k": 1000}},
    "standard scaling": {"recipe_parameters": {"scaler": "standard"}},
    "RBF SVM as the final model": {"recipe_parameters": {"model": "svm"}},
}


def folds(name, seed):
    X, y = microarray(name)
    splitter = StratifiedKFold(N_FOLDS, shuffle=True, random_state=seed)
    for fold, (train, test) in enumerate(splitter.split(X, y)):
        place = {"set": name, "seed": seed, "fold": fold, "width": X.shape[1]}
        yield place, X[train], y[train], X[test], y[test]


def svm_accuracy(columns, X, y, X_test, y_test):
    return 100 * linear_svm().fit(X[:, columns], y).score(X_test[:, columns], y_test)


def rival_records(name, seed):
    records = []
    for place, *data in folds(name, seed):
        Z = StandardScaler().fit_transform(data[0].astype(float))
        panels = {(ALL, "all"): np.arange(Z.shape[1])}
        for method, select in RIVALS.items():
            panels |= {(method, k): panel for k, panel in select(Z, data[1], SIZES).items()}
        for (method, size), panel in panels.items():
            found = {"panel": panel, "accuracy": svm_accuracy(panel, *data)}
            records.append({**place, "method": method, "size": size, **found})
    return records


def auto_records(name, seed, size, variant=None):
    records = []
    for place, X, y, X_test, y_test in folds(name, seed):
        options = ABLATIONS[variant] if variant else {}
        selector = FeatureSelector(n_features=size, random_state=0, **options).fit(X, y)
        panel = selector.get_support(indices=True)
        accuracies = {variant or OWN: 100 * selector.score(X_test, y_test)}
        if not variant:
            accuracies[RIVALS_SVM] = svm_accuracy(panel, X, y, X_test, y_test)
        for method, accuracy in accuracies.items():
            found = {"panel": panel, "accuracy": accuracy, "fit": selector.search_score_}
            records.append({**place, "method": method, "size": size, **found})
    return records


class Results:
    def __init__(self, records):
        self.table = pd.DataFrame(records).set_index(["set", "seed", "fold"]).sort_index()

    def of(self, method, size):
        return self.table[(self.table["method"] == method) & (self.table["size"] == size)]

    def accuracy(self, method, size):
        return self.of(method, size)["accuracy"].mean()

    def best_rival(self, size):
        return max(RIVALS, key=lambda method: self.accuracy(method, size)), size

    def stability(self, method, size):
        def of_set(rows):
            return stability([np.isin(range(rows["width"].iloc[0]), p) for p in rows["panel"]])

        return np.mean([of_set(rows) for _, rows in self.of(method, size).groupby("set")])

    def difference(self, ours, theirs):
        """The mean over the sets, and its 95% interval by Nadeau and Bengio's corrected t."""
        by_set = (self.of(*ours)["accuracy"] - self.of(*theirs)["accuracy"]).groupby("set")
        variances = by_set.var() * (1 / by_set.size() + 1 / (N_FOLDS - 1))
        error = np.sqrt(variances.sum()) / len(variances)
        mean, half = by_set.mean().mean(), error * stats.t.ppf(0.975, (by_set.size() - 1).sum())
        return mean, f"{mean:+.2f} ({mean - half:+.2f} to {mean + half:+.2f})"


def report(results):
    print_table(
        ["Method", *(f"{size} genes" for size in SIZES), "Stability at 20"],
        [
            [name, *(results.accuracy(name, size) for size in SIZES), results.stability(name, 20)]
            for name in [*RIVALS, RIVALS_SVM, OWN]
        ],
    )
    own = results.of(OWN, "auto").assign(genes=lambda rows: rows["panel"].map(len))
    every = results.of(ALL, "all")
    print_table(
        ["Set", "All genes", "auto, own size", "Median genes"],
        [
            [
                label,
                every.loc[names, "accuracy"].mean(),
                own.loc[names, "accuracy"].mean(),
                f"{own.loc[names, 'genes'].median():g}",
            ]
            for label, names in [*((name, [name]) for name in SETS), ("all six", SETS)]
        ],
    )
    targets = [
        ((OWN, 20), results.best_rival(20), 1),
        ((OWN, 20), results.best_rival(40), 0),
        ((OWN, 50), results.best_rival(100), 0),
        ((OWN, "auto"), (ALL, "all"), 0.5),
        ((RIVALS_SVM, 20), results.best_rival(20), 0),
        ((RIVALS_SVM, 50), results.best_rival(50), 0),
    ]
    rows = []
    for ours, theirs, target in targets:
        mean, interval = results.difference(ours, theirs)
        names = [f"{method} ({size})" for method, size in (ours, theirs)]
        rows.append([*names, interval, f"{target:+g}", "met" if mean >= target else "missed"])
    print_table(["Ours (genes)", "Rival (genes)", "Points (95% interval)", "Target", ""], rows)


def report_ablation(results):
    print_table(
        ["At 20 genes", "Accuracy", "Against auto (95% interval)", "Stability", "Search score"],
        [
            [
                name,
                results.accuracy(name, 20),
                "" if name == OWN else results.difference((name, 20), (OWN, 20))[1],
                results.stability(name, 20),
                f"{results.of(name, 20)['fit'].mean():.3f}",
            ]
            for name in [OWN, *ABLATIONS]
        ],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--ablation", action="store_true")
    parser.add_argument("--cache", help="keeps finished folds; empty it when the code changes")
    arguments = parser.parse_args()
    rivals, auto = map(Memory(arguments.cache, verbose=0).cache, (rival_records, auto_records))
    records = []
    for name in SETS:
        for seed in arguments.seeds:
            if arguments.ablation:
                parts = [auto(name, seed, 20, variant) for variant in [None, *ABLATIONS]]
            else:
                parts = [rivals(name, seed), *(auto(name, seed, k) for k in (20, 50, "auto"))]
            records += [record for part in parts for record in part]
    (report_ablation if arguments.ablation else report)(Results(records))


if __name__ == "__main__":
    main()
