"""The time and memory of one fit of the auto recipe, each size in a process of its own.

python benchmarks/auto_speed.py [ROWSxCOLUMNS ...]
"""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from common import print_table, timed
from metafs import FeatureSelector

SHAPES = ["100x10000", "100x100000", "2000x5000", "20000x200", "500x900000"]
TARGETS = {"100x10000": "2 s"}


def measure(shape):
    """Ten weak markers, which leave enough loss for the interaction route to be tried too."""
    n_rows, n_columns = map(int, shape.split("x"))
    y = np.arange(n_rows) % 2
    X = np.random.default_rng(0).random((n_rows, n_columns), dtype=np.float32)
    X[:, :10] += 0.2 * y[:, None]
    FeatureSelector(max_evaluations=50).fit(X[:20, :20], y[:20])
    seconds = timed(lambda: FeatureSelector(random_state=0).fit(X, y))[0]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return [shape, seconds, TARGETS.get(shape, ""), X.nbytes / 1e9, peak / 1e9]


if __name__ == "__main__":
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        rows = list(pool.map(measure, sys.argv[1:] or SHAPES))
    print_table(["Rows x columns", "Seconds", "Target", "Table (GB)", "Peak memory (GB)"], rows)
