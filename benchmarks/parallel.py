"""A study on two cores beside the same study on one, the workers' start-up included.

python benchmarks/parallel.py [REPEATS [JOBS...]]
"""

import os
import sys
from pathlib import Path
from time import perf_counter

import metafs

TARGET = 1.8
STUDY = {
    "data": [{"file": "srbct", "prefilter": {"use": "multi-filter", "size": 867}}],
    "methods": ["btlbo-co", "ga", "pso"],
    "folds": 10,
}


def seconds(n_jobs, **keys):
    folder = Path(os.environ["METAFS_DATA"], "microarray")
    started = perf_counter()
    comparison = metafs.compare(STUDY, data_folder=folder, n_jobs=n_jobs, **keys)
    assert comparison.failures.empty
    return perf_counter() - started


def main(repeats=4, *jobs):
    seconds(1, folds=2, max_evaluations=40)  # compiles and imports
    times = {n_jobs: seconds(n_jobs, repeats=repeats) for n_jobs in jobs or (1, 2)}
    print("| Cores | Seconds | Speed-up | Target |\n|---|---|---|---|")
    for n_jobs, taken in times.items():
        ratio = f"{times[1] / taken:.2f}x" if 1 in times else ""
        print(f"| {n_jobs} | {taken:.1f} | {ratio} | {f'{TARGET}x' if n_jobs == 2 else ''} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
