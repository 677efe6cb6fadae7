from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import proportion_confint

from gate.stats.distributions import Beta
from gate.stats.rates.counts import Rate, RateDifference, UnconditionalDifference
from gate.stats.rates.pairs import PairedDifference

SIZES = st.integers(1, 60) | st.integers(1, 10**7)
COUNTS = SIZES.flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))
SMALL = st.integers(1, 300).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))
ALPHAS = st.sampled_from([0.5, 0.05, 0.001, 1e-7])


@given(COUNTS, st.floats(1e-9, 1 - 1e-9))
def test_beta_matches_scipy(counts, level):
    a, b = counts[0] + 1, counts[1] - counts[0] + 1
    x = stats.beta.ppf(level, a, b)
    assert Beta(a, b).cdf(x) == pytest.approx(stats.beta.cdf(x, a, b), rel=1e-6)
    assert Beta(a, b).sf(x) == pytest.approx(stats.beta.sf(x, a, b), rel=1e-6)


@given(COUNTS, ALPHAS)
def test_single_rate_intervals_match_statsmodels(counts, alpha):
    rate = Rate(*counts)
    assert rate.interval(alpha) == pytest.approx(proportion_confint(*counts, alpha, "beta"), abs=1e-8)
    assert rate.wilson(alpha) == pytest.approx(proportion_confint(*counts, alpha, "wilson"), abs=1e-8)
    if 0 < rate.k < rate.n:
        assert rate.jeffreys(alpha) == pytest.approx(proportion_confint(*counts, alpha, "jeffreys"), abs=1e-8)


def test_intervals_reach_the_end_at_none_and_all():
    assert Rate(0, 20).jeffreys(0.05)[0] == Rate(0, 20).wilson(0.05)[0] == Rate(0, 20).interval(0.05)[0] == 0
    assert Rate(20, 20).jeffreys(0.05)[1] == Rate(20, 20).wilson(0.05)[1] == Rate(20, 20).interval(0.05)[1] == 1


@given(COUNTS, st.floats(0, 1).map(lambda rate: round(rate, 4)))
def test_binomial_p_matches_scipy(counts, null):
    k, n = counts
    expected = min(1, 2 * min(stats.binom.cdf(k, n, null), stats.binom.sf(k - 1, n, null)))
    assert Rate(k, n).p_value(null) == pytest.approx(expected, rel=1e-6, abs=1e-250)


@given(SMALL, SMALL)
def test_fisher_p_matches_scipy(one, other):
    table = [[one[0], one[1] - one[0]], [other[0], other[1] - other[0]]]
    expected = min(1, 2 * min(stats.fisher_exact(table, side).pvalue for side in ("less", "greater")))
    assert RateDifference(*one, *other).p_value(0) == pytest.approx(expected, rel=1e-9, abs=0)


@given(COUNTS, COUNTS, ALPHAS)
def test_the_melded_interval_agrees_with_its_test(one, other, alpha):
    found = RateDifference(*one, *other)
    low, high = found.interval(alpha)
    assert -1 <= low <= found.value <= high <= 1
    if found.p_value(0) != pytest.approx(alpha):
        assert (found.p_value(0) < alpha) == (low > 0 or high < 0)
    for bound in (low, high):
        assert abs(bound) == 1 or found.p_value(bound) == pytest.approx(alpha, rel=1e-4)


@pytest.mark.parametrize("counts", [(14, 20, 7, 20), (120, 200, 6, 10), (3, 10, 400_000, 10**6), (1, 500, 2, 9000)])
def test_the_melded_bound_matches_scipy_quadrature(counts):
    k, n, other_k, other_n = counts
    low = RateDifference(*counts).interval(0.05)[0]
    lowest, highest = stats.beta(k, n - k + 1), stats.beta(other_k + 1, other_n - other_k)
    assert integrate.quad(lambda u: lowest.cdf(highest.ppf(u) + low), 0, 1)[0] == pytest.approx(0.025, abs=1e-6)


def test_all_successes_twice_has_a_closed_form():
    assert RateDifference(72, 72, 72, 72).interval(0.05) == pytest.approx(
        (0.025 ** (1 / 72) - 1, 1 - 0.025 ** (1 / 72))
    )


@pytest.mark.parametrize("counts", [(14, 20, 7, 20), (0, 20, 0, 30), (5, 5, 90, 100)])
def test_the_posterior_matches_scipy_quadrature(counts):
    k, n, other_k, other_n = counts
    own, other = stats.beta(k + 1, n - k + 1), stats.beta(other_k + 1, other_n - other_k + 1)
    assert RateDifference(*counts).chance_better(higher=True) == pytest.approx(
        integrate.quad(lambda x: own.pdf(x) * other.cdf(x), 0, 1)[0]
    )


PAIRS = st.tuples(*[st.integers(0, 40) | st.integers(0, 10**5)] * 3).filter(sum)


@given(PAIRS, ALPHAS)
def test_paired_interval_agrees_with_the_mcnemar_test_of_statsmodels(cells, alpha):
    better, worse, same = cells
    found = PairedDifference(better, worse, sum(cells))
    expected = mcnemar([[same, better], [worse, 0]], exact=True).pvalue
    assert found.p_value(0) == pytest.approx(expected, rel=1e-6, abs=1e-250)
    low, high = found.interval(alpha)
    assert -1 <= low <= found.value <= high <= 1
    if expected != pytest.approx(alpha):
        assert (expected < alpha) == (low > 0 or high < 0)
    for bound in (low, high):
        assert abs(bound) == 1 or found.p_value(bound) == pytest.approx(alpha, rel=1e-4)


@pytest.mark.parametrize(("better", "worse", "n"), [(9, 1, 50), (3, 8, 40), (0, 0, 72), (240, 0, 600), (6, 4, 10)])
def test_the_paired_bound_matches_a_simulation_of_its_definition(better, worse, n):
    rng, size, changed = np.random.default_rng(0), 400_000, better + worse
    lean = 2 * (rng.beta(better, worse + 1, size) if better else np.zeros(size)) - 1
    least = rng.beta(changed, n - changed + 1, size) if changed else 0
    most = rng.beta(changed + 1, n - changed, size) if changed < n else 1
    low = PairedDifference(better, worse, n).interval(0.05)[0]
    assert np.mean(lean * np.where(lean > 0, least, most) <= low) == pytest.approx(0.025, abs=0.001)


def test_a_p_value_near_the_estimate_is_1():
    assert RateDifference(14, 20, 7, 20).p_value(0.35) == PairedDifference(9, 1, 50).p_value(0.16) == 1


@pytest.mark.parametrize(("k", "null", "p"), [(0, 0, 1), (1, 0, 0), (9, 1, 1), (8, 1, 0), (0, -0.5, 0), (9, 1.5, 0)])
def test_a_threshold_at_or_past_the_end_of_the_scale(k, null, p):
    assert Rate(k, 9).p_value(null) == p


@pytest.mark.parametrize("test", ["barnard", "boschloo"])
def test_the_interval_never_contradicts_an_unconditional_test(test):
    for k, other in product(range(41), range(7)):
        found = UnconditionalDifference(k, 40, other, 6, test)
        low, high = found.interval(0.05)
        assert low <= 0 <= high if found.p_value(0) >= 0.05 else low >= 0 or high <= 0
        assert found.p_value(-0.1) == RateDifference(k, 40, other, 6).p_value(-0.1)
        melded = RateDifference(k, 40, other, 6).interval(0.05)
        assert low in (0, melded[0]) and high in (0, melded[1])
