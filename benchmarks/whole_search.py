"""A whole search on two cores, beside mafese, NiaPy and sklearn-genetic-opt.

    METAFS_DATA=DATA python benchmarks/whole_search.py [DATA SET ...] [--plot FILE]

Every tool runs its genetic algorithm with 20 members on all the min-max scaled genes, and scores
SVC(C=10) on the same five folds. The figure is the time of the whole call over its distinct,
completed evaluations. Each peer runs a short heat in each of its ways to use the cores. The
fastest then runs the whole budget, and the better of its two paces counts.
"""

import argparse
import subprocess
from pathlib import Path
from statistics import geometric_mean, median
from tempfile import TemporaryDirectory

import numpy as np
from matplotlib.figure import Figure
from sklearn.model_selection import PredefinedSplit, StratifiedKFold
from sklearn.preprocessing import minmax_scale
from sklearn.svm import SVC

import metafs
from common import SETS, header, microarray, peer_python, row, timed

PEERS = {
    "mafese": ["thread", "process"],
    "niapy": ["serial", "joblib"],
    "sklearn-genetic-opt": ["serial", "joblib"],
}
TARGET = 100


def load(name):
    X, y = microarray(name)
    fold = np.empty(len(y), int)
    for number, (_, test) in enumerate(
        StratifiedKFold(5, shuffle=True, random_state=0).split(X, y)
    ):
        fold[test] = number
    return minmax_scale(X), y, fold


def ours(X, y, fold, evaluations, seed):
    """Milliseconds for each distinct evaluation, and the mean subset size."""
    selector = metafs.FeatureSelector(
        "ga",
        SVC(C=10),
        prefilter=None,
        cv=PredefinedSplit(fold),
        max_evaluations=evaluations,
        n_jobs=2,
        random_state=seed,
    )
    seconds = timed(lambda: selector.fit(X, y))[0]
    size = np.mean(selector.history_.select("size"))
    return 1e3 * seconds / selector.n_distinct_evaluations_, size


def theirs(peer, mode, job, evaluations):
    script = Path(__file__).parent / "peers" / "genetic_search.py"
    printed = subprocess.check_output(
        [peer_python(peer), script, peer, mode, job, str(evaluations)]
    )
    seconds, n_distinct, size = map(float, printed.splitlines()[-1].split())
    return 1e3 * seconds / n_distinct, size, peer, mode


def plot(paces, path):
    names, (own, peer) = list(paces), np.transpose(list(paces.values()))
    ax = Figure(figsize=(7, 3), layout="constrained").add_subplot(xscale="log")
    ax.hlines(names, own, peer, color="#c3cad2")
    ax.plot(own, names, "o", color="#1f64a8", label="metafs")
    ax.plot(peer, names, "s", color="#d9730d", label="The fastest peer")
    for name, fast, slow in zip(names, own, peer, strict=True):
        ax.text((fast * slow) ** 0.5, name, f"{slow / fast:.0f}x", ha="center", va="bottom")
    ax.set(xlabel="Milliseconds per evaluation in a whole search", ylim=(len(names) - 0.5, -0.8))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.spines[["top", "right"]].set_visible(False)
    ax.figure.legend(loc="outside upper center", ncols=2, frameon=False)
    ax.figure.savefig(path, dpi=120)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data_sets", nargs="*", default=SETS)
    parser.add_argument("--evaluations", type=int, default=2000)
    parser.add_argument("--heat", type=int, default=60, help="evaluations in a heat")
    parser.add_argument("--plot", help="an image file to write")
    options = parser.parse_args()
    peers = list(filter(peer_python, PEERS))

    header("Data", "metafs (genes)", "Fastest peer (genes)", "Ratio", *peers)
    paces = {}
    for name in options.data_sets:
        X, y, fold = load(name)
        ours(X, y, fold, 40, seed=0)
        own, size = median(ours(X, y, fold, options.evaluations, seed) for seed in range(3))
        cells = [name, f"{own:.3f} ({size:,.0f})"]
        if peers:
            with TemporaryDirectory() as folder:
                job = Path(folder, "job.npz")
                np.savez(job, X=X, y=y, fold=fold)
                heats = [min(theirs(p, m, job, options.heat) for m in PEERS[p]) for p in peers]
                final = theirs(*min(heats)[2:], job, options.evaluations)
            pace, size, peer, mode = min(final, *heats)
            paces[name] = own, pace
            cells += [f"{pace:.1f} ({size:,.0f}), {peer}, {mode}", f"{pace / own:.0f}x"]
            cells += [f"{heat[0]:.1f}" for heat in heats]
        row(*cells)
    if paces:
        ratio = geometric_mean(pace / own for own, pace in paces.values())
        print(f"\nMilliseconds per evaluation. Geometric mean: {ratio:.0f}x. Target: {TARGET}x.")
        if options.plot:
            plot(paces, options.plot)
    if missing := [peer for peer in PEERS if peer not in peers]:
        print(f"\nNot installed: {', '.join(missing)}.")


if __name__ == "__main__":
    main()
