"""How often the scale guard stops held-out samples: sound ones, and ones on another scale.

Five folds of each microarray set. Panels are drawn from the 200 genes with the highest F statistic
on the training rows, and at random. Sound samples should pass, and the others be stopped.
"""

from collections import defaultdict

import numpy as np
from sklearn.feature_selection import f_classif
from sklearn.model_selection import StratifiedKFold

from common import microarray_folder
from metafs.runs.scale_guard import ScaleGuard

SIZES = (1, 3, 5, 10, 20, 50)


def raw(X):
    return X


def log2(X):
    # Ratios are logged as they are, and intensities after a floor.
    return np.log2(X if X.min() > 0 else np.maximum(X, 1))


def log10(X):
    return log2(X) / np.log2(10)


def noisy(X):
    return X * np.random.default_rng(0).lognormal(0, 0.3, X.shape)


CASES = {
    "sound, raw": (raw, raw),
    "sound, logged": (log2, log2),
    "sound, raw, twice as bright, noisy": (raw, lambda X: 2 * noisy(X)),
    "sound, logged, 1.5 times as bright, noisy": (log2, lambda X: log2(1.5 * noisy(X))),
    "log2 for raw": (raw, log2),
    "log10 for raw": (raw, log10),
    "raw for log2": (log2, raw),
    "z-scores for raw": (raw, lambda X: (X - X.mean(axis=0)) / X.std(axis=0)),
    "1,000 times for raw": (raw, lambda X: 1000 * X),
}


def alarms(path):
    """Yields (case, unit, panel size, stopped)."""
    data, rng = np.load(path), np.random.default_rng(0)
    X, y = data["X"].astype(float), data["y"]
    tables = {new: new(X) for _, new in CASES.values()}
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
        best = np.argsort(-np.nan_to_num(f_classif(X[train], y[train])[0]))[:200]
        files = {
            "one sample": test[:, None],
            "one class": [test[y[test] == label] for label in np.unique(y[test])],
            "whole fold": [test],
        }
        for size in SIZES:
            for pool in (best, X.shape[1]):
                panel = rng.choice(pool, size, replace=False)
                guards = {old: ScaleGuard.of(tables[old][:, panel][train]) for old in (raw, log2)}
                for case, (old, new) in CASES.items():
                    for unit, batches in files.items():
                        for rows in batches:
                            mismatch = guards[old].mismatch(tables[new][np.ix_(rows, panel)])
                            yield case, unit, size, mismatch is not None


def show(title, columns, outcomes):
    print(f"\n| {title} | " + " | ".join(map(str, columns)) + " |")
    print("|---" * (len(columns) + 1) + "|")
    for row, cells in outcomes.items():
        print(f"| {row} | " + " | ".join(f"{100 * np.mean(cells[c]):.1f}" for c in columns) + " |")


def main():
    paths = sorted(microarray_folder().glob("*.npz"))
    by_size, by_set = (defaultdict(lambda: defaultdict(list)) for _ in range(2))
    for path in paths:
        for case, unit, size, stopped in alarms(path):
            by_size[f"{case}: {unit}"][size].append(stopped)
            if size >= 10:
                by_set[f"{case}: {unit}"][path.stem].append(stopped)
    show("% stopped, by genes in the panel", SIZES, by_size)
    show("% stopped, with 10 genes or more", [path.stem for path in paths], by_set)
    for row, cells in by_size.items():
        if row.startswith("sound"):
            stops = np.concatenate(list(cells.values()))
            print(f"\nFalse alarms, {row}: {stops.sum()} of {len(stops):,}", end="")
    print()


if __name__ == "__main__":
    main()
