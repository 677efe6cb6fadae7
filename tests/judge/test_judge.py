import math

import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from gate.judge.judged import TASKS_LISTED
from tests.judge.evidence import Fixed, judged, measured, rate

VETO = {"by": "task", "role": "vetoes", "at_least": 0.5}


def results(gate):
    return {check.task: check.result for check in gate.checks}


@pytest.mark.parametrize(("other", "expected"), [((100, 2), "pass"), ((99, 2), "fail"), ((100, 3), "fail")])
def test_same_n_as_demands_equal_counts_of_items_and_of_exclusions(other, expected):
    found = {"new": rate(90, 100, excluded=2), "naive": rate(10, other[0], excluded=other[1])}
    (check,) = judged(found, {"above": 0.5, "same_n_as": ("naive",)}).checks
    assert check.result == expected
    assert (f"but naive has {other[0]} with {other[1]}" in check.detail) == (expected == "fail")


def test_a_check_by_a_column_without_values_is_open():
    gate = judged({"new": {}, "b": rate(90, 100)}, {"by": "task", "above": 0.5}, {"arm": "b", "above": 0.5})
    assert gate.outcome == "inconclusive"


@pytest.mark.parametrize("hits", [(36, 38, 39, 50), (38, 38, 38, 50), (30, 38, 38, 70), (37, 38, 39, 39)])
def test_tasks_fail_where_statsmodels_holm_rejects(hits):
    rejected = multipletests([stats.binomtest(k, 100).pvalue for k in hits], 0.05, "holm")[0]
    gate = judged({"new": {str(task): rate(k, 100) for task, k in enumerate(hits)}}, VETO)
    failed = {task for task, result in results(gate).items() if result == "fail"}
    assert failed == {str(task) for task, k in enumerate(hits) if rejected[task] and k < 50}


def test_a_task_under_min_n_spends_none_of_the_others_alpha_and_lends_none():
    """38/100 has p = 0.021: significant as one of two tasks, and not as one of three."""
    tasks = {"drop": rate(38, 100), "even": rate(50, 100), "few": rate(0, 99)}
    assert results(judged({"new": tasks}, VETO | {"min_n": 100}))["drop"] == "inconclusive"
    assert results(judged({"new": tasks}, VETO | {"min_n": 99}))["drop"] == "fail"


def test_each_task_of_a_band_is_tested_against_its_nearer_side():
    """72/100 has p = 0.017 against 0.6. The others are far from 0.1, which must not count as a rejection."""
    tasks = {"high": rate(72, 100), **dict.fromkeys("abcd", rate(58, 100))}
    band = VETO | {"at_least": 0.1, "at_most": 0.6}
    assert results(judged({"new": tasks}, band))["high"] == "inconclusive"


@pytest.mark.parametrize(
    "bad",
    [rate(4500, 10_000), rate(60, 100, fault="rows are missing"), measured(Fixed(0.4, 0.45, 0.49))],
    ids=["a small, sure drop", "a fault", "an interval without a test"],
)
@pytest.mark.parametrize("band", [{}, {"at_most": 0.99}])
def test_a_failing_task_is_never_cut_from_the_list_by_larger_but_unsure_drops(bad, band):
    tasks = {f"unsure{place}": rate(0, 2) for place in range(2 * TASKS_LISTED)} | {"z": bad}
    tasks |= {f"better{place}": rate(7000, 10_000) for place in range(2 * TASKS_LISTED)}
    gate = judged({"new": tasks}, VETO | band)
    assert (gate.outcome, gate.checks[0].name, len(gate.checks)) == ("fail", "c0: z", TASKS_LISTED)


@pytest.mark.parametrize(
    ("keys", "bad"),
    [({"interval": "none"}, rate(49, 100)), ({"at_least": None, "above": 0.5}, measured(Fixed(0.5, 0.5, 0.5)))],
    ids=["estimates alone", "a tie"],
)
def test_nor_is_one_that_fails_without_a_test(keys, bad):
    tasks = {f"few{place}": rate(0, 2) for place in range(2 * TASKS_LISTED)} | {"z": bad}
    assert results(judged({"new": tasks}, VETO | {"min_n": 3} | keys))["z"] == "fail"


def test_every_failing_task_is_listed_worst_first():
    gate = judged({"new": {f"t{k:02}": rate(60 - k, 1000) for k in range(60)}}, VETO)
    assert list(results(gate).items()) == [(f"t{k:02}", "fail") for k in reversed(range(60))]


def test_a_deciding_check_by_task_needs_every_task():
    tasks = {f"t{place}": rate(90, 100) for place in range(2 * TASKS_LISTED)} | {"z": rate(2, 2)}
    assert judged({"new": tasks}, {"by": "task", "above": 0.5}).outcome == "inconclusive"


def test_a_task_without_a_value_is_listed_before_those_with_one():
    tasks = {"a": rate(50, 100), "b": measured(Fixed(-math.inf, math.nan, math.inf, 1.0))}
    assert list(results(judged({"new": tasks}, VETO))) == ["b", "a"]


@pytest.mark.parametrize(("k", "expected"), [(36, "fail"), (38, "inconclusive"), (62, "inconclusive"), (64, "pass")])
def test_a_curve_is_judged_at_its_worst_point_with_bonferronis_alpha(k, expected):
    assert (stats.binomtest(k, 100).pvalue < 0.05 / 3) == (expected != "inconclusive")
    points = {"0": rate(90, 100), "1": rate(k, 100), "2": rate(80, 100), "too few": rate(0, 99)}
    (check,) = judged({"new": points}, {"curve": "t", "above": 0.5, "min_n": 100}).checks
    assert (check.result, check.value, check.name, check.task) == (expected, k / 100, "c0", None)


def test_a_curve_without_enough_items_fails():
    assert judged({"new": {"0": rate(99, 99)}}, {"curve": "t", "above": 0.5, "min_n": 100}).outcome == "fail"
