import numpy as np
import pytest
from scipy import sparse
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold

from metafs import InputError
from metafs.folds import independent_units, make_folds

X = np.random.default_rng(0).normal(size=(60, 4))
Y = np.random.default_rng(1).integers(3, size=60)


def as_lists(folds):
    return [(train.tolist(), test.tolist()) for train, test in folds]


def test_plain_folds_are_scikit_learns():
    expected = StratifiedKFold(5, shuffle=True, random_state=3).split(X, Y)
    assert as_lists(make_folds(5, X, Y, seed=3)) == as_lists(expected)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(25))
def test_groups_and_copies_never_straddle_and_every_row_is_tested_once(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(12, 50)
    origin = np.r_[np.arange(n - 2), rng.integers(n - 2, size=2)]
    groups = rng.integers(n // 2, size=n) if seed % 3 else None
    y = rng.integers(3, size=n)[origin if groups is None or seed % 2 else groups]
    task = "regression" if seed % 5 == 0 else "classification"
    folds = make_folds(int(rng.integers(2, 20)), X[origin], y, groups=groups, task=task, seed=seed)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(n))
    for train, test in folds:
        assert len(train) + len(test) == n and len(train) and len(test)
        for ties in (origin, origin if groups is None else groups):
            assert not set(ties[train]) & set(ties[test])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, sparse.csc_array])
def test_copies_with_gaps_and_signed_zeros_join_their_groups(form):
    table = X[:5].copy()
    table[0, :2], table[3] = (np.nan, 0.0), (-np.nan, -0.0, *table[0, 2:])
    assert independent_units(form(table)).tolist() == [0, 1, 2, 0, 3]
    assert independent_units(form(table), list("abcdd")).tolist() == [0, 1, 2, 0, 0]
    assert independent_units(form(X)) is None


def test_chance_matches_in_a_coarse_table_are_not_copies():
    rng = np.random.default_rng(0)
    assert independent_units(rng.integers(2, size=(400, 4))) is None
    assert independent_units(np.tile(rng.integers(2, size=(50, 12)), (2, 1))).max() < 50


def test_a_class_of_two_is_in_every_training_fold():
    y = np.r_[np.zeros(58), 1, 1]
    assert all(y[train].any() for train, _ in make_folds(10, X, y))


def test_as_many_folds_as_rows_leaves_one_out():
    assert [len(test) for _, test in make_folds(100, X, Y)] == [1] * 60


def test_a_given_splitter_keeps_its_test_rows_but_does_not_train_on_their_copies():
    table = np.vstack([X[:59], X[:1]])
    (train, test), _ = make_folds(KFold(2), table, Y)
    assert (train.tolist(), test.tolist()) == (list(range(30, 59)), list(range(30)))
    assert len(make_folds(GroupKFold(3), X, Y, groups=np.arange(60) % 6)) == 3


@pytest.mark.parametrize(
    ("cv", "groups", "message"),
    [
        (KFold(3), np.arange(60) % 6, "one group on both sides"),
        (GroupKFold(3), None, "groups"),
        (1, None, "at least 2 folds"),
        ([], None, "no folds"),
        (5, ["a"] * 60, "2 independent samples"),
        (5, ["a", None] * 30, "no value for 30"),
        (5, [1, 2], "each of 60"),
    ],
)
def test_mistakes_are_named(cv, groups, message):
    with pytest.raises(InputError, match=message):
        make_folds(cv, X, Y, groups=groups)
