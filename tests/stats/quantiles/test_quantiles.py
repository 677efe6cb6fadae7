import math

import numpy as np
import pytest
from scipy import stats

from gate.stats.methods import Sample, estimator

INF = math.inf


@pytest.fixture
def random():
    return np.random.default_rng(11)


@pytest.mark.parametrize("n", [1, 5, 20, 36, 300, 20_000])
@pytest.mark.parametrize(("statistic", "p"), [("median", 0.5), ("p90", 0.9), ("p5", 0.05), ("p99.9", 0.999)])
@pytest.mark.parametrize("alpha", [0.05, 1e-7])
def test_one_quantile_gets_scipys_interval_and_test(n, statistic, p, alpha, random):
    values = random.lognormal(size=n)
    found, null = estimator(Sample(values), statistic=statistic), stats.lognorm.ppf(p, 1)
    test = stats.quantile_test(values, q=null, p=p)
    low, high = test.confidence_interval(1 - alpha)
    assert found.value == np.quantile(values, p, method="inverted_cdf")
    assert found.interval(alpha) == (-INF if np.isnan(low) else low, INF if np.isnan(high) else high)
    assert found.p_value(null) == pytest.approx(test.pvalue)


def brute_force(x, y, p, alpha, combine):
    """The largest gap between order statistics whose binomial deviates lie in a disc."""
    ups, downs = np.append(np.sort(x), INF), np.append(-INF, np.sort(y))
    rises = np.maximum(stats.norm.isf(stats.binom.sf(np.arange(len(x) + 1) - 1, len(x), p)), 0)
    falls = np.maximum(stats.norm.isf(stats.binom.cdf(np.arange(len(y) + 1), len(y), p)), 0)
    inside = np.hypot.outer(rises, falls) <= stats.norm.isf(alpha / 2)
    rows, columns = np.nonzero(inside)
    return combine(ups[rows], np.maximum(downs[columns], 1e-300)).max()


@pytest.mark.parametrize(("n", "m"), [(15, 15), (60, 200), (400, 90)])
@pytest.mark.parametrize("alpha", [0.05, 0.004])
def test_two_medians_get_the_extremes_over_all_plausible_pairs(n, m, alpha, random):
    x, y = random.lognormal(size=n), random.lognormal(size=m)
    difference, ratio = (estimator(Sample(x), Sample(y), statistic="median", ratio=flag) for flag in (False, True))
    expected = -brute_force(y, x, 0.5, alpha, np.subtract), brute_force(x, y, 0.5, alpha, np.subtract)
    assert difference.interval(alpha) == expected
    expected = 1 / brute_force(y, x, 0.5, alpha, np.divide), brute_force(x, y, 0.5, alpha, np.divide)
    assert ratio.interval(alpha) == pytest.approx(expected)


@pytest.mark.parametrize("correlation", [0.9, 0, -0.8, -0.999])
def test_paired_medians_tend_to_the_normal_theory_width(correlation, random):
    n = 200_000
    x, y = random.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], n).T
    low, high = estimator(Sample(x), Sample(y), statistic="median", paired=True).interval(0.05)
    signs = 2 / math.pi * math.asin(correlation)
    assert high - low == pytest.approx(2 * 1.96 * math.sqrt(math.pi / n * (1 - signs)), rel=0.12)


def test_identical_pairs_leave_room_for_unseen_changes(random):
    same = Sample(random.normal(size=500))
    low, high = estimator(same, same, statistic="median", paired=True).interval(0.05)
    assert -0.1 < low < 0 < high < 0.1


def test_unscored_items_push_a_quantile_up_until_they_are_it():
    values = np.arange(200.0)
    few, most = (Sample(np.where(values < count, INF, values)) for count in (20, 150))
    assert estimator(few, statistic="median").value == 119
    assert estimator(few, statistic="p90").interval(0.05)[1] == INF
    assert estimator(most, few, statistic="median", higher_is_better=False).interval(0.05) == (INF, INF)
    undefined = estimator(most, most, statistic="median", higher_is_better=False)
    assert (undefined.value, undefined.interval(0.05)) == (INF, (-INF, INF))


def test_a_score_is_bounded_by_its_range():
    assert estimator(Sample(np.array([0.4, 0.5])), statistic="median", bounded=True).interval(0.05) == (0, 1)


def test_another_mix_of_tasks_does_not_move_the_difference(random):
    strata = [np.repeat([0, 1], counts) for counts in ([900, 100], [100, 900])]
    ours, theirs = (Sample(random.normal(codes, 1), codes) for codes in strata)
    low, high = estimator(ours, theirs, statistic="median").interval(0.05)
    assert -0.5 < low < 0 < high < 0.5
    assert estimator(Sample(ours.values), Sample(theirs.values), statistic="median").interval(0.05)[1] < -0.5


def test_copies_in_a_cluster_add_nothing(random):
    values = random.normal(size=60)
    copies = Sample(np.repeat(values, 30), clusters=np.repeat(np.arange(60), 30))
    low, high = estimator(Sample(values), statistic="median").interval(0.05)
    found = estimator(copies, statistic="median").interval(0.05)
    assert found == pytest.approx((low, high), abs=0.1 * (high - low))
