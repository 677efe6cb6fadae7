import math

import numpy as np
import pytest
from scipy import stats

from gate.judge.checks import judge_measurement
from gate.measure.evidence import Measurement
from gate.spec.gate import Check
from gate.stats.power.critical_counts import least_ahead, least_successes
from gate.stats.rates.counts import Rate, RateDifference, UnconditionalDifference
from tests.judge.evidence import Fixed


def judged(estimator, n=100, reference_n=None, found=None, **keys):
    measurement = Measurement(estimator=estimator, n=n, reference_n=reference_n, **(found or {}))
    check = Check(name="c", arm="new", metric="m", statistic="mean", **keys)
    return judge_measurement(check, measurement, gate="G", alpha=0.05)


TABLE = [
    ("above", (1, 2, 3), "pass"),
    ("above", (0, 1, 2), "inconclusive"),
    ("above", (-1, 1, 2), "inconclusive"),
    ("above", (-2, -1, 0.1), "inconclusive"),
    ("above", (-2, -1, 0), "fail"),
    ("above", (-3, -2, -1), "fail"),
    ("above", (1, 0, 3), "inconclusive"),
    ("above", (1, -1, 3), "inconclusive"),
    ("above", (0, 1, 2, 0.01), "pass"),
    ("above", (0, 1, 2, 0.05), "inconclusive"),
    ("above", (-1, 1, 2, 0.01), "inconclusive"),
    ("above", (-math.inf, 5, math.inf), "inconclusive"),
    ("above", (math.nan, 5, math.nan), "inconclusive"),
    ("above", (1, math.inf, math.inf), "inconclusive"),
    ("above", (-math.inf, -math.inf, -1), "fail"),
    ("above", (1, math.nan, 3), "inconclusive"),
    ("at_least", (0, 0, 0), "pass"),
    ("at_least", (0, -1, 2), "inconclusive"),
    ("at_least", (-0.1, 1, 2), "inconclusive"),
    ("at_least", (-2, -1, 0), "inconclusive"),
    ("at_least", (-2, -1, 0, 0.01), "fail"),
    ("at_least", (-2, -1, -0.1), "fail"),
]


@pytest.mark.parametrize(("key", "figures", "expected"), TABLE)
def test_an_interval_against_a_threshold_in_both_directions(key, figures, expected):
    low, value, high, *p = figures
    assert judged(Fixed(low + 7, value + 7, high + 7, *p), **{key: 7}).result == expected
    mirror = {"above": "below", "at_least": "at_most"}[key]
    assert judged(Fixed(7 - high, 7 - value, 7 - low, *p), **{mirror: 7}).result == expected


@pytest.mark.parametrize(
    ("figures", "expected", "threshold"),
    [
        ((1.1, 1.2, 1.9), "pass", 1),
        ((1.5, 1.8, 2.1), "inconclusive", 2),
        ((0, 0.5, 0.9), "fail", 1),
        ((3, 4, 5), "fail", 2),
    ],
)
def test_a_band_reports_its_worse_side(figures, expected, threshold):
    result = judged(Fixed(*figures), above=1, below=2)
    assert (result.result, result.threshold) == (expected, threshold)


@pytest.mark.parametrize(
    ("key", "value", "expected"),
    [
        ("below", 1, "fail"),
        ("at_most", 1, "pass"),
        ("below", 0.9, "pass"),
        ("at_most", 1.1, "fail"),
        ("above", math.inf, "fail"),
    ],
)
def test_estimates_alone_are_compared_and_labelled(key, value, expected):
    result = judged(Fixed(-9, value, 9), interval="none", **{key: 1})
    assert (result.result, result.ci_level, result.method) == (expected, None, "estimates compared, no interval")


def test_below_min_n_in_either_arm_is_inconclusive():
    sizes = [(199, None), (200, 199), (199, 200), (200, 200)]
    results = [judged(Fixed(1, 2, 3), n, other, above=0, min_n=200).result for n, other in sizes]
    assert results == ["inconclusive"] * 3 + ["pass"]


def test_a_fault_fails_a_check_that_would_pass():
    result = judged(Fixed(1, 2, 3), found={"fault": "rows are missing"}, above=0)
    assert (result.result, result.detail) == ("fail", "new's mean m cannot be trusted: rows are missing.")


@pytest.mark.parametrize(
    ("strictest", "expected"), [((1, 2, 3), "pass"), ((-1, 2, 3), "inconclusive"), ((-3, -2, -1), "inconclusive")]
)
def test_a_pass_must_hold_on_the_strictest_estimate(strictest, expected):
    assert judged(Fixed(1, 2, 3), found={"strictest": Fixed(*strictest)}, above=0).result == expected
    assert judged(Fixed(-1, 2, 3), found={"strictest": Fixed(*strictest)}, above=0).result == "inconclusive"


@pytest.mark.parametrize(("key", "level"), [("above", 0.95), ("below", 0.975)])
def test_no_success_at_all_shows_an_upper_bound(key, level):
    bounds = [judged(Rate(k, 20), 20, found={"unit": "rate"}, **{key: 0.5}).upper_bound for k in (0, 1)]
    assert bounds == [pytest.approx(stats.beta.ppf(level, 1, 20)), None]
    assert judged(Fixed(-1, 0, 1), **{key: 0.5}).upper_bound is None


@pytest.mark.parametrize(
    ("stratified", "pooled", "expected"),
    [
        ((-2, -1, 1), (1, 2, 3), "not-comparable"),
        ((-1, 0, 1), (1, 2, 3), "not-comparable"),
        ((1, 2, 3), (-3, -2, -1), "not-comparable"),
        ((-3, -2, -1), (1, 2, 3), "fail"),
        ((-2, -1, 1), (-1, 2, 3), "inconclusive"),
        ((-2, -1, 1), (0, 2, 3), "inconclusive"),
        ((1, 2, 3), (-3, -2, 0), "pass"),
        ((0.1, 0.2, 3), (1, 2, 3), "pass"),
        ((0.1, 0.2, 3), (-0.3, -0.2, -0.1), "not-comparable"),
    ],
)
def test_a_pooled_result_that_the_tasks_reverse(stratified, pooled, expected):
    assert judged(Fixed(*stratified), found={"pooled": Fixed(*pooled)}, minus="old", above=0).result == expected
    ratios = [Fixed(*(x + 1 for x in figures)) for figures in (stratified, pooled)]
    assert judged(ratios[0], found={"pooled": ratios[1]}, over="old", above=1).result == expected


def default_rule(k, n, other_k, other_n):
    return judged(RateDifference(k, n, other_k, other_n), n, other_n, minus="old", above=0, tolerance=0.05)


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ((72, 72, 72, 72), "pass"),
        ((71, 71, 71, 71), "inconclusive"),
        ((500, 500, 70, 71), "inconclusive"),
        ((15, 20, 7, 20), "pass"),
        ((14, 20, 7, 20), "inconclusive"),
        ((7, 20, 15, 20), "fail"),
        ((4900, 10_000, 5100, 10_000), "fail"),
    ],
)
def test_the_default_rule(counts, expected):
    assert default_rule(*counts).result == expected


def test_the_tolerance_counts_items_and_needs_the_estimate_within_it():
    keys = {"minus": "old", "above": 0, "tolerance": 0.05}
    assert judged(Fixed(-0.01, 0, 0.01), 5000, found={"units": 5}, **keys).result == "pass"
    assert judged(Fixed(-0.01, 0, 0.01), 71, **keys).result == "inconclusive"
    assert judged(Fixed(-0.01, -0.06, 0.01), **keys).result == "inconclusive"
    assert judged(Fixed(-0.05, 0, 0.01), **keys).result == "inconclusive"
    assert judged(Fixed(0, 0, 0), **keys).result == "pass"


def test_only_a_small_drop_names_the_margin():
    assert "--noninferiority" in default_rule(4900, 10_000, 5100, 10_000).detail
    assert "--noninferiority" not in default_rule(7, 20, 15, 20).detail


@pytest.mark.parametrize(("n", "other_k", "other_n"), [(20, 7, 20), (80, 76, 80), (150, 60, 75), (100, 100, 100)])
def test_one_more_success_never_makes_the_verdict_worse(n, other_k, other_n):
    ranks = [["fail", "inconclusive", "pass"].index(default_rule(k, n, other_k, other_n).result) for k in range(n + 1)]
    assert ranks == sorted(ranks)


@pytest.mark.parametrize("test", ["barnard", "boschloo"])
def test_an_unconditional_test_decides_and_the_interval_follows(test):
    up = judged(UnconditionalDifference(14, 20, 7, 20, test), 20, 20, minus="old", above=0, tolerance=0.05)
    down = judged(UnconditionalDifference(7, 20, 14, 20, test), 20, 20, minus="old", above=0, tolerance=0.05)
    assert (up.result, up.ci_low, down.result, down.ci_high) == ("pass", 0, "fail", 0)


def worst_false_pass(least, n, other_n, margin):
    """By exact enumeration, over the baseline's true rate, with the candidate truly worse by the margin."""
    rates = np.linspace(margin, 1, 60)[:, None]
    chances = stats.binom.pmf(np.arange(other_n + 1), other_n, rates) * stats.binom.sf(least - 1, n, rates - margin)
    return chances.sum(axis=1).max()


@pytest.mark.parametrize("margin", [0.05, 0.2])
@pytest.mark.parametrize(("n", "other_n"), [(10, 10), (10, 200), (200, 10), (20, 50), (72, 30), (150, 200)])
def test_a_candidate_worse_by_the_margin_passes_at_most_one_time_in_forty(n, other_n, margin):
    least, k = [], 0
    for other_k in range(other_n + 1):
        while k <= n and judged(RateDifference(k, n, other_k, other_n), minus="old", above=-margin).result != "pass":
            k += 1
        least.append(k)
    assert 0 < worst_false_pass(np.array(least), n, other_n, margin) <= 0.025


def test_the_same_holds_at_every_equal_n_from_10_to_200():
    rates = [worst_false_pass(least_ahead(np.arange(n + 1), n, -0.1, 0.05), n, n, 0.1) for n in range(10, 201)]
    assert 0.015 < max(rates) <= 0.025


@pytest.mark.parametrize("floor", [0.1, 0.6, 0.9])
def test_a_candidate_on_the_floor_passes_at_most_one_time_in_forty(floor):
    for n in range(10, 201):
        k = least_successes(n, floor, 0.05)
        assert judged(Rate(k - 1, n), above=floor).result != "pass"
        assert k > n or judged(Rate(k, n), above=floor).result == "pass"
        assert stats.binom.sf(k - 1, n, floor) <= 0.025
