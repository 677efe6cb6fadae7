"""The reference is brute force: every outcome is put through the estimator's own interval."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from gate.stats.power import chances
from gate.stats.power.chances import Candidate, Independent, Paired, Rule
from gate.stats.power.critical_counts import least_ahead, least_better, least_successes
from gate.stats.rates.counts import Rate, RateDifference
from gate.stats.rates.pairs import PairedDifference

NULLS = st.sampled_from([0, -0.05, -0.3, 0.1, -0.9, 0.9])
ALPHAS = st.sampled_from([0.2, 0.05, 1e-4])


def above(found, null, alpha):
    return found.value > null and found.p_value(null) < alpha


def verdict(found, rule, n):
    if found.value < rule.threshold and found.p_value(rule.threshold) < rule.alpha:
        return "fail"
    return "pass" if above(found, rule.passing(n), rule.alpha) else "open"


def is_least(k, most, shown):
    return (k > most or shown(k)) and (k == 0 or not shown(k - 1))


@given(st.integers(1, 90) | st.integers(1, 50_000), st.floats(0, 1), NULLS, ALPHAS)
def test_boundaries_are_those_of_the_tests(n, rate, null, alpha):
    others = chances._outcomes(n, round(rate, 3))[0]
    ahead, better = least_ahead(others, n, null, alpha), least_better(others[:: 1 + n // 200], n, null, alpha)
    for at in (0, 0.3, 0.5, 1):
        row = int(at * (others.size - 1))
        assert is_least(int(ahead[row]), n, lambda k: above(RateDifference(k, n, int(others[row]), n), null, alpha))  # noqa: B023
        row = int(at * (better.size - 1))
        worse = int(others[:: 1 + n // 200][row])
        assert is_least(int(better[row]), n - worse, lambda k: above(PairedDifference(k, worse, n), null, alpha))  # noqa: B023
    floor = round(rate, 3)
    assert is_least(least_successes(n, floor, alpha), n, lambda k: above(Rate(k, n), floor, alpha))


RULES = [Rule(alpha=0.05), Rule(alpha=0.05, tolerance=0.2), Rule(alpha=0.1, threshold=-0.2)]


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(("rates", "reference"), [((0.7,), 0.35), ((0.3, 0.8), 0.6), ((1.0,), 1.0), ((0.0,), 0.2)])
def test_independent_chances_match_brute_force(rule, rates, reference):
    n, floor = 22, Rule(alpha=0.05, threshold=0.3)
    counts = range(n + 1)
    table = np.array([[verdict(RateDifference(k, n, j, n), rule, n) for k in counts] for j in counts])
    alone = np.array([verdict(Rate(k, n), floor, n) for k in counts])
    passes = np.prod([((table == "pass") & (alone == "pass")) @ stats.binom.pmf(counts, n, p) for p in rates], axis=0)
    safe = np.prod([((table != "fail") & (alone != "fail")) @ stats.binom.pmf(counts, n, p) for p in rates], axis=0)
    weights = stats.binom.pmf(counts, n, reference)
    candidates = tuple(Candidate(rate=p, differences=(rule,), floors=(floor,)) for p in rates)
    chance = Independent(candidates=candidates, reference=reference).chance(n)
    assert chance[:2] == pytest.approx((passes @ weights, 1 - safe @ weights), abs=1e-6)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(("better", "worse"), [(0.3, 0.05), (0.05, 0.4), (0, 0), (0, 0.3), (0.4, 0.6), (1, 0), (0, 1)])
def test_paired_chances_match_brute_force(rule, better, worse):
    n, total = 20, {"pass": 0, "fail": 0, "open": 0}
    for b in range(n + 1):
        for c in range(n + 1 - b):
            weight = stats.binom.pmf(c, n, worse) * stats.binom.pmf(b, n - c, min(1, better / (1 - worse or 1)))
            total[verdict(PairedDifference(b, c, n), rule, n)] += weight
    chance = Paired(better=better, worse=worse, rule=rule).chance(n)
    assert chance[:2] == pytest.approx((total["pass"], total["fail"]), abs=1e-6)


def passing(rate, reference, rule):
    model = Independent(candidates=(Candidate(rate=rate, differences=(rule,)),), reference=reference)
    return lambda n: model.chance(n)[::2]


@pytest.mark.parametrize(
    ("reference", "rate", "n"), [(0.35, 0.7, 37), (0.35, 0.5, 183), (0.5, 0.55, 1606), (0.9, 0.92, 3304)]
)
def test_known_sample_sizes(reference, rate, n):
    assert chances.least_n(passing(rate, reference, Rule(alpha=0.05)), start=2, limit=10_000) == n


@pytest.mark.parametrize(("rate", "reference"), [(1, 1), (0.95, 0.9), (0.6, 0.45), (0.98, 0.985), (0.1, 0.0)])
def test_the_search_finds_what_a_full_scan_finds(rate, reference):
    chance = passing(rate, reference, Rule(alpha=0.05, tolerance=0.05))
    found = chances.least_n(chance, start=11, limit=5000)
    reached = [chance(n)[0] >= 0.8 for n in range(11, found + 3)]
    assert next(i for i in range(len(reached)) if all(reached[i : i + 3])) + 11 == found


def test_no_size_settles_a_value_on_the_threshold():
    assert chances.least_n(passing(0.5, 0.5, Rule(alpha=0.05)), start=2, limit=20_000) is None


@pytest.mark.parametrize(("tolerance", "alpha"), [(0.05, 0.05), (0.01, 0.001), (0.3, 0.2)])
def test_the_tolerance_applies_from_the_n_at_which_two_perfect_arms_meet_it(tolerance, alpha):
    n = chances.tolerance_n(tolerance, alpha)
    assert [RateDifference(m, m, m, m).interval(alpha)[0] > -tolerance for m in (n - 1, n)] == [False, True]
    rule = Rule(alpha=alpha, tolerance=40 * tolerance, size=40)
    assert (rule.passing(n - 1), rule.passing(n)) == (0, -40 * tolerance)
    assert [chances.tolerance_n(each, alpha) for each in (0, 1, 1.5)] == [np.inf, 1, 1]


def test_a_margin_is_decided_by_the_melded_interval_under_any_test():
    barnard, fisher = (Rule(alpha=0.05, threshold=-0.2, test=test) for test in ("barnard", "fisher"))
    assert passing(0.5, 0.5, barnard)(30) == passing(0.5, 0.5, fisher)(30)


def test_what_an_interval_adds_for_a_small_sample_fades():
    def passes(n, error, spread=None):
        return (
            chances.Scaled(value=2, errors=(error, error), n=100, rule=Rule(alpha=0.05), spread=spread).chance(n).passes
        )

    assert passes(100, 2, 1) == pytest.approx(stats.norm.sf(2 * 1.96 - 2), rel=1e-3)
    assert passes(400, 2, 1) == pytest.approx(stats.norm.sf(1.96 * (1 + 0.5**0.5) - 4), rel=1e-3)
    assert passes(400, 2) < passes(400, 2, 1) < passes(400, 1)


def test_the_search_stays_within_its_limit():
    def steps(n):
        return (float(n >= 50),) * 2

    assert [chances.least_n(steps, start=1, limit=limit) for limit in (51, 52)] == [None, 50]
