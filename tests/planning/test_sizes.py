import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.power import TTestIndPower
from statsmodels.stats.proportion import samplesize_proportions_2indep_onetail

from gate import GateError, plan
from gate.stats.rates import unconditional
from gate.stats.rates.counts import RateDifference
from gate.stats.rates.pairs import PairedDifference


def power(n, p0, p1, decides):
    """Every table, judged one by one."""
    first, second = stats.binom.pmf(range(n + 1), n, p1), stats.binom.pmf(range(n + 1), n, p0)
    cells = [(k, r) for k in range(n + 1) for r in range(n + 1) if first[k] * second[r] > 1e-9]
    return sum(first[k] * second[r] for k, r in cells if decides(k, r))


@pytest.mark.parametrize(
    ("p0", "mde", "n"), [(0.35, 0.35, 37), (0.35, 0.15, 183), (0.5, 0.05, 1606), (0.9, 0.02, 3304)]
)
def test_required_n(p0, mde, n):
    found = plan(p0=p0, mde=mde)
    assert (found.required_n, found.method, found.verdict) == (n, "exact", "pass")
    assert found.normal_n == np.ceil(samplesize_proportions_2indep_onetail(mde, p0, 0.8))


def test_the_normal_approximation_falls_short():
    found = plan(p0=0.35, mde=0.35, budget=20)
    assert (found.normal_n, round(found.normal_power, 3), round(found.budget_power, 3)) == (31, 0.741, 0.468)


def test_a_drop_is_sized_for_a_fail():
    found = plan(p0=0.7, mde=-0.35)
    assert (found.required_n, found.verdict) == (37, "fail")


@pytest.mark.parametrize("test", ["barnard", "boschloo"])
def test_an_unconditional_test_needs_fewer(test):
    found = plan(p0=0.2, mde=0.5, test=test)
    n = found.required_n
    assert n < plan(p0=0.2, mde=0.5).required_n
    expected = power(n, 0.2, 0.7, lambda k, r: k > r and unconditional.p_value(k, n, r, n, test) < 0.05)
    assert found.power == pytest.approx(expected, abs=1e-6)


def test_a_margin_is_sized_through_the_interval_that_decides():
    found = plan(p0=0.9, noninferiority=0.25)
    n = found.required_n
    assert found.power == pytest.approx(
        power(n, 0.9, 0.9, lambda k, r: RateDifference(k, n, r, n).interval(0.05)[0] > -0.25), abs=1e-5
    )


def test_a_floor_equals_scipys_binomial_test():
    def chance(n):
        least = stats.binom.isf(0.025, n, 0.8) + 1
        return stats.binom.sf(least - 1, n, 0.9)

    expected = next(n for n in range(1, 500) if min(map(chance, range(n, n + 3))) >= 0.8)
    assert plan(p0=0.9, min_lower_bound=0.8).required_n == expected


def test_a_floor_adds_to_a_comparison():
    both = plan(p0=0.5, mde=0.3, min_lower_bound=0.6).required_n
    assert both > max(plan(p0=0.5, mde=0.3).required_n, plan(p0=0.8, min_lower_bound=0.6).required_n)


def test_pairs_equal_a_sum_over_the_multinomial():
    found = plan(p0=0.5, mde=0.3, discordance=0.4)
    n = found.required_n
    wins = [(b, w, n - b - w) for b in range(n + 1) for w in range(min(b, n - b + 1))]
    wins = [cell for cell in wins if PairedDifference(*cell[:2], n).p_value(0) < 0.05]
    assert found.power == pytest.approx(stats.multinomial.pmf(wins, n, [0.35, 0.05, 0.6]).sum(), abs=1e-6)
    assert n < plan(p0=0.5, mde=0.3, paired=True).required_n


def test_several_arms_share_alpha():
    assert plan(p0=0.35, mde=0.35, arms=5).required_n == plan(p0=0.35, mde=0.35, alpha=0.0125).required_n > 37
    assert plan(p0=0.35, mde=0.35, arms=5, correction="none").required_n == 37


@pytest.mark.parametrize("design", [{}, {"paired": True}, {"test": "barnard"}, {"noninferiority": 0.1}])
def test_a_budget_gives_the_changes_that_just_reach_the_power(design):
    found = plan(p0=0.4, budget=60, **design)
    for change, nearer in (found.detectable_rise, -1e-4), (found.detectable_drop, 1e-4):
        at, short = (plan(p0=0.4, budget=60, mde=change + step, **design).budget_power for step in (0, nearer))
        assert short < 0.8 <= at


def test_a_tiny_budget_detects_nothing():
    found = plan(p0=0.4, budget=3)
    assert (found.detectable_rise, found.detectable_drop, found.required_n) == (None, None, None)


def test_past_enumeration_the_answer_says_that_it_is_approximate():
    found = plan(p0=0.5, mde=0.001)
    assert (found.method, found.power) == ("approximate", None)
    assert found.required_n == pytest.approx(samplesize_proportions_2indep_onetail(0.001, 0.5, 0.8), rel=1e-3)


def test_a_rate_above_one_is_capped_aloud():
    found = plan(p0=0.9, mde=0.2)
    assert found.required_n == plan(p0=0.9, mde=0.099).required_n
    assert "0.999" in found.notes[-1]


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"p0": None}, "give --p0"),
        ({"fixed_suite": True}, "Give its --items"),
        ({"repeats": 3}, "Add --fixed-suite"),
        ({"range": "1..5", "p0": 3}, "needs --sd"),
        ({"range": "1..5", "p0": 7, "sd": 1}, "lies in 1..5"),
        ({"p0": 0, "sd": 1}, "a share of it"),
        ({"baseline": "old"}, "none are given"),
        ({"harm": 0.7}, "at most 0.5"),
        ({"task_harm": 0.3}, "Give --tasks"),
        ({"min_lower_bound": 1}, "below 1"),
        ({"tolerance": 5}, "such as 0.05"),
        ({"p0": 35, "mde": 0.1}, "p0: found 35"),
        ({"p0": float("nan"), "mde": 0.1}, "p0: found nan"),
        ({"mde": 0, "tolerance": 0}, "sits on the threshold"),
        ({"mde": -0.1, "noninferiority": 0.1}, "sits on the threshold"),
        ({"mde": -0.6}, "between -0.5 and 0.5"),
        ({"mde": 0.3, "discordance": 0.1}, "between -0.1 and 0.1"),
        ({"p0": 0.9, "budget": 50, "discordance": 1.5}, "discordance: found 1.5"),
        ({"mde": 0.1, "power": 80}, "power: found 80"),
        ({"mde": 0.1, "arms": 1}, "at least 2"),
        ({"mde": 0.1, "paired": True, "test": "barnard"}, "two unpaired arms"),
        ({"mde": 0.001, "test": "barnard"}, "Use --test fisher"),
        ({"budget": 10**7}, "can enumerate"),
    ],
)
def test_refusals(question, message):
    with pytest.raises(GateError, match=message):
        plan(**{"p0": 0.5} | question)


Z, Z_POWER = stats.norm.isf([0.025, 0.2])


def test_the_textbook_sizes_are_connors_for_pairs_and_the_score_tests_for_a_floor():
    assert plan(p0=0.5, mde=0.1, discordance=0.3).normal_n == np.ceil((Z * 0.3**0.5 + Z_POWER * 0.29**0.5) ** 2 / 0.01)
    margin = plan(p0=0.5, mde=0.1, discordance=0.3, noninferiority=0.05)
    assert margin.normal_n == np.ceil((Z + Z_POWER) ** 2 * 0.29 / 0.15**2)
    floor = plan(p0=0.7, min_lower_bound=0.6)
    assert floor.normal_n == np.ceil((Z * 0.24**0.5 + Z_POWER * 0.21**0.5) ** 2 / 0.01)


def test_with_no_change_named_it_sizes_a_neutral_one_under_the_tolerance():
    found = plan(p0=0.9, discordance=0)
    assert (found.required_n, found.verdict, found.tolerance) == (72, "pass", 0.05)
    assert plan(p0=0.9, discordance=0, tolerance=0.1).required_n == 36


def test_a_gain_has_a_size_that_shows_it_and_one_that_passes():
    found = plan(p0=0.35, mde=0.15)
    assert found.required_n == plan(p0=0.35, mde=0.15, tolerance=0).required_n
    assert found.tolerated_n == plan(p0=0.35, mde=0.15, tolerance=0.05).required_n < found.required_n


@pytest.mark.parametrize("design", [{}, {"discordance": 0.3}, {"noninferiority": 0.1}, {"tasks": 4}])
def test_lower_is_better_mirrors_a_rate(design):
    up, down = plan(p0=0.7, mde=-0.2, **design), plan(p0=0.3, mde=0.2, lower_is_better=True, **design)
    assert (up.required_n, up.verdict, up.per_task_n) == (down.required_n, down.verdict, down.per_task_n)
    assert up.planned.harm_stopped == pytest.approx(down.planned.harm_stopped)


def test_a_score_is_sized_alike_on_any_range():
    small = plan(p0=0.6, sd=0.2, range="0..1", paired=True, mde=-0.05)
    large = plan(p0=60, sd=20, range="0..100", paired=True, mde=-5)
    assert small.required_n == large.required_n


def test_many_scores_need_what_the_t_test_does():
    expected = TTestIndPower().solve_power(effect_size=0.01 / 0.2, alpha=0.05, power=0.8)
    assert plan(p0=0.5, sd=0.2, range="0..1", mde=-0.01).required_n == pytest.approx(expected, rel=0.05)


def test_a_fixed_suite_is_sized_in_whole_repeats():
    found = plan(p0=0.8, discordance=0, fixed_suite=True, items=20)
    assert (found.required_repeats, found.required_n) == (4, 80)


def test_steady_tasks_do_not_raise_the_bar_of_a_veto():
    """Six pairs that all get worse have a p of 0.03, and no unchanged task could reach that."""
    assert plan(p0=1, discordance=0, tasks=40, task_harm=1).per_task_n == 6
    assert plan(p0=0.8, discordance=0.3, tasks=40).per_task_n > plan(p0=0.8, discordance=0.3, tasks=2).per_task_n
