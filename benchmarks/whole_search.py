"""A whole search on two cores, beside mafese, NiaPy and sklearn-genetic-opt.

    METAFS_DATA=DATA METAFS_PEERS=PEERS python benchmarks/whole_search.py [DATA SET ...]

PEERS holds a virtual environment named after each peer. Every tool runs its genetic algorithm
with 20 members on all the min-max scaled genes, and scores SVC(C=10) on the same five folds. The
figure is the time of the whole call over its distinct, completed evaluations. Each peer runs in
each of its ways to use the cores, and the fastest counts. A peer's pace is steady, so by default
it gets a smaller budget.
"""

import argparse
import os
import subprocess
from pathlib import Path
from statistics import geometric_mean, median
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
from sklearn.model_selection import PredefinedSplit, StratifiedKFold
from sklearn.preprocessing import minmax_scale
from sklearn.svm import SVC

import metafs

DATA_SETS = ["leukemia", "dlbcl", "prostate", "srbct", "lung", "tumors11"]
PEERS = {
    "mafese": ["thread", "process"],
    "niapy": ["serial", "joblib"],
    "sklearn-genetic-opt": ["serial", "joblib"],
}
TARGET = 100


def load(name):
    data = np.load(Path(os.environ["METAFS_DATA"], "microarray", f"{name}.npz"))
    X, y = minmax_scale(data["X"]), np.unique(data["y"], return_inverse=True)[1]
    fold = np.empty(len(y), int)
    for number, (_, test) in enumerate(
        StratifiedKFold(5, shuffle=True, random_state=0).split(X, y)
    ):
        fold[test] = number
    return X, y, fold


def ours(X, y, fold, evaluations, seed):
    """Seconds for each distinct evaluation, and the mean subset size."""
    selector = metafs.FeatureSelector(
        "ga",
        SVC(C=10),
        prefilter=None,
        cv=PredefinedSplit(fold),
        max_evaluations=evaluations,
        n_jobs=2,
        random_state=seed,
    )
    start = perf_counter()
    selector.fit(X, y)
    seconds = perf_counter() - start
    return seconds / selector.n_distinct_evaluations_, np.mean(selector.history_.select("size"))


def python_of(peer):
    return Path(os.environ.get("METAFS_PEERS", "peers"), peer, "bin", "python")


def theirs(peer, mode, job, evaluations):
    script = Path(__file__).parent / "peers" / "genetic_search.py"
    printed = subprocess.check_output([python_of(peer), "-P", script, peer, mode, job, evaluations])
    seconds, n_distinct, size = map(float, printed.splitlines()[-1].split())
    return seconds / n_distinct, size


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data_sets", nargs="*", default=DATA_SETS)
    parser.add_argument("--evaluations", type=int, default=2000)
    parser.add_argument("--peer-evaluations", type=int, default=100)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    options = parser.parse_args()
    peers = [peer for peer in options.peers if python_of(peer).exists()]

    print("| Data | metafs, ms (genes) |", *(f"{peer}, ms (genes) |" for peer in peers), "Ratio |")
    print("|---" * (len(peers) + 3) + "|")
    ratios = []
    for name in options.data_sets:
        X, y, fold = load(name)
        ours(X, y, fold, 40, seed=0)
        own, size = median(ours(X, y, fold, options.evaluations, seed) for seed in range(3))
        cells, times = [name, f"{own * 1e3:.3f} ({size:.0f})"], []
        with TemporaryDirectory() as folder:
            job, budget = Path(folder, "job.npz"), str(options.peer_evaluations)
            np.savez(job, X=X, y=y, fold=fold)
            for peer in peers:
                time, size, mode = min((*theirs(peer, m, job, budget), m) for m in PEERS[peer])
                cells.append(f"{time * 1e3:.1f} ({size:.0f}), {mode}")
                times.append(time)
        if times:
            ratios.append(min(times) / own)
        print("|", " | ".join(cells), f"| {ratios[-1]:.0f}x |" if times else "| |", flush=True)
    if ratios:
        print(f"\nGeometric mean: {geometric_mean(ratios):.0f}x. Target: {TARGET}x.")
    if missing := [peer for peer in options.peers if peer not in peers]:
        print(f"\nNot installed: {', '.join(missing)}.")


if __name__ == "__main__":
    main()
