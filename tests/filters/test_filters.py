"""The classic filters against direct readings of their definitions."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.feature_selection import f_classif, r_regression
from sklearn.metrics import mutual_info_score

from metafs import InputError, Training
from metafs.specs import build
from metafs_plugins.filters import neighbours

NAMES = ["f-test", "information-gain", "mrmr", "relieff", "relieff-printed", "multi-filter"]


def make(name, **parameters):
    return build({"use": name, **parameters}, "filter")


def table(seed=0, n=70, d=25, task="classification"):
    """Columns 0 to 2 carry the signal, 3 is constant, and one class has three samples."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.r_[np.arange(n - 3) % 2, 2, 2, 2])
    if task == "regression":
        y = rng.normal(size=n)
    X = rng.normal(size=(n, d))
    X[:, :3] += 3 * y[:, None]
    X[:, 3] = 0.1
    return Training(X * rng.uniform(0.01, 100, d), y, task)


def three_states(X):
    low, high = X.mean(0) - 0.5 * X.std(0), X.mean(0) + 0.5 * X.std(0)
    return np.where(np.ptp(X, axis=0) == 0, 0, (high < X).astype(int) - (low > X))


def bits(a, b):
    return mutual_info_score(a, b) / np.log(2)


def unit_range(X):
    return (X - X.min(0)) / np.where(np.ptp(X, axis=0) > 0, np.ptp(X, axis=0), 1)


def others_by_distance(Z):
    order = np.argsort(cdist(Z, Z, "cityblock"), axis=1, kind="stable")
    return [others[others != row] for row, others in enumerate(order)]


def plain_relieff(X, y):
    Z, priors, scores = unit_range(X), np.bincount(y) / len(y), 0
    for row, others in enumerate(others_by_distance(Z)):
        for c, prior in enumerate(priors):
            if len(near := others[y[others] == c][:10]):
                factor = -1 if c == y[row] else prior / (1 - priors[y[row]])
                scores += factor * np.abs(Z[near] - Z[row]).mean(0)
    return scores / len(y)


@pytest.mark.parametrize("n", [9, 64, 131])
def test_information_gain_is_mutual_information_of_three_states(n):
    data = table(n=n)
    expected = [bits(column, data.y) for column in three_states(data.X).T]
    np.testing.assert_allclose(make("information-gain").scores(data), expected, atol=1e-12)


@pytest.mark.parametrize("seed", range(3))
def test_mrmr_picks_as_defined(seed):
    data = table(seed, d=14)
    states = three_states(data.X).T
    relevance = np.array([bits(column, data.y) for column in states])
    picks, redundancy = [], []
    while len(picks) < 14:
        merit = relevance - (np.mean(redundancy, axis=0) if picks else 0)
        merit[picks] = -np.inf
        picks.append(int(merit.round(12).argmax()))
        redundancy.append([bits(column, states[picks[-1]]) for column in states])
    assert make("mrmr").select(data, 14).tolist() == picks


@pytest.mark.parametrize(("n", "d"), [(7, 4), (70, 25), (37, 2100)])
@pytest.mark.parametrize("square", [True, False])
def test_relieff_scores_as_defined(n, d, square, monkeypatch):
    if not square:
        monkeypatch.setattr(neighbours, "_MOST_SQUARE_ROWS", 0)
    data = table(n=n, d=d)
    expected = plain_relieff(data.X, data.y)
    np.testing.assert_allclose(make("relieff").scores(data), expected, atol=1e-6)


def test_relieff_with_tied_distances_and_a_class_of_one():
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 3, (90, 5)).astype(float), np.r_[2, np.arange(89) % 2]
    scores = make("relieff").scores(Training(X, y))
    np.testing.assert_allclose(scores, plain_relieff(X, y), atol=1e-6)


def test_printed_relief_takes_one_hit_and_one_miss_of_any_class():
    data = table()
    Z, y, expected = unit_range(data.X), data.y, 0
    for row, others in enumerate(others_by_distance(Z)):
        hit, miss = others[y[others] == y[row]][0], others[y[others] != y[row]][0]
        expected += (np.abs(Z[row] - Z[miss]) - np.abs(Z[row] - Z[hit])) / len(y)
    np.testing.assert_allclose(make("relieff-printed").scores(data), expected, atol=1e-6)


def test_relieff_finds_columns_that_matter_only_together():
    X = np.random.default_rng(0).normal(size=(300, 20))
    data = Training(X, (X[:, 4] * X[:, 11] > 0).astype(int))
    assert set(make("relieff").select(data, 2)) == {4, 11}


def test_relieff_holds_no_matrix_of_all_pairs_for_many_samples():
    make("relieff").scores(table())
    data = table(n=6000, d=8)
    tracemalloc.start()
    chosen = make("relieff").select(data, 3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert set(chosen) == {0, 1, 2}
    assert peak < 6000**2


def test_f_test_agrees_with_scikit_learn():
    data = table()
    share = np.delete(make("f-test").scores(data), 3)
    expected = f_classif(np.delete(data.X, 3, axis=1), data.y)[0]
    np.testing.assert_allclose(share / (1 - share) * (70 - 3) / (3 - 1), expected)
    data = table(task="regression")
    expected = r_regression(np.delete(data.X, 3, axis=1), data.y) ** 2
    np.testing.assert_allclose(np.delete(make("f-test").scores(data), 3), expected)


def union(data, k, relief="relieff"):
    lists = [make(name).select(data, k) for name in ("mrmr", relief, "information-gain")]
    return set(np.concatenate(lists))


def test_multi_filter_is_the_union_of_three_lists():
    data = table(d=200)
    assert set(make("multi-filter").select(data)) == union(data, 50)
    assert set(make("multi-filter", printed=True).select(data)) == union(
        data, 50, "relieff-printed"
    )
    assert set(make("multi-filter", k=7, above=199).select(data)) == union(data, 7)
    assert len(make("multi-filter", k=7, above=200).select(data)) == 200
    assert len(make("multi-filter", k=7, above=200).select(data, 5)) == 5


@pytest.mark.parametrize("size", [1, 20, 61, 200])
def test_multi_filter_reaches_a_size_with_the_least_k(size):
    data = table(d=200)
    least = next(found for k in range(1, 201) if len(found := union(data, k)) >= size)
    assert set(make("multi-filter", size=size).select(data)) == least


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("name", NAMES)
class TestEveryFilter:
    def test_gives_the_count_asked_for_with_signal_first(self, name, task):
        data = table(task=task)
        for count in (1, 10, 25, 40):
            chosen = make(name).select(data, count)
            assert len(chosen) == len(set(chosen)) == min(count, 25)
            assert chosen[0] < 3

    @pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_array, np.asfortranarray])
    def test_storage_does_not_matter(self, name, task, form):
        data = table(task=task)
        data.X[np.random.default_rng(1).random(data.X.shape) < 0.5] = 0
        stored = form(data.X.copy())
        chosen = make(name).select(replace(data, X=stored), 12)
        assert chosen.tolist() == make(name).select(data, 12).tolist()
        assert not abs(stored - data.X).any()

    def test_threads_do_not_matter(self, name, task):
        data = table(d=8000, task=task)
        chosen = make(name).select(replace(data, n_jobs=2), 60)
        assert chosen.tolist() == make(name).select(data, 60).tolist()

    def test_rows_without_weight_do_not_count(self, name, task):
        data, keep = table(task=task), np.arange(70) % 3 > 0
        weighted = make(name).select(replace(data, sample_weight=2.5 * keep), 12)
        dropped = make(name).select(Training(data.X[keep], data.y[keep], task), 12)
        assert weighted.tolist() == dropped.tolist()

    def test_weights_decide_which_half_of_the_rows_is_heard(self, name, task):
        X = np.random.default_rng(0).normal(size=(1000, 4))
        first = np.arange(1000) < 500
        y = np.where(first, X[:, 1], X[:, 2])
        data = Training(X, y if task == "regression" else (y > 0).astype(int), task)
        for half, column in ((first, 1), (~first, 2)):
            weighted = replace(data, sample_weight=np.where(half, 20.0, 1.0))
            assert make(name).select(weighted, 1) == [column]

    def test_ties_go_to_the_lower_column(self, name, task):
        data = table(task=task)
        copies = replace(data, X=np.tile(data.X[:, :1], 37))
        assert make(name).select(copies, 37).tolist() == list(range(37))


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("name", ["f-test", "information-gain", "mrmr"])
def test_a_whole_weight_acts_as_that_many_rows(name, task):
    data, counts = table(task=task), np.random.default_rng(0).integers(1, 4, 70)
    repeated = Training(data.X.repeat(counts, axis=0), data.y.repeat(counts), task)
    weighted = replace(data, sample_weight=counts.astype(float))
    assert make(name).select(weighted, 25).tolist() == make(name).select(repeated, 25).tolist()


def test_a_bad_parameter_is_named():
    with pytest.raises(InputError, match="neighbours"):
        make("relieff", neighbours=0)
