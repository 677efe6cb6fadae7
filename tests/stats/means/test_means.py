import math

import numpy as np
import pytest
from scipy import stats

from gate.stats.means import contributions, guard
from gate.stats.means.component import Component
from gate.stats.methods import Sample, estimator
from gate.stats.rates.counts import Rate
from gate.stats.strata import Weighted

INF = math.inf


@pytest.fixture
def random():
    return np.random.default_rng(7)


def mean(values, reference=None, **options):
    samples = [Sample(np.asarray(each, dtype=float)) for each in (values, reference) if each is not None]
    return estimator(*samples, statistic="mean", **options)


def gaffke(values, bound, random):
    """Draws of the mean under flat Dirichlet weights, with one more item at the bound."""
    return random.dirichlet(np.ones(len(values) + 1), 40_000) @ np.append(values, bound)


def test_cumulants_are_those_of_a_simulated_bayesian_bootstrap(random):
    values = random.exponential(size=12)
    errors = (values - values.mean()) / 12
    found = guard.guarded(12, (errors**2).sum(), (errors**3).sum(), 5.0)
    draws = gaffke(values, values.mean() + 5, random) - values.mean()
    assert found == pytest.approx([draws.mean(), draws.var(), stats.moment(draws, 3)], rel=0.05)


@pytest.mark.parametrize("third", [0, 0.5, 2])
def test_margin_is_close_to_scipys_pearson_iii(third):
    cumulants = guard.Cumulants(1, 4, 8 * third)
    assert cumulants.margin(1.96) == pytest.approx(stats.pearson3.isf(0.025, third, 1, 2), rel=0.01)
    assert cumulants.deviate(cumulants.margin(4.2)) == pytest.approx(4.2)


@pytest.mark.parametrize("n", [20, 200])
def test_a_score_gets_gaffkes_simulated_bounds(n, random):
    values = random.beta(5, 2, n)
    low, high = np.quantile(gaffke(values, 0, random), 0.025), np.quantile(gaffke(values, 1, random), 0.975)
    assert mean(values, bounded=True).interval(0.05) == pytest.approx((low, high), abs=0.06 * (high - low))


def test_paired_scores_get_gaffkes_simulated_bound_on_the_passing_side(random):
    reference = random.uniform(0.2, 0.8, 60)
    values = reference + random.uniform(-0.1, 0.1, 60)
    low = np.quantile(gaffke(values - reference, -1, random), 0.025)
    high = np.quantile(gaffke(values - reference, 1, random), 0.975)
    options = {"paired": True, "bounded": True}
    assert mean(values, reference, **options).interval(0.05)[0] == pytest.approx(low, abs=0.002)
    assert mean(values, reference, **options, higher_is_better=False).interval(0.05)[1] == pytest.approx(
        high, abs=0.002
    )


def test_a_small_steady_drop_in_scores_is_significant(random):
    reference = random.uniform(0.3, 0.9, 20)
    assert mean(reference - random.uniform(0.05, 0.15, 20), reference, paired=True, bounded=True).p_value(0) < 1e-3


@pytest.mark.parametrize("k", [0, 3, 50, 99])
def test_scores_next_to_0_and_1_get_nearly_clopper_pearson(k):
    values = np.where(np.arange(100) < k, 1 - 1e-9, 1e-9)
    assert mean(values, bounded=True).interval(0.05) == pytest.approx(Rate(k, 100).interval(0.05), abs=0.01)


@pytest.mark.parametrize("n", [3, 10, 100, 20_000])
@pytest.mark.parametrize("alpha", [0.05, 1e-6])
def test_unbounded_means_contain_scipys_t_intervals_and_tend_to_them(n, alpha, random):
    x, y, z = random.normal(5, 1, n), random.normal(5, 2, n), random.normal(4, 3, 2 * n)
    for found, test in [
        (mean(x), stats.ttest_1samp(x, 0)),
        (mean(x, y, paired=True), stats.ttest_rel(x, y)),
        (mean(x, z), stats.ttest_ind(x, z, equal_var=False)),
    ]:
        (low, high), expected = found.interval(alpha), test.confidence_interval(1 - alpha)
        slack = 1e-6 * (high - low)
        assert found.value == pytest.approx(sum(expected) / 2, abs=slack)
        assert low <= expected.low + slack and high >= expected.high - slack
        assert n < 20_000 or high - low < 1.02 * (expected.high - expected.low)


@pytest.mark.parametrize("paired", [False, True])
def test_a_ratio_tends_to_fiellers_quadratic(paired, random):
    y = random.normal(1, 8, 40_000)
    x = 0.7 * y + random.normal(2, 5, 40_000)
    (xx, xy), (_, yy) = np.cov(x, y) / len(x) * stats.norm.isf(0.025) ** 2
    roots = np.roots([y.mean() ** 2 - yy, -2 * (x.mean() * y.mean() - xy * paired), x.mean() ** 2 - xx])
    assert mean(x, y, ratio=True, paired=paired).interval(0.05) == pytest.approx(sorted(roots), abs=0.004)


def test_a_ratio_of_rates_is_close_to_the_simulated_melded_interval(random):
    low = np.quantile(random.beta(60, 41, 10**5) / random.beta(81, 20, 10**5), 0.025)
    high = np.quantile(random.beta(61, 40, 10**5) / random.beta(80, 21, 10**5), 0.975)
    arms = [Sample(1.0 * (np.arange(100) < k)) for k in (60, 80)]
    assert estimator(*arms, statistic="rate", ratio=True).interval(0.05) == pytest.approx((low, high), abs=0.01)


def test_a_ratio_over_a_rare_event_has_only_a_lower_bound():
    arms = [Sample(1.0 * (np.arange(100) < k)) for k in (60, 1)]
    low, high = estimator(*arms, statistic="rate", ratio=True).interval(0.05)
    assert 9 < low < 12 and high == INF


@pytest.mark.parametrize("paired", [False, True])
def test_constant_values_allow_for_an_item_lost_by_the_rule_of_three(paired):
    same = np.full(500, 40.0)
    assert mean(same).interval(0.05)[0] == pytest.approx(40 * Rate(500, 500).interval(0.05)[0], abs=0.01)
    assert mean(same, same, paired=paired).interval(0.05) == pytest.approx((-0.294, 0.294), abs=0.01)
    assert mean(same, same, paired=paired, ratio=True).interval(0.05) == pytest.approx((0.9926, 1.0074), abs=3e-4)


@pytest.mark.parametrize("paired", [False, True])
def test_an_arm_of_zeros_does_not_prove_a_ratio_of_zero(paired, random):
    assert 0.1 < mean(np.zeros(30), random.poisson(4, 30), ratio=True, paired=paired).interval(0.05)[1] < 0.2


def test_a_rise_from_zero_has_the_simulated_melded_lower_bound(random):
    found = estimator(Sample(1.0 * (np.arange(100) < 60)), Sample(np.zeros(100)), statistic="rate", ratio=True)
    low = np.quantile(random.beta(60, 41, 10**5) / random.beta(1, 100, 10**5), 0.025)
    assert (found.value, *found.interval(0.05)) == pytest.approx((INF, low, INF), rel=0.05)
    assert mean(random.poisson(5, 30), np.zeros(30), ratio=True).p_value(1) < 1e-4


def test_the_standard_error_is_scipys(random):
    x, y = random.lognormal(size=(2, 40))
    assert mean(x, y, paired=True).standard_error() == pytest.approx(stats.sem(x - y))
    assert mean(x, y).standard_error() == pytest.approx(math.hypot(stats.sem(x), stats.sem(y)))
    found = mean(x, y, paired=True, ratio=True)
    assert found.standard_error() == pytest.approx(stats.sem(x - found.value * y) / y.mean())


def test_a_rare_costly_event_gets_up_to_twice_its_binomial_bound():
    values = np.where(np.arange(1000) < 2, 100.0, 0.0)
    assert 1 < mean(values).interval(0.05)[1] / (100 * Rate(2, 1000).interval(0.05)[1]) < 2


@pytest.mark.parametrize("n", [50, 200, 1000])
def test_the_bound_on_a_heavy_tailed_mean_holds_its_level(n, random):
    """A lognormal with a sigma of 2 has the mean e^2. Student's bound misses it in over a tenth of such samples."""
    misses = sum(mean(random.lognormal(0, 2, n)).interval(0.05)[1] < math.exp(2) for _ in range(600))
    assert misses <= stats.binom.isf(0.001, 600, 0.025)


@pytest.mark.parametrize("values", [[3.0], [0.0] * 50])
def test_values_without_a_scale_have_no_bounds(values):
    assert mean(values).interval(0.05) == (-INF, INF)


@pytest.mark.parametrize("scale", [1e-200, 1e-9, 1e9, 1e200])
def test_the_unit_does_not_matter(scale, random):
    x, y = random.lognormal(size=(2, 50))
    assert np.array(mean(x * scale, y * scale).interval(0.05)) / scale == pytest.approx(mean(x, y).interval(0.05))
    assert mean(x * scale, y * scale, ratio=True).interval(0.05) == pytest.approx(mean(x, y, ratio=True).interval(0.05))


def test_an_unscored_item_can_fail_a_mean_but_never_pass_it(random):
    x, y = random.normal(10, 1, (2, 200))
    one, many = np.append(x[1:] - 5, INF), np.append(x[:100], np.full(100, INF))
    assert mean(one, y, higher_is_better=False).interval(0.05)[1] == INF
    assert mean(one, y, higher_is_better=False).p_value(0) == 1
    assert mean(many, y, higher_is_better=False).interval(0.05)[0] > 0
    assert mean(x - 5, np.append(y, -INF), higher_is_better=False).interval(0.05)[1] == INF
    assert mean(x + 5, np.append(y, INF), higher_is_better=False).interval(0.05)[0] > 0


def test_a_reference_that_is_unscored_against_itself_still_allows_a_pass(random):
    x, y = random.normal(10, 1, (2, 200))
    assert mean(x - 5, np.append(y, INF), higher_is_better=False).interval(0.05)[1] < 0
    assert mean([INF, INF], higher_is_better=False).interval(0.05) == (-INF, INF)


def test_a_ratio_of_lopsided_arms_keeps_its_relative_width(random):
    x, y = random.lognormal(size=(2, 50))
    for scale in (1e-40, 1e40):
        found = mean(x * scale, y, ratio=True).interval(0.05)
        assert np.array(found) / scale == pytest.approx(mean(x, y, ratio=True).interval(0.05))


def test_a_ratio_with_negative_values_may_be_negative(random):
    low, high = mean(np.linspace(-1, 1, 50), random.uniform(5, 6, 50), ratio=True).interval(0.05)
    assert -0.2 < low < 0 < high < 0.2
    assert mean(random.normal(5, 9, 50), np.zeros(50), ratio=True).interval(0.05) == (-INF, INF)


def test_a_mean_of_scores_stays_within_their_range():
    assert mean([0.9], [0.1], bounded=True).interval(1e-6) == (-1, 1)
    assert mean([0.01, 0.02], bounded=True).interval(1e-6) == (0, 1)
    assert [mean([0.5], bounded=True).p_value(null) for null in (-0.1, 0.5, 1.1)] == [0, 1, 0]


@pytest.mark.parametrize("r", [0.3, 1, 4])
def test_the_powers_of_paired_errors_are_those_of_a_direct_sum(r, random):
    x, y = (contributions.items(Weighted(Sample(each))) for each in random.lognormal(size=(2, 30)))
    for ours, theirs, errors in [(x, y, x.errors - r * y.errors), (x, None, x.errors), (None, y, -r * y.errors)]:
        expected = (errors**2).sum(), (errors**3).sum()
        assert Component(ours, theirs, 1.3, varying=True).powers(r) == pytest.approx(expected)


def test_a_constant_shift_in_every_pair_still_allows_for_an_item_lost():
    values = np.linspace(30, 50, 500)
    low, high = mean(values + 1, values, paired=True).interval(0.05)
    assert (low, high) == pytest.approx((0.7, 1.3), abs=0.02)


def test_far_out_two_items_get_scipys_welch_test():
    x, y = [10.0, 11], [4.0, 4.5]
    expected = stats.ttest_ind(x, y, equal_var=False)
    assert mean(x, y).p_value(-100) == pytest.approx(
        stats.t.sf(106.25 / stats.sem([0, 1.25**0.5]), expected.df) * 2, rel=1e-3
    )
    assert mean([0.7, 0.71], [0.2, 0.2], paired=True, bounded=True).method == "Gaffke's bound and guarded t (paired)"


@pytest.mark.parametrize("swap", [False, True])
def test_constant_values_against_zeros_allow_for_one_item_of_their_own_size(swap):
    arms = [np.full(500, 0.04), np.zeros(500)][:: -1 if swap else 1]
    low, high = mean(*arms).interval(0.05)
    assert (high - low) / 2 == pytest.approx(0.04 * Rate(0, 500).interval(0.05)[1], rel=0.02)
