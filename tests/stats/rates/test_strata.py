import math

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from statsmodels.formula.api import ols
from statsmodels.stats.contingency_tables import StratifiedTable
from statsmodels.stats.proportion import confint_proportions_2indep

from gate.stats.means import contributions
from gate.stats.methods import Sample, estimator
from gate.stats.quantiles.ranks import ranks
from gate.stats.rates.counts import RateDifference
from gate.stats.rates.stratified import StratifiedDifference
from gate.stats.strata import Weighted, Weighting


@pytest.fixture
def random():
    return np.random.default_rng(3)


def episodes(hits, sizes):
    values = np.concatenate([np.arange(size) < k for k, size in zip(hits, sizes, strict=True)])
    return Sample(values.astype(float), np.repeat(np.arange(len(sizes)), sizes))


def suite(random, tasks):
    sizes, rates = random.integers(4, 40, (2, tasks)), random.uniform(0.1, 0.9, tasks)
    hits = random.binomial(sizes, [rates - 0.1, rates])
    return hits[0], sizes[0], hits[1], sizes[1]


@pytest.mark.parametrize("tasks", [2, 10, 300])
def test_the_test_is_statsmodels_cochran_mantel_haenszel(tasks, random):
    k, n, other_k, other_n = suite(random, tasks)
    found = estimator(episodes(k, n), episodes(other_k, other_n), statistic="rate")
    expected = StratifiedTable(np.array([[k, n - k], [other_k, other_n - other_k]])).test_null_odds(correction=True)
    assert found.p_value(0) == pytest.approx(stats.chi2.sf(expected.statistic, 1))
    assert found.value == pytest.approx(np.average(k / n - other_k / other_n, weights=n * other_n / (n + other_n)))


def test_a_margin_is_tested_with_rates_fitted_by_scipy(random):
    k, n, other_k, other_n = suite(random, 8)
    found, null = StratifiedDifference(k, n, other_k, other_n), 0.05

    def fitted(i):
        def loss(p):
            return -stats.binom.logpmf(k[i], n[i], p + null) - stats.binom.logpmf(other_k[i], other_n[i], p)

        return optimize.minimize_scalar(loss, bounds=(0, 1 - null), options={"xatol": 1e-10}).x

    p, weights = np.array([fitted(i) for i in range(8)]), n * other_n / (n + other_n)
    variances = ((p + null) * (1 - p - null) / n + p * (1 - p) / other_n) * (n + other_n) / (n + other_n - 1)
    z = (abs(found.value - null) * weights.sum() - 0.5) / math.sqrt(weights**2 @ variances)
    assert found.p_value(null) == pytest.approx(2 * stats.norm.sf(z), rel=1e-5)


def test_like_tasks_give_statsmodels_pooled_score_interval():
    found = StratifiedDifference(*np.array([[700] * 4, [1000] * 4, [750] * 4, [1000] * 4]))
    expected = confint_proportions_2indep(2800, 4000, 3000, 4000, method="score")
    assert found.interval(0.05) == pytest.approx(expected, abs=4e-4)


def test_a_change_in_half_of_the_tasks_is_not_given_the_variance_of_an_even_one():
    ours = np.array([0] * 25 + [1] * 9 + [2] * 16)
    found = StratifiedDifference(ours, np.full(50, 2), np.repeat([0, 20], 25), np.full(50, 20))
    z = (0.09 - 0.05 - 0.5 / (50 * 40 / 22)) / math.sqrt(9 * 0.25 / 50**2)
    assert found.p_value(-0.05) == pytest.approx(2 * stats.norm.sf(z))


def test_perfect_tasks_leave_room_for_a_drop():
    perfect = episodes([10] * 50, [10] * 50)
    low, high = estimator(perfect, perfect, statistic="rate").interval(0.05)
    assert -0.012 < low <= RateDifference(500, 500, 500, 500).interval(0.05)[0] and high == -low


def test_only_shared_tasks_count():
    ours, theirs = episodes([3, 9, 0], [10, 10, 0]), episodes([0, 5, 7], [0, 10, 10])
    assert estimator(ours, theirs, statistic="rate") == RateDifference(9, 10, 5, 10)
    apart = estimator(episodes([3, 0], [10, 0]), episodes([0, 5], [0, 10]), statistic="rate")
    assert apart.interval(0.05) == (-math.inf, math.inf)


def test_a_stratified_mean_is_statsmodels_regression_with_a_level_per_task(random):
    tasks = [random.choice(6, 9000, p=mix) for mix in random.dirichlet(np.full(6, 3), 2)]
    values = [random.normal(10 * codes + shift, 1) for codes, shift in zip(tasks, (0.3, 0), strict=True)]
    frame = pd.DataFrame({"y": np.concatenate(values), "task": np.concatenate(tasks), "arm": np.repeat([1, 0], 9000)})
    fit = ols("y ~ arm + C(task)", frame).fit()
    found = estimator(*map(Sample, values, tasks), statistic="mean")
    assert found.value == pytest.approx(fit.params["arm"])
    assert found.interval(0.05) == pytest.approx(tuple(fit.conf_int().loc["arm"]), abs=0.002)


def test_tasks_of_one_item_still_have_an_error(random):
    ours, theirs = (Sample(random.normal(size=400), np.arange(400)) for _ in range(2))
    expected = stats.ttest_ind(ours.values, theirs.values).confidence_interval()
    assert estimator(ours, theirs, statistic="mean").interval(0.05) == pytest.approx(tuple(expected), abs=0.02)


def test_dropping_a_task_that_one_arm_lacks_keeps_the_clusters(random):
    tasks, runs = np.arange(300) % 3, np.arange(300) // 60
    ours, theirs = (Sample(random.normal(runs), tasks, runs + 5 * place) for place in range(2))
    found = estimator(ours, theirs.where(tasks > 0), statistic="mean")
    assert found.method == "cluster jackknife, guarded t (stratified)"


def test_a_few_items_in_one_task_set_the_degrees_of_freedom_as_in_scipys_welch_test(random):
    ours, theirs = random.normal(0, 5, 4), random.normal(0, 1, 40)
    tasks = np.repeat([0, 1], [4, 40])
    arm = Weighted(Sample(np.append(ours, theirs), tasks), Weighting(tasks, np.array([4, 40]), np.array([0.5, 0.5])))
    found = contributions.items(arm)
    assert (found.df, found.n) == pytest.approx(
        (stats.ttest_ind(ours, theirs, equal_var=False).df, 4 / (1 / 4 + 1 / 40))
    )


@pytest.mark.parametrize("null", [-0.6, -0.05, 0.05, 0.6])
def test_swapping_the_arms_mirrors_the_test(null):
    hits, sizes = np.array([0] * 25 + [1] * 9 + [2] * 16), np.full(50, 2)
    others = np.repeat([0, 20], 25), np.full(50, 20)
    p = StratifiedDifference(hits, sizes, *others).p_value(null)
    assert StratifiedDifference(*others, hits, sizes).p_value(-null) == pytest.approx(p, rel=1e-5, abs=0)


def test_a_quantile_weighs_each_item_by_its_tasks_share():
    tasks = np.repeat([0, 1], [10, 30])
    arm = Weighted(Sample(np.arange(40.0), tasks), Weighting(tasks, np.array([10, 30]), np.array([0.75, 0.25])))
    expected = np.quantile(arm.sample.values, 0.5, weights=np.repeat([9, 1], [10, 30]), method="inverted_cdf")
    assert ranks(arm, 0.5, (-math.inf, math.inf)).value == expected


def test_a_difference_of_rates_cannot_pass_1():
    found = StratifiedDifference(*np.array([[9, 10], [10, 10], [0, 1], [10, 10]]))
    assert found.p_value(1.01) == found.p_value(-1.5) == 0
