import math

import numpy as np
import pytest
from scipy import stats

from gate.stats.means import contributions
from gate.stats.methods import Sample, estimator
from gate.stats.rates.counts import RateDifference
from gate.stats.strata import Weighted


@pytest.fixture
def random():
    return np.random.default_rng(5)


def runs(successes, first=0):
    """Training runs of 100 episodes each."""
    values = np.concatenate([np.arange(100) < k for k in successes]).astype(float)
    return Sample(values, clusters=first + np.repeat(np.arange(len(successes)), 100))


def test_the_variance_is_that_of_deleting_each_cluster_in_turn(random):
    codes = np.repeat([0, 2, 3, 7, 9], [5, 40, 12, 100, 30])
    values = random.normal(codes, 1)
    without = np.array([values[codes != code].mean() for code in np.unique(codes)])
    (found,), _ = contributions.clusters([Weighted(Sample(values, clusters=codes))])
    assert found.powers[0] == pytest.approx(4 / 5 * ((without - values.mean()) ** 2).sum())


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize(("count", "widest"), [(5, 2.2), (2000, 1.05)])
def test_the_interval_contains_scipys_t_interval_of_the_runs_means(shared, count, widest, random):
    ours, theirs = random.integers(30, 70, (2, count))
    test = stats.ttest_rel(ours, theirs) if shared else stats.ttest_ind(ours, theirs, equal_var=False)
    least, most = np.array(test.confidence_interval()) / 100
    low, high = estimator(runs(ours), runs(theirs, 0 if shared else count), statistic="rate").interval(0.05)
    assert low <= least + 1e-9 and high >= most - 1e-9 and high - low < widest * (most - least)


def test_a_large_drop_shows_in_five_runs():
    assert estimator(runs([48, 55, 51, 44, 58]), runs([88, 93, 85, 90, 91], 5), statistic="rate").p_value(0) < 1e-3


def test_runs_that_happen_to_agree_never_narrow_the_items_interval():
    found = estimator(runs([50, 51, 49, 52, 48] * 4), runs([60, 61, 59, 62, 58] * 4, 20), statistic="rate")
    assert found.interval(0.05) == RateDifference(1000, 2000, 1200, 2000).interval(0.05)


def test_perfect_clusters_count_as_one_success_each():
    low, _ = estimator(runs([100] * 40), statistic="rate").interval(0.05)
    assert low == pytest.approx(stats.binomtest(40, 40).proportion_ci().low, abs=0.002)


@pytest.mark.parametrize("statistic", ["rate", "median"])
def test_one_cluster_gives_no_bounds(statistic):
    found = estimator(runs([90]), runs([10, 12, 11], 1), statistic=statistic)
    assert (found.interval(0.05), found.p_value(0)) == ((-math.inf, math.inf), 1)


def test_clusters_that_are_the_tasks_keep_their_variance(random):
    ours, theirs = random.integers(10, 90, (2, 12))
    arms = [Sample(arm.values, arm.clusters, arm.clusters) for arm in (runs(ours), runs(theirs))]
    assert estimator(*arms, statistic="rate").p_value(0.3) >= stats.ttest_1samp(ours - theirs, 30).pvalue - 1e-9


@pytest.mark.parametrize("statistic", ["mean", "median"])
def test_two_clusters_give_a_test_with_one_degree_of_freedom(statistic):
    sizes = [100, 120]
    found = estimator(Sample(np.tile(np.arange(20.0), 11), clusters=np.repeat([0, 1], sizes)), statistic=statistic)
    assert all(map(math.isfinite, found.interval(0.5)))
    (units_,), _ = contributions.clusters([Weighted(Sample(np.arange(220.0), clusters=np.repeat([0, 1], sizes)))])
    assert units_.df == 1


def test_clusters_of_equal_values_count_as_one_item_each_for_a_quantile():
    def bounded(count):
        found = estimator(Sample(np.ones(count * 50), clusters=np.arange(count * 50) // 50), statistic="median")
        return found.interval(0.05) == (1, 1)

    assert [bounded(5), bounded(30)] == [False, True]


def test_clusters_without_a_success_count_as_one_failure_each():
    _, high = estimator(runs([0] * 40), statistic="rate").interval(0.05)
    assert high == pytest.approx(stats.binomtest(0, 40).proportion_ci().high, abs=0.002)
