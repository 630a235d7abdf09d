"""How many cores scoring may use, and the threads that use them."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
from joblib import effective_n_jobs
from joblib.parallel import get_active_backend

from metafs.arrays import Bools, Floats
from metafs.errors import InputError
from metafs.scoring.scorer import BatchScorer


def usable_jobs(n_jobs: int | None) -> int:
    """`n_jobs` as a count. Inside a joblib or Dask worker, no more than that worker's share."""
    if n_jobs is not None and (not isinstance(n_jobs, int | np.integer) or n_jobs == 0):
        raise InputError(f"n_jobs must be None or a whole number other than 0; got {n_jobs!r}.")
    wanted = int(effective_n_jobs(n_jobs))
    return 1 if wanted > 1 and _in_worker() else wanted


def _in_worker() -> bool:
    if get_active_backend()[0].nesting_level:
        return True
    if "distributed" not in sys.modules:
        return False
    try:
        sys.modules["distributed"].get_worker()
    except ValueError:
        return False
    return True


def score_on_threads(score: BatchScorer, masks: Bools, n_threads: int) -> Floats:
    """Deal the masks to this thread and `n_threads - 1` others."""
    n_hands = min(n_threads, len(masks))
    if n_hands == 1:
        return score(masks)
    pool = _pool(os.getpid(), n_threads - 1)
    others = [pool.submit(score, masks[hand::n_hands]) for hand in range(1, n_hands)]
    scores = np.empty(len(masks))
    scores[::n_hands] = score(masks[::n_hands])
    for hand, other in enumerate(others, 1):
        scores[hand::n_hands] = other.result()
    return scores


@cache
def _pool(process: int, n_threads: int) -> ThreadPoolExecutor:
    """Cached by process, because a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(n_threads, thread_name_prefix=f"metafs-{process}")
