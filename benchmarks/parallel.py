"""A study on two cores beside the same study on one: in all, and once the workers have started.

python benchmarks/parallel.py [FOLDS [JOBS...]]
"""

import sys
from time import perf_counter

import metafs
from common import microarray_folder

TARGET = 1.8
STUDY = {
    "data": [{"file": "srbct", "prefilter": {"use": "multi-filter", "size": 867}}],
    "methods": ["btlbo-co", "ga", "pso"],
}


def timed(n_jobs, **keys):
    """Seconds in all, and seconds a unit from when each worker has finished its first."""
    folder, stamps = microarray_folder(), []
    started = perf_counter()
    comparison = metafs.compare(
        STUDY,
        data_folder=folder,
        n_jobs=n_jobs,
        progress=lambda done, total: stamps.append(perf_counter()),
        **keys,
    )
    assert comparison.failures.empty
    running = stamps[n_jobs:]
    return perf_counter() - started, (running[-1] - running[0]) / (len(running) - 1)


def main(folds=50, *jobs):
    timed(1, folds=2, max_evaluations=40)  # compiles and imports
    times = {n_jobs: timed(n_jobs, folds=folds) for n_jobs in jobs or (1, 2)}
    print("| Cores | Seconds | Seconds a unit, once running |\n|---|---|---|")
    for n_jobs, (whole, each) in times.items():
        print(f"| {n_jobs} | {whole:.1f} | {each:.3f} |")
    if {1, 2} <= times.keys():
        whole, each = (one / two for one, two in zip(times[1], times[2], strict=True))
        print(f"| Speed-up (target {TARGET}x) | {whole:.2f}x | {each:.2f}x |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
