import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import pytest
from joblib import Parallel, delayed, parallel_config
from sklearn.datasets import make_classification
from sklearn.svm import SVC
from sklearn.tree import ExtraTreeClassifier

from metafs import SubsetProblem, on_threads, usable_jobs

X, y = make_classification(80, 40, random_state=0)
MASKS = np.random.default_rng(0).random((60, 40)) < 0.5


def scores(n_jobs=2):
    return SubsetProblem(X, y, estimator=SVC(), n_jobs=n_jobs).score(MASKS)


def test_parts_run_at_once_and_return_in_order():
    both = Barrier(2, timeout=10)
    assert on_threads(lambda part: (both.wait(), part)[1], "ab", 2) == ["a", "b"]
    assert on_threads(lambda n: sum(on_threads(abs, range(n), 2)), range(5), 2) == [0, 0, 1, 3, 6]
    with pytest.raises(ZeroDivisionError):
        on_threads(lambda part: 1 / part, [1, 0, 2], 2)


def test_one_problem_serves_many_threads():
    problem = SubsetProblem(X, y, estimator=SVC(), n_jobs=2, cache_size=10)
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(problem.score, [MASKS] * 8)), [scores(1)] * 8)


def test_a_used_problem_can_be_sent_to_a_worker():
    problem = SubsetProblem(X, y, estimator=SVC(), n_jobs=2)
    problem.score(MASKS[:5])
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(problem)).score(MASKS), scores(1))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_can_score():
    expected, context = scores(), multiprocessing.get_context("fork")
    queue = context.Queue()
    child = context.Process(target=lambda: queue.put(scores()), daemon=True)
    child.start()
    np.testing.assert_array_equal(queue.get(timeout=30), expected)
    child.join()


@pytest.mark.parametrize("backend", ["loky", "multiprocessing"])
def test_fitted_scores_do_not_depend_on_n_jobs(backend):
    def fitted(n_jobs):
        return SubsetProblem(X, y, estimator=ExtraTreeClassifier(), n_jobs=n_jobs).score(MASKS[:3])

    with parallel_config(backend):
        np.testing.assert_array_equal(fitted(2), fitted(1))


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_a_joblib_worker_uses_one_core(backend):
    assert usable_jobs(2) == 2
    assert Parallel(2, backend=backend)(delayed(usable_jobs)(n) for n in (2, -1)) == [1, 1]


def test_a_serial_joblib_loop_leaves_the_cores_free():
    assert Parallel(1)([delayed(usable_jobs)(2)]) == [2]


def test_a_dask_worker_uses_one_core():
    distributed = pytest.importorskip("distributed")
    with distributed.Client(processes=False, n_workers=1, dashboard_address=None) as client:
        assert client.submit(usable_jobs, 2).result() == 1
        assert usable_jobs(2) == 2
