"""The references are the textbook formulas of Fleiss (two rates), Connor (pairs) and the score test (one rate)."""

import math

import pytest
from scipy import stats
from statsmodels.stats.proportion import samplesize_proportions_2indep_onetail

from gate.stats.power.chances import Rule
from gate.stats.power.design import Design

Z, POWER = stats.norm.isf([0.025, 0.2])
EVEN = Rule(alpha=0.05)


def floor(threshold):
    return Rule(alpha=0.05, threshold=threshold)


@pytest.mark.parametrize("change", [0.15, -0.1])
def test_two_rates(change):
    design, expected = Design(p0=0.35, difference=EVEN), samplesize_proportions_2indep_onetail(change, 0.35, 0.8)
    assert design.normal_n(change, 0.8) == math.ceil(expected)
    assert design.normal_n(change, 0.8, continuity=True) == math.ceil(expected + 2 / abs(change))


def test_pairs_and_a_margin_on_them():
    design = Design(p0=0.5, difference=EVEN, paired=True, discordance=0.3)
    assert design.normal_n(0.1, 0.8) == math.ceil((Z * 0.3**0.5 + POWER * 0.29**0.5) ** 2 / 0.1**2)
    design = Design(p0=0.5, difference=floor(-0.05), paired=True, discordance=0.3)
    assert design.normal_n(0.1, 0.8) == math.ceil((Z + POWER) ** 2 * 0.29 / 0.15**2)


def test_a_floor():
    expected = (Z * (0.6 * 0.4) ** 0.5 + POWER * (0.7 * 0.3) ** 0.5) ** 2 / 0.1**2
    assert Design(p0=0.7, floor=floor(0.6)).normal_n(0, 0.8, continuity=True) == math.ceil(expected + 1 / 0.1)


@pytest.mark.parametrize(("change", "threshold", "pick"), [(0.2, 0.65, max), (-0.2, 0.4, min), (-0.2, 0.1, None)])
def test_every_rule_must_pass_and_any_can_fail(change, threshold, pick):
    rules = {"difference": EVEN}, {"floor": floor(threshold)}
    alone = [Design(p0=0.5, **rule).normal_n(change, 0.8) for rule in rules]
    both = Design(p0=0.5, **rules[0], **rules[1])
    assert both.normal_n(change, 0.8) == (pick(alone) if pick else alone[0])
    assert both.required_n(change, 0.8) == pytest.approx(both.normal_n(change, 0.8), rel=0.25)


@pytest.mark.parametrize(("p0", "ends"), [(0.1, (0.1, 0.3)), (0.5, (-0.3, 0.3)), (0.9, (-0.3, -0.1))])
def test_the_changes_that_leave_no_cell_of_the_pairs_negative(p0, ends):
    assert Design(p0=p0, difference=EVEN, paired=True, discordance=0.3).changes() == pytest.approx(ends)
