import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from gate.stats.rates.unconditional import least_significant, p_value

TESTS = ["barnard", "boschloo"]
RATES = np.sin(np.linspace(0, np.pi / 2, 3001))[:, None] ** 2


def brute_force(k, n, reference_k, reference_n, test):
    """Every table, and 3,001 common rates."""
    x, y = np.arange(n + 1)[:, None], np.arange(reference_n + 1)
    first, second = stats.binom.pmf(x.T, n, RATES), stats.binom.pmf(y, reference_n, RATES)

    def size(region):
        return ((first @ region) * second).sum(axis=1).max()

    if test == "barnard":
        pooled = (x + y) / (n + reference_n)
        z = np.abs(x / n - y / reference_n) / np.sqrt(np.maximum(pooled * (1 - pooled), 1e-30))
        return size(z >= z[k, reference_k] * (1 - 1e-9))
    table = stats.hypergeom(n + reference_n, n, x + y)
    return min(1, *(2 * size(p <= p[k, reference_k] * (1 + 1e-9)) for p in (table.sf(x - 1), table.cdf(x))))


@st.composite
def tables(draw):
    n, reference_n = draw(st.integers(1, 30)), draw(st.integers(1, 30))
    return draw(st.integers(0, n)), n, draw(st.integers(0, reference_n)), reference_n


def test_barnard_takes_the_arms_as_the_two_samples():
    assert p_value(7, 20, 0, 20, "barnard") == pytest.approx(0.003960, abs=5e-7)
    assert p_value(14, 20, 7, 20, "barnard") == pytest.approx(0.038483, abs=5e-7)


@pytest.mark.parametrize("test", TESTS)
@pytest.mark.parametrize("table", [(7, 20, 0, 20), (3, 11, 19, 27), (48, 90, 31, 100), (60, 60, 1, 45), (1, 9, 1, 70)])
def test_equals_scipy(table, test):
    k, n, reference_k, reference_n = table
    exact = {"barnard": stats.barnard_exact, "boschloo": stats.boschloo_exact}[test]
    expected = exact([[k, reference_k], [n - k, reference_n - reference_k]], n=256).pvalue
    assert p_value(*table, test) == pytest.approx(expected, rel=1e-6, abs=0)


@given(tables(), st.sampled_from(TESTS))
def test_equals_brute_force(table, test):
    assert p_value(*table, test) == pytest.approx(brute_force(*table, test), rel=2e-5, abs=0)


@pytest.mark.parametrize("test", TESTS)
@pytest.mark.parametrize("table", [(150, 300, 118, 300), (2, 400, 9, 150), (280, 300, 20, 200)])
def test_equals_brute_force_where_terms_are_left_out(table, test):
    assert p_value(*table, test) == pytest.approx(brute_force(*table, test), rel=2e-4, abs=0)


@given(st.integers(1, 40), st.integers(1, 40), st.sampled_from([0.45, 0.05, 0.01, 1e-6]), st.sampled_from(TESTS))
def test_the_least_significant_k_is_where_the_p_value_crosses_alpha(n, reference_n, alpha, test):
    for reference_k, k in list(enumerate(least_significant(n, reference_n, alpha, test)))[::3]:
        if k <= n:
            assert k * reference_n > reference_k * n
            assert p_value(k, n, reference_k, reference_n, test) < alpha
        if (k - 1) * reference_n > reference_k * n:
            assert p_value(k - 1, n, reference_k, reference_n, test) >= alpha


@pytest.mark.parametrize("test", TESTS)
@pytest.mark.parametrize("n", [20, 500])
def test_false_wins_stay_within_half_of_alpha_at_every_rate(n, test):
    wins = stats.binom.sf(least_significant(n, n, 0.05, test) - 1, n, RATES[::10])
    error = (wins * stats.binom.pmf(np.arange(n + 1), n, RATES[::10])).sum(axis=1)
    assert 0.02 < error.max() < 0.025


@pytest.mark.parametrize("test", TESTS)
def test_large_arms(test):
    fisher = stats.fisher_exact([[5150, 4850], [5000, 5000]]).pvalue
    assert p_value(5150, 10_000, 5000, 10_000, test) == pytest.approx(fisher, rel=0.15)
    assert p_value(3000, 3000, 0, 3000, test) < 1e-290


@pytest.mark.parametrize("test", ["barnard", "boschloo"])
@pytest.mark.parametrize(("k", "n", "reference_k"), [(14, 20, 7), (6, 33, 0), (70, 90, 55), (9, 9, 3)])
def test_the_boundary_moves_as_alpha_passes_a_tables_p_value(k, n, reference_k, test):
    p = p_value(k, n, reference_k, n, test)
    least = [least_significant(n, n, p * factor, test)[reference_k] for factor in (0.99999, 1.00001)]
    assert least == [k + 1, k]
