import numpy as np
import pytest
from scipy import sparse, stats

import metafs
from metafs import statistics
from metafs.assessment.nested import fold_seed


def test_the_tests_follow_from_the_results(small):
    comparison = small(repeats=2, metric="auc")
    scores = comparison.results.pivot(index=["repeat", "fold"], columns="method", values="score")
    gaps = [scores["ga"] - scores[other] for other in ("random", "all-features")]
    t = np.array([gap.mean() / np.sqrt(gap.var(ddof=1) * (1 / 6 + 20 / 40)) for gap in gaps])
    np.testing.assert_allclose(comparison.tests.statistic, t)
    np.testing.assert_allclose(comparison.tests.p_holm, statistics.holm(2 * stats.t.sf(abs(t), 5)))
    assert comparison.ranks.empty
    assert len(comparison.predictions) == 3 * 2 * 60
    frequency = comparison.panels.groupby("method").frequency.sum()
    assert frequency["ga"] == pytest.approx(comparison.summary.n_features[0])


def test_sparse_data_gives_the_results_of_dense(small, table, same):
    X, y = np.maximum(table[0], 0), table[1]
    same(small(data=[(sparse.csr_array(X), y)]), small(data=(X, y)))


def test_function_problems():
    own = metafs.FunctionProblem(lambda x: abs(x - 1).sum(axis=1), bounds=([0] * 3, [3] * 3))
    problems = [{"use": "sphere", "dimensions": 3}, {"name": "own", "problem": own}, "hidden-mask"]
    comparison = metafs.compare(
        problems=problems, methods=["tlbo", "jaya"], repeats=7, max_evaluations=600, n_jobs=1
    )
    assert (comparison.kind, comparison.higher_is_better) == ("function", False)
    assert comparison.ranks.set_index("method").mean_rank["random"] == 3
    against_random = comparison.tests.query("dataset == 'sphere' and method == 'random'").iloc[0]
    assert (against_random.p_value, against_random.effect_size) == (2 / 2**7, -1)

    runs = [
        metafs.minimize(own, "tlbo", max_evaluations=600, random_state=fold_seed(0, repeat, 2**31))
        for repeat in range(7)
    ]
    ours = "dataset == 'own' and method == 'tlbo'"
    assert comparison.results.query(ours).score.tolist() == [run.cost for run in runs]
    for point in comparison.convergence.query(ours).itertuples():
        best = [
            min(
                record["best"]
                for record in run.history
                if record["evaluations"] <= point.evaluations
            )
            for run in runs
        ]
        assert point.cost == pytest.approx(np.mean(best))
