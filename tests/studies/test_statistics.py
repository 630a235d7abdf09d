import numpy as np
import pytest
from scipy import stats

from metafs import InputError, statistics

# Rank rows with the mean ranks that Sahu et al. print.
RANKS = [list(map(int, str(row))) for row in (654321, 654321, 653421, 653421, 623541, 354261)]


def test_the_published_friedman_example():
    result = statistics.friedman(RANKS, higher_is_better=False)
    assert result.mean_ranks.tolist() == [5.5, 4.5, 3.5, 3.5, 3.0, 1.0]
    assert (round(result.chi2, 2), round(result.p_value, 4)) == (19.71, 0.0014)
    assert result.iman_davenport == pytest.approx(9.583, abs=1e-3)
    assert result.iman_davenport_p == pytest.approx(stats.f.sf(115 / 12, 5, 25))
    assert statistics.critical_difference(6, 6) == pytest.approx(3.078, abs=1e-3)
    assert statistics.friedman(RANKS).mean_ranks[-1] == 6


def test_friedman_at_its_edges():
    assert statistics.friedman(np.ones((4, 3)))[1:] == (0, 1, 0, 1)
    unanimous = statistics.friedman([[1, 2, 3, 4, 5, 6, 7]] * 3)
    assert (unanimous.iman_davenport, unanimous.iman_davenport_p) == (np.inf, 0)
    with pytest.raises(InputError, match="3 methods"):
        statistics.friedman(np.eye(2))


@pytest.mark.parametrize("seed", range(5))
def test_agreement_with_scipy(seed):
    rng = np.random.default_rng(seed)
    a, b = rng.random((2, 6 + 5 * seed))
    reference = stats.ttest_rel(a, b)
    assert statistics.paired_t(a, b) == pytest.approx(tuple(reference))
    assert statistics.mean_interval(a - b) == pytest.approx(tuple(reference.confidence_interval()))
    assert statistics.cohens_dz(a, b) == pytest.approx(reference.statistic / len(a) ** 0.5)
    assert statistics.wilcoxon(a, b) == pytest.approx(tuple(stats.wilcoxon(a, b)))
    tied = rng.integers(3, size=(8, 4))
    assert statistics.friedman(tied)[1:3] == pytest.approx(tuple(stats.friedmanchisquare(*tied.T)))


def test_corrected_t_by_hand():
    # The differences have mean 2 and variance 1, and 1/3 + 2/3 is 1.
    t, p = statistics.corrected_t([1, 2, 3], [0, 0, 0], test_share=2 / 3)
    assert (t, p) == pytest.approx((2, 1 - 2 / 6**0.5))


def test_equal_and_constant_differences():
    a = [0.9, 0.8, 0.3]
    assert statistics.paired_t(a, a) == statistics.wilcoxon(a, a) == (0, 1)
    assert statistics.cohens_dz(a, a) == statistics.rank_biserial(a, a) == 0
    assert statistics.paired_t([0.8, 0.7, 0.2], a) == (-np.inf, 0)
    assert statistics.wilcoxon(range(1, 7), [0] * 6).p_value == 0.03125


def test_rounding_noise_is_a_tie_and_a_tiny_cost_is_not():
    assert statistics.mean_ranks([[0.1 + 0.2, 0.3]]).tolist() == [1.5, 1.5]
    assert statistics.mean_ranks([[1e-40, 2e-40]], higher_is_better=False).tolist() == [1, 2]
    assert statistics.differences([0.1 + 0.2, 2e-40], [0.3, 1e-40]).tolist() == [0, 1e-40]


def test_rank_biserial_and_the_test_against_a_control():
    assert statistics.rank_biserial([1, -2, 3, 4, 0], [0] * 5) == pytest.approx((8 - 2) / 10)
    z, p = statistics.against_control([1, 2, 3], n_datasets=8, control=0)
    np.testing.assert_allclose(z, [np.nan, 2, 4])
    assert p[1] == pytest.approx(0.0455, abs=1e-4)


def test_holm():
    adjusted = statistics.holm([0.04, 0.01, np.nan, 0.03, 0.9, 0.6])
    np.testing.assert_allclose(adjusted, [0.12, 0.05, np.nan, 0.12, 1, 1])


@pytest.mark.parametrize("pair", [([1, 2], [1]), ([1, np.nan], [1, 2]), ([], [])])
def test_bad_pairs(pair):
    with pytest.raises(InputError):
        statistics.paired_t(*pair)
